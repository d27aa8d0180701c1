//! A file that the user asked for. An agent or a stranger may have put symlinks into the project,
//! so none of them leads a write out of it or into another file.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cap_std::fs::{Dir, OpenOptions};

pub struct Destination<'a> {
    /// Absolute.
    pub path: &'a Path,
    pub project: &'a Path,
}

impl Destination<'_> {
    /// Fails where `write` would, without creating anything.
    pub fn check(&self) -> Result<()> {
        let check = || {
            ensure!(!self.path.is_dir(), "it is a folder; name a file");
            let skipped = usize::from(self.inside().is_some());
            let existing =
                self.path.ancestors().skip(skipped).find(|path| path.exists()).unwrap_or(self.path);
            ensure!(
                existing == self.path || existing.is_dir(),
                "{} is not a folder",
                existing.display()
            );
            self.stays_inside()?;
            Ok(rustix::fs::access(existing, rustix::fs::Access::WRITE_OK)
                .map_err(io::Error::from)?)
        };
        check().with_context(|| self.failure())
    }

    /// Removes what an earlier run left.
    pub fn clear(&self) -> Result<()> {
        let cleared = match self.inside() {
            Some(relative) => self.open_project().and_then(|project| project.remove_file(relative)),
            None if self.path.is_file() => std::fs::write(self.path, ""),
            None => Ok(()),
        };
        match cleared {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).with_context(|| self.failure())
            }
            _ => Ok(()),
        }
    }

    /// Creates the file's folder too.
    pub fn write(&self, content: &[u8]) -> Result<()> {
        self.stays_inside().with_context(|| self.failure())?;
        self.clear()?;
        let write = || match self.inside() {
            Some(relative) => {
                let project = self.open_project()?;
                project.create_dir_all(relative.parent().unwrap_or(Path::new("")))?;
                project
                    .open_with(relative, OpenOptions::new().write(true).create_new(true))?
                    .write_all(content)
            }
            None => {
                self.path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                std::fs::write(self.path, content)
            }
        };
        write().with_context(|| self.failure())
    }

    fn inside(&self) -> Option<&Path> {
        self.path.strip_prefix(self.project).ok()
    }

    fn open_project(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(self.project, cap_std::ambient_authority())
    }

    /// `Dir` enforces this; here it gets a message that says what to do.
    fn stays_inside(&self) -> Result<()> {
        let folder: Option<PathBuf> =
            self.path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
        ensure!(
            self.inside().is_none()
                || folder.is_some_and(|folder| folder.starts_with(self.project)),
            "a symlink on the way leads out of the project; name the real path"
        );
        Ok(())
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}
