//! The content of a changed file before and after.

use std::fs;
use std::path::Path;

use check_common::read_regular_file;
use outcome_grader::{Change, ChangeKind};

/// A side on which the file does not exist is empty. A symlink's content is its target.
#[derive(Debug)]
pub struct Versions {
    pub before: Vec<u8>,
    /// `None` for a symlink whose target the sandbox withholds, as it does an absolute one.
    pub after: Option<Vec<u8>>,
}

impl Versions {
    /// Fails if a side that must exist cannot be read: its lines would go unchecked.
    pub fn read(
        root: &Path,
        change: &Change,
        original_file: impl FnOnce(&str) -> Result<Option<Vec<u8>>, String>,
    ) -> Result<Self, String> {
        let name = &change.path;
        let before = match change.kind {
            ChangeKind::Added => Vec::new(),
            _ => original_file(name)?
                .ok_or_else(|| format!("cannot read {name} as it was at the start"))?,
        };
        let path = root.join(name);
        let after = match change.kind {
            ChangeKind::Deleted => Some(Vec::new()),
            _ if path.is_symlink() => {
                fs::read_link(&path).ok().map(|target| target.into_os_string().into_encoded_bytes())
            }
            _ => Some(read_regular_file(&path)?.ok_or_else(|| {
                format!("cannot read the changed file {name}: it is missing or hidden")
            })?),
        };
        Ok(Self { before, after })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(kind: ChangeKind) -> Change {
        Change { path: "a".into(), kind }
    }

    #[test]
    fn symlink_is_read_as_its_target() {
        let root = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("elsewhere", root.path().join("a")).unwrap();
        let versions =
            Versions::read(root.path(), &change(ChangeKind::Added), |_| Ok(None)).unwrap();
        assert_eq!(versions.after.unwrap(), b"elsewhere");
    }

    #[test]
    fn unreadable_side_is_an_error() {
        let root = tempfile::tempdir().unwrap();
        for kind in [ChangeKind::Added, ChangeKind::Deleted] {
            let error = Versions::read(root.path(), &change(kind), |_| Ok(None)).unwrap_err();
            assert!(error.starts_with("cannot read"));
        }
    }
}
