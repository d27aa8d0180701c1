//! Runs Python scripts, functions and answers. One component serves them all: it holds the
//! interpreter and the standard library, and gets the source at run time. So the build, which is
//! native, never sees that source, and the component's compiled code is all the cache that it needs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::CONTRACT;
use crate::context::RunContext;
use crate::digest::Digest;
use crate::process::Child;
use crate::text;

pub const TOOL: &str = "componentize-py";
pub const REMEDY: &str = "run `pip install componentize-py`";

macro_rules! modules {
    ($($name:literal),*) => {
        [$((concat!("runner/", $name), include_str!(concat!("python/", $name)))),*]
    };
}

const MODULES: [(&str, &str); 20] = modules!(
    "outcome_runner.py",
    "outcome_code.py",
    "outcome_commands.py",
    "outcome_equality.py",
    "outcome_files.py",
    "outcome_frames.py",
    "outcome_function.py",
    "outcome_imports.py",
    "outcome_inputs.py",
    "outcome_native.py",
    "outcome_packages.py",
    "outcome_patches.py",
    "outcome_rewrite.py",
    "outcome_sandbox.py",
    "outcome_script.py",
    "outcome_snapshot.py",
    "outcome_state.py",
    "outcome_tests.py",
    "outcome_tracebacks.py",
    "outcome_verdicts.py"
);

/// Names the component in the cache.
pub fn key() -> Digest {
    Digest::of_json(&(CONTRACT, MODULES))
}

/// Looks on PATH, and then beside this binary. pip puts a wheel's dependencies there, and pipx and
/// uv link only the binary itself into PATH.
pub fn find_program(name: &str) -> Option<PathBuf> {
    which::which(name).ok().or_else(|| {
        let binary = std::env::current_exe().and_then(fs::canonicalize).ok()?;
        which::which(binary.with_file_name(name)).ok()
    })
}

pub fn find_tool() -> Result<PathBuf> {
    find_program(TOOL).with_context(|| {
        format!("Python in the sandbox needs {TOOL}, which is not on PATH; {REMEDY}")
    })
}

pub fn component(context: &RunContext) -> Result<Vec<u8>> {
    let temp = tempfile::Builder::new().prefix("outcome-loop-python-").tempdir()?;
    let folder = temp.path();
    for made in ["runner", "venv/lib/site-packages"] {
        fs::create_dir_all(folder.join(made))?;
    }
    for (path, source) in MODULES.into_iter().chain([("grader.wit", CONTRACT)]) {
        fs::write(folder.join(path), source)?;
    }
    let tool = find_tool()?;
    let arguments = "-d grader.wit -w grader componentize -p runner outcome_runner -o runner.wasm";
    let words: Vec<_> = [&*tool].into_iter().chain(arguments.split(' ').map(Path::new)).collect();
    // An empty environment of its own keeps the user's packages out of the component.
    let built = Child::new(&words, folder).env("VIRTUAL_ENV", folder.join("venv")).run(context)?;
    ensure!(
        built.succeeded(),
        "{TOOL} failed; version 0.25 is known to work. It said:\n{}",
        text::excerpt(built.log.text().trim(), 2000)
    );
    fs::read(folder.join("runner.wasm")).with_context(|| format!("{TOOL} wrote no component"))
}
