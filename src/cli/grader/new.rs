//! `outcome-loop grader new`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{cases_of, shell_word};
use crate::authoring::{self, Language};
use crate::cli::Shared;
use crate::job_end::JobEnd;
use crate::report::console;

const EXAMPLES: &str = "\
Examples:
  outcome-loop grader new exact.py                 one function, with nothing to build
  outcome-loop grader new short.js
  outcome-loop grader new changelog --lang rust    a folder that builds to one wasm file";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .py or .js file to create or, with --lang, the folder
    name: PathBuf,
    /// The language of a grader that is a folder
    #[arg(long)]
    lang: Option<Language>,
}

pub fn run(Args { name, lang }: Args, shared: &Shared) -> Result<u8> {
    let path = shared.path(&name)?;
    let Some(language) = lang.or(Language::of_function(&name)) else {
        let name = name.display();
        return Err(JobEnd::invalid(format!("name it {name}.py or {name}.js, or pass --lang")));
    };
    let last = PathBuf::from(path.file_name().unwrap_or_default());
    refuse_if_taken(&path, &name)?;
    let (folder, files): (_, Vec<_>) = if lang.is_some() {
        let files = authoring::template(language, &last.to_string_lossy()).into_iter();
        (&*path, files.map(|(path, content)| (PathBuf::from(path), content)).collect())
    } else {
        refuse_if_taken(&cases_of(&path), &cases_of(&name))?;
        let contents = authoring::function_template(language).map(String::from);
        let files = [last.clone(), cases_of(&last)].into_iter().zip(contents);
        (path.parent().unwrap_or(&path), files.collect())
    };
    for (path, content) in &files {
        let path = folder.join(path);
        write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
    }

    let paths: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
    if shared.json {
        let (folder, language) = (folder.display().to_string(), language.to_string());
        console::print_json(
            &serde_json::json!({"folder": folder, "language": language, "files": paths}),
        );
        return Ok(0);
    }
    console::print(&match lang {
        Some(_) => format!("Wrote {}: {}", name.display(), paths.join(", ")),
        None => format!("Wrote {} and {}", name.display(), cases_of(&name).display()),
    });
    console::print("Next:");
    if lang.and_then(Language::toolchain).is_some() {
        console::print(&format!("  outcome-loop grader build {}", shell_word(&name)));
    }
    console::print(&format!("  outcome-loop grader test {}", shell_word(&name)));
    Ok(0)
}

fn refuse_if_taken(path: &Path, typed: &Path) -> Result<()> {
    let is_empty = path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    if path.symlink_metadata().is_ok() && !is_empty {
        let typed = typed.display();
        return Err(JobEnd::invalid(format!("{typed} is already there; choose another name")));
    }
    Ok(())
}

fn write(path: &Path, content: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}
