//! `outcome-loop grader build`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{guest_of, kind_of_file, replace_file, shown, write_file};
use crate::authoring::{self, Language};
use crate::cli::Shared;
use crate::digest::Digest;
use crate::grader::wasm::manifest::{self, Manifest};
use crate::grader::wasm::{self, packages};
use crate::job_end::JobEnd;
use crate::report::console;
use crate::spec::PinnedFile;
use crate::text::{self, MAX_DOCUMENT};

const EXAMPLES: &str = "\
A folder's toolchain runs outside the sandbox, so build only source that you trust.

Examples:
  outcome-loop grader build changelog          writes changelog/grader.wasm
  outcome-loop grader build exact.py           records the hashes of its packages in it
  outcome-loop grader build --json | jq -r .digest";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The grader's folder, or a function's file
    #[arg(value_name = "PATH", default_value = ".")]
    path: PathBuf,
    /// The folder's language [default: found from its files]
    #[arg(long)]
    lang: Option<Language>,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let given = shared.path(&args.path)?;
    let (language, path, bytes) = match Language::of_function(&given).filter(|_| given.is_file()) {
        Some(language) => (language, given.clone(), function(&given, language, shared)?),
        None => {
            let find_language = || {
                ensure!(given.is_dir(), "{} is not a folder", args.path.display());
                args.lang.map_or_else(|| Language::of_folder(&given), Ok)
            };
            let language = find_language().map_err(JobEnd::blame_input)?;
            (language, given.join(language.product()), folder(&given, language, shared)?)
        }
    };
    let (digest, size) = (Digest::of(&bytes), bytes.len());
    let guest = guest_of(kind_of_file(&path, &bytes), PinnedFile::of(path.clone(), bytes));
    Manifest::of(&guest).map_err(JobEnd::blame_input)?;
    wasm::compile_ahead(&guest, console::say, &shared.context)?;
    if shared.json {
        console::print_json(&serde_json::json!({
            "file": path.display().to_string(),
            "language": language.to_string(),
            "digest": digest,
            "size": size,
        }));
    } else {
        console::print(&format!("{digest}  {}", shown(&path, &shared.directory()?)));
    }
    Ok(0)
}

fn function(path: &Path, language: Language, shared: &Shared) -> Result<Vec<u8>> {
    let saved = text::read_file(path, MAX_DOCUMENT).map_err(JobEnd::blame_input)?;
    text::decode(&saved, path.display()).map_err(JobEnd::blame_input)?;
    if language != Language::Python {
        return Ok(saved);
    }
    let hashed = packages::with_hashes(str::from_utf8(&saved)?, &shared.context)?.into_bytes();
    if hashed != saved {
        ensure!(std::fs::read(path)? == saved, "it was edited meanwhile; build it again");
        replace_file(path, &hashed)?;
        console::say("recorded the versions and hashes of its packages in it");
    }
    Ok(hashed)
}

fn folder(folder: &Path, language: Language, shared: &Shared) -> Result<Vec<u8>> {
    let manifest = read_manifest(folder).map_err(JobEnd::blame_input)?;
    if manifest.is_some() && language.toolchain().is_none() {
        return Err(JobEnd::invalid("a script holds its manifest in a `# /// manifest` block"));
    }
    let mut bytes = authoring::build(language, folder, &console::say, &shared.context)?;
    if language.toolchain().is_some() {
        wasm::inspect(&bytes)
            .and_then(|found| found.check_imports())
            .context("what the toolchain built can't be a grader")?;
        if let Some(manifest) = manifest {
            manifest::embed(&mut bytes, &manifest);
        }
        write_file(&folder.join(language.product()), &bytes, shared)?;
    }
    Ok(bytes)
}

fn read_manifest(folder: &Path) -> Result<Option<String>> {
    let path = folder.join(manifest::FILE);
    if !path.exists() {
        return Ok(None);
    }
    let source = text::document(&text::read_file(&path, MAX_DOCUMENT)?, manifest::FILE)?;
    Manifest::parse(&source, manifest::FILE)?;
    Ok(Some(source))
}
