//! Files that are read once, when the spec is made, and from the store ever after.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::layers::Origin;
use crate::digest::Digest;
use crate::text;
use crate::workspace::Globs;

/// For one grader's helpers and data together.
const MAX_PINNED_BYTES: u64 = 128 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct PinnedFile {
    pub path: PathBuf,
    pub digest: Digest,
    #[serde(skip)]
    pub bytes: Arc<[u8]>,
}

impl PinnedFile {
    pub fn read(path: &Path, limit: u64) -> Result<Self> {
        let bytes = text::read_file(path, limit)?;
        // The folder's real path, so that it compares with the project's; the name stays as typed.
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        let path = folder
            .zip(path.file_name())
            .map_or(path.to_owned(), |(folder, name)| folder.join(name));
        Ok(Self::of(path, bytes))
    }

    pub fn of(path: PathBuf, bytes: Vec<u8>) -> Self {
        Self { path, digest: Digest::of(&bytes), bytes: bytes.into() }
    }

    pub fn text(&self) -> Result<String> {
        text::document(&self.bytes, self.path.display())
    }

    /// Where a guest finds it, when `root` is its `/work`.
    pub fn guest_path(&self, root: &Path) -> String {
        match self.path.strip_prefix(root) {
            Ok(inside) => format!("/work/{}", inside.display()),
            Err(_) => format!("/pinned{}", self.path.display()),
        }
    }

    /// Its name in the pin's manifest, which must not depend on where the project lies.
    pub fn label(&self, project: &Path) -> String {
        let name = || Path::new("…").join(self.path.file_name().unwrap_or_default());
        self.path
            .strip_prefix(project)
            .map_or_else(|_| name(), Path::to_owned)
            .display()
            .to_string()
    }
}

/// The files that a grader's `pin` entries name: files, folders or globs.
pub fn helpers(patterns: &[String], origin: &Origin) -> Result<Vec<PinnedFile>> {
    let (mut files, mut size) = (Vec::new(), 0);
    for pattern in patterns {
        let path = origin.locate(pattern)?;
        let is_glob =
            |part: &Path| part.to_string_lossy().contains(['*', '?', '[', '{']) && !part.exists();
        let start = path.ancestors().find(|part| !is_glob(part)).unwrap_or(&path);
        let rest = path.strip_prefix(start)?.to_string_lossy();
        let glob = (!rest.is_empty())
            .then(|| Globs::new(&[format!("/{rest}")], Path::new("")))
            .transpose()?;
        let before = files.len();
        let walk = ignore::WalkBuilder::new(start)
            .standard_filters(false)
            .sort_by_file_name(Ord::cmp)
            .build();
        for entry in walk.flatten().filter(|entry| entry.path().is_file()) {
            let found = entry.path();
            if glob
                .as_ref()
                .is_none_or(|glob| glob.covers(found.strip_prefix(start).unwrap_or(found), false))
            {
                let file = PinnedFile::read(&origin.locate(found)?, MAX_PINNED_BYTES)?;
                size += file.bytes.len() as u64;
                ensure!(
                    size <= MAX_PINNED_BYTES,
                    "`pin` names more than {}",
                    bytesize::ByteSize(MAX_PINNED_BYTES)
                );
                files.push(file);
            }
        }
        ensure!(
            files.len() > before,
            "`pin: {pattern}` matches no file under {}",
            origin.base.display()
        );
    }
    Ok(files)
}

/// The files that a shell script sources, and those that they source, as far as its text tells.
/// The shell refuses to source any other file that has changed.
pub fn sourced_by(
    script: &PinnedFile,
    directory: &Path,
    project: &Path,
    origin: &Origin,
) -> Vec<PinnedFile> {
    let mut files = vec![script.clone()];
    let mut next = 0;
    while let Some(file) = files.get(next).cloned() {
        next += 1;
        let folder = file.path.parent().unwrap_or(directory);
        for (name, is_computed) in
            String::from_utf8_lossy(&file.bytes).lines().flat_map(sourced_names)
        {
            // A computed start, such as `$(dirname "$0")`, is most often one of these.
            let bases = if is_computed {
                vec![folder, directory, project]
            } else {
                vec![directory, folder]
            };
            let candidates = bases.into_iter().map(|base| crate::dirs::normalize(&base.join(name)));
            let reachable = |path: &PathBuf| {
                path.canonicalize().is_ok_and(|real| real.starts_with(project))
                    || (!name.starts_with('/') && origin.locate(path).is_ok())
            };
            let found = candidates
                .filter(reachable)
                .find_map(|path| PinnedFile::read(&path, text::MAX_DOCUMENT).ok());
            files.extend(found.filter(|found| files.iter().all(|known| known.path != found.path)));
        }
    }
    files.split_off(1)
}

/// For each `source` or `.` in a line: the literal end of its path, and whether the start is computed.
fn sourced_names(line: &str) -> impl Iterator<Item = (&str, bool)> {
    line.split([';', '&', '|']).filter_map(|command| {
        let mut command = command.trim_start_matches(['\u{feff}', ' ', '\t', '(', '{', '!']);
        for keyword in ["if ", "then ", "else ", "do "] {
            command = command.strip_prefix(keyword).unwrap_or(command).trim_start();
        }
        let argument = command.strip_prefix("source ").or_else(|| command.strip_prefix(". "))?;
        let argument = argument.split(" #").next()?.trim();
        let (literal, is_computed) = match argument.rfind('$') {
            Some(dollar) => {
                let after = argument[dollar..].rsplit([')', '}']).next()?;
                (after.split_once('/')?.1, true)
            }
            None => (argument, false),
        };
        let is_quoted = argument.contains(['"', '\'']);
        let end = |c: char| matches!(c, '"' | '\'') || (!is_quoted && c.is_whitespace());
        Some((literal.trim_start_matches(['"', '\'']).split(end).next()?, is_computed))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn sourced_files_are_found_as_people_write_them() {
        let found = |line| super::sourced_names(line).collect::<Vec<_>>();
        assert_eq!(found("source lib/a.sh # helpers"), [("lib/a.sh", false)]);
        assert_eq!(found(r#"  . "$(dirname "$0")/a b.sh""#), [("a b.sh", true)]);
        assert_eq!(
            found(r#"[ -f x ] && source "${BASH_SOURCE%/*}/../a.sh" || exit"#),
            [("../a.sh", true)]
        );
        assert_eq!(found(r#"if . "$HERE"/a.sh; then"#), [("a.sh", true)]);
        assert_eq!(found("echo source a.sh"), []);
    }
}
