//! `outcome-loop grader`.

mod add;
mod build;
mod inspect;
mod list;
mod new;
mod test;
mod wit;

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Shared;
use super::outputs::Destination;
use crate::authoring::Language;
use crate::spec::{self, Guest, Interpreter, PinnedFile};
use crate::{authoring, git, text};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Write a small working grader, with test cases
    New(new::Args),
    /// Build and compile a grader, and print its digest
    Build(build::Args),
    /// Run a grader's test cases
    Test(test::Args),
    /// Show what a grader is for, its digest, and what it would be allowed
    Inspect(inspect::Args),
    /// Record a grader and its digest in the configuration
    Add(add::Args),
    /// List the built-in and configured graders, with their options
    List(list::Args),
    /// Write the grader contract into a folder
    Wit(wit::Args),
}

pub fn run(action: Action, shared: &Shared) -> Result<u8> {
    match action {
        Action::New(args) => new::run(args, shared),
        Action::Build(args) => build::run(args, shared),
        Action::Test(args) => test::run(args, shared),
        Action::Inspect(args) => inspect::run(args, shared),
        Action::Add(args) => add::run(args, shared),
        Action::List(args) => list::run(args, shared),
        Action::Wit(args) => wit::run(args, shared),
    }
}

/// The key under which a definition names the file at `path`.
fn kind_of_file(path: &Path, content: &[u8]) -> &'static str {
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("py") if spec::is_function(content) => "python",
        Some("js" | "mjs") => "js",
        Some("sh" | "bash" | "py") => "verify",
        _ => "wasm",
    }
}

/// What `--grader` takes to run the file at `path`, for someone who stands in `here`.
fn choice_for_file(path: &Path, here: &Path) -> String {
    let path = &built_file(path);
    let script = text::read_file(path, text::MAX_DOCUMENT).unwrap_or_default();
    format!("{}:{}", kind_of_file(path, &script), shown(path, here))
}

/// `path` itself, or the grader in that folder.
fn built_file(path: &Path) -> PathBuf {
    match path.is_dir() {
        true => {
            path.join(Language::of_folder(path).map_or(authoring::BUILT_FILE, Language::product))
        }
        false => path.to_owned(),
    }
}

/// The guest that a grader's file is, under that key.
fn guest_of(kind: &str, file: PinnedFile) -> Guest {
    match kind {
        "python" => Guest::Function(Interpreter::Python, file),
        "js" => Guest::Function(Interpreter::Js, file),
        "verify" if file.path.extension().is_some_and(|end| end == "py") => Guest::Python(file),
        "verify" => Guest::Shell(file),
        _ => Guest::File(file),
    }
}

/// Where the cases of a grader that is one file lie.
fn cases_of(script: &Path) -> PathBuf {
    script.with_extension(authoring::CASES_FILE)
}

/// A path as someone who stands in `here` would type it.
fn shown(path: &Path, here: &Path) -> String {
    match path.strip_prefix(here).unwrap_or(path).display().to_string() {
        text if text.is_empty() => ".".into(),
        text => text,
    }
}

fn shell_word(path: impl AsRef<Path>) -> String {
    text::quote_words([&*path.as_ref().to_string_lossy()])
}

fn write_file(path: &Path, content: &[u8], shared: &Shared) -> Result<()> {
    Destination { path, project: &git::project_root(&shared.directory()?) }.write(content)
}

/// For a file of the user's own: all or nothing, and with the permissions that it had.
fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let permissions = path.metadata().map_or(Permissions::from_mode(0o644), |m| m.permissions());
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(content)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
