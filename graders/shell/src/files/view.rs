//! The file system as bashkit sees it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait};

use super::{Files, WORK, base_name, child, error, is_under, parent};
use crate::session::{Session, lock};
use crate::{Kind, bytes, programs, script};

pub enum Reader {
    Shell(Arc<ShellReads>),
    /// One of bashkit's tools.
    Tool {
        /// Whether it gets names and content through [`bytes::widen`].
        wide: bool,
        /// Whether `stat` follows a symlink. bashkit's layers turn `lstat` into `stat`.
        follows_links: bool,
        pipes: Vec<(String, Vec<u8>)>,
    },
}

/// What the interpreter's next read is for, if not for data.
pub struct ShellReads {
    /// The prepared text of the file that the shell was started on.
    pub script: Mutex<Option<String>>,
    /// Set while `source` looks for its file.
    pub sourcing: AtomicBool,
}

pub struct View {
    pub session: Arc<Session>,
    pub reader: Reader,
}

impl View {
    fn files(&self) -> &Files {
        &self.session.files
    }

    fn is_wide(&self) -> bool {
        matches!(self.reader, Reader::Tool { wide: true, .. })
    }

    fn name(&self, path: &Path) -> String {
        let path = path.as_os_str().as_encoded_bytes();
        let narrowed = self.is_wide().then(|| bytes::narrow(path)).flatten();
        String::from_utf8_lossy(narrowed.as_deref().unwrap_or(path)).into_owned()
    }

    fn pipe(&self, path: &str) -> Option<&Vec<u8>> {
        let Reader::Tool { pipes, .. } = &self.reader else {
            return None;
        };
        pipes.iter().find_map(|(name, content)| (name == path).then_some(content))
    }

    fn incoming(&self, content: &[u8]) -> Result<Vec<u8>> {
        if let Reader::Shell(_) = self.reader {
            self.session.transit.receive(content);
        } else if self.is_wide() {
            let inexact = || self.files().refuse("a tool wrote inexact non-ASCII text".into());
            return Ok(bytes::narrow(content).ok_or_else(inexact)?);
        }
        Ok(content.to_vec())
    }

    /// `command -v`, `type` and `[ -x /usr/bin/x ]` all end up asking for a file in a `bin` folder.
    fn installed_program(&self, path: &str) -> Option<Result<Metadata>> {
        let Reader::Shell(reads) = &self.reader else {
            return None;
        };
        if !programs::is_system_folder(self.files(), parent(path)) {
            return None;
        }
        let name = base_name(path);
        Some(if reads.sourcing.load(Relaxed) {
            Err(error(ErrorKind::NotFound).into())
        } else {
            match programs::check_installed(&self.session, name) {
                Ok(()) => Ok(placeholder(Kind::File, 0o755)),
                Err(cause) => Err(self.files().refuse(cause).into()),
            }
        })
    }

    fn metadata(&self, path: &str, follow: bool) -> Result<Metadata> {
        if let Some(program) = self.installed_program(path) {
            return program;
        }
        if self.pipe(path).is_some() {
            return Ok(placeholder(Kind::File, 0o600));
        }
        let stat = self.files().stat(path, follow)?;
        if stat.kind == Kind::Special {
            let cause = format!("{path} is not a regular file");
            return Err(self.files().refuse(cause).into());
        }
        Ok(Metadata {
            size: stat.size,
            modified: stat.modified,
            created: stat.modified,
            ..placeholder(stat.kind, self.files().mode(path, follow)?)
        })
    }

    /// Sourced code runs with the grader's authority, so the agent must not have written it.
    fn read_sourced(&self, path: &str) -> Result<Vec<u8>> {
        let files = self.files();
        let real = files.locate(path, true).map(|place| place.path);
        let real = real.as_deref().unwrap_or(path);
        if is_under(path, WORK) || is_under(real, WORK) {
            for changed in self.session.host.changed_paths() {
                let changed = child(WORK, &changed);
                if (changed == real || is_under(path, &changed)) && !files.is_pinned(&changed) {
                    let name = &changed[WORK.len() + 1..];
                    let cause = format!(
                        "the script sources {name}, which changed during the job and is not \
                         pinned: add it to the grader's `pin:` list"
                    );
                    return Err(files.refuse(cause).into());
                }
            }
        }
        let text = script::decode(&files.read(path)?, true)
            .and_then(|text| script::prepare(&self.session, &text));
        let text = text.map_err(|cause| files.refuse(format!("{path}: {cause}")))?;
        Ok(text.into_bytes())
    }
}

fn placeholder(kind: Kind, mode: u32) -> Metadata {
    Metadata {
        file_type: match kind {
            Kind::File => FileType::File,
            Kind::Directory => FileType::Directory,
            Kind::Symlink => FileType::Symlink,
            Kind::Special => FileType::Fifo,
        },
        size: 0,
        mode,
        modified: UNIX_EPOCH,
        created: UNIX_EPOCH,
    }
}

impl FileSystemExt for View {}

#[async_trait]
impl FileSystem for View {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        let path = self.name(path);
        if let Reader::Shell(reads) = &self.reader {
            if let Some(script) = lock(&reads.script).take() {
                return Ok(script.into_bytes());
            }
            if reads.sourcing.swap(false, Relaxed) {
                return self.read_sourced(&path);
            }
            let content = self.files().read(&path)?;
            self.session.hand_to_shell(&content);
            return Ok(content);
        }
        let content = match self.pipe(&path) {
            Some(content) => content.clone(),
            None => self.files().read(&path)?,
        };
        Ok(if self.is_wide() { bytes::widen(&content).into_bytes() } else { content })
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        Ok(self.files().write(&self.name(path), &self.incoming(content)?)?)
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        Ok(self.files().append(&self.name(path), &self.incoming(content)?)?)
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        Ok(self.files().make_directory(&self.name(path), recursive)?)
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        Ok(self.files().remove(&self.name(path), recursive)?)
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        let follow = !matches!(self.reader, Reader::Tool { follows_links: false, .. });
        self.metadata(&self.name(path), follow)
    }

    async fn lstat(&self, path: &Path) -> Result<Metadata> {
        self.metadata(&self.name(path), false)
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let path = self.name(path);
        let entry = |(name, kind): (String, Kind)| {
            let metadata = match self.reader {
                // Globs need only the kind, and the rest costs two host calls for each entry.
                Reader::Shell(_) => placeholder(kind, 0),
                Reader::Tool { .. } => self.metadata(&child(&path, &name), false)?,
            };
            Ok(DirEntry { name, metadata })
        };
        self.files().list(&path)?.into_iter().map(entry).collect()
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        let path = self.name(path);
        Ok(match self.installed_program(&path) {
            Some(program) => program.is_ok(),
            None => self.pipe(&path).is_some() || self.files().kind(&path, true).is_ok(),
        })
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        Ok(self.files().rename(&self.name(from), &self.name(to))?)
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        let (source, _) = self.files().find(&self.name(from), true)?;
        let to = self.name(to);
        if self.files().is_known(&to) {
            return Ok(self.files().write(&to, &self.files().read(&source.path)?)?);
        }
        Ok(self.files().copy(&source.path, &to)?)
    }

    async fn symlink(&self, target: &Path, link: &Path) -> Result<()> {
        Ok(self.files().make_symlink(&self.name(target), &self.name(link))?)
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        Ok(self.files().read_link(&self.name(path))?.into())
    }

    async fn chmod(&self, path: &Path, mode: u32) -> Result<()> {
        Ok(self.files().set_mode(&self.name(path), mode & 0o7777)?)
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        Ok(self.files().set_modified(&self.name(path), time)?)
    }
}
