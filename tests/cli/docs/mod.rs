//! The manual: its commands run, its links lead somewhere, and its flags are tested.

mod flags;
mod links;
mod markdown;
mod transcripts;

use std::path::{Path, PathBuf};

use crate::support::REPOSITORY;

/// The files with this extension under a folder of the repository, apart from ignored ones.
fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let walk =
        ignore::WalkBuilder::new(Path::new(REPOSITORY).join(folder)).require_git(false).build();
    let mut files: Vec<_> = walk
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    assert!(!files.is_empty(), "{folder} holds no .{extension} file");
    files.sort();
    files
}
