//! The script's file system: pinned files and writes in memory, over the read-only `/work`.

mod view;
mod write;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::session::{Refusal, lock};
use crate::{Disk, Host, Kind, Stat};
pub use view::{Reader, ShellReads, View};

pub const WORK: &str = "/work";
pub const HOME: &str = "/home/user";
pub const ANSWER_FILE: &str = "/outcome/answer";
const NULL_DEVICE: &str = "/dev/null";
const MOST_SYMLINKS: usize = 40;

enum Node {
    File(Vec<u8>),
    /// Fetched when it is read.
    Pinned,
    Answer,
    Symlink(String),
    /// Made by the script, so it hides what the disk has under the same path.
    Directory,
    /// A folder that leads to other entries, and whose real content may be more than those.
    Passage,
    Deleted,
}

struct Entry {
    node: Node,
    /// `None` leaves the mode to the host.
    mode: Option<u32>,
    modified: SystemTime,
}

#[derive(Default)]
struct State {
    memory: BTreeMap<String, Entry>,
    disk_kinds: HashMap<String, Kind>,
    /// Paths that the script wrote or removed.
    written: BTreeSet<String>,
    /// Paths that may exist on the host, looked for and not created since.
    unanswered: BTreeSet<String>,
}

/// Where a path leads.
pub struct Place {
    /// Absolute and free of symlinks.
    pub path: String,
    /// `None` if only the parent exists.
    pub kind: Option<Kind>,
    backing: Backing,
}

/// What decides the content of a place.
#[derive(Clone, Copy, PartialEq)]
enum Backing {
    Disk,
    Memory,
    /// The part of the host that the grader is not shown.
    Hidden,
}

pub struct Files {
    host: Arc<dyn Host>,
    disk: Option<Box<dyn Disk>>,
    refusal: Arc<Refusal>,
    pinned: BTreeSet<String>,
    started: SystemTime,
    state: Mutex<State>,
}

impl Files {
    pub fn new(host: Arc<dyn Host>, disk: Option<Box<dyn Disk>>, refusal: Arc<Refusal>) -> Self {
        let files = Self {
            pinned: host.pinned_files().into_iter().collect(),
            started: SystemTime::now(),
            state: Mutex::default(),
            host,
            disk,
            refusal,
        };
        for folder in ["/tmp", HOME, WORK, &files.host.directory()] {
            files.seed(folder, Node::Passage);
        }
        files.seed(ANSWER_FILE, Node::Answer);
        files.seed(NULL_DEVICE, Node::File(Vec::new()));
        for path in &files.pinned {
            files.seed(path, Node::Pinned);
        }
        files
    }

    fn seed(&self, path: &str, node: Node) {
        let entry = |node| Entry { node, mode: None, modified: self.started };
        let memory = &mut lock(&self.state).memory;
        for (slash, _) in path.match_indices('/').skip(1) {
            let folder = path[..slash].to_owned();
            memory.entry(folder).or_insert_with(|| entry(Node::Passage));
        }
        memory.insert(path.to_owned(), entry(node));
    }

    pub fn is_pinned(&self, path: &str) -> bool {
        self.pinned.contains(path)
    }

    /// Walks an absolute path. `follow` is about a symlink in the last component.
    pub fn locate(&self, path: &str, follow: bool) -> io::Result<Place> {
        let root =
            || Place { path: String::new(), kind: Some(Kind::Directory), backing: Backing::Hidden };
        let mut place = root();
        let mut rest = path.to_owned();
        let mut position = 0;
        let mut symlinks = 0;
        while position <= rest.len() {
            match place.kind {
                Some(Kind::Directory) => {}
                Some(_) => return Err(error(ErrorKind::NotADirectory)),
                None => {
                    self.note_missing(&place, &format!("{}/{}", place.path, &rest[position..]));
                    return Err(error(ErrorKind::NotFound));
                }
            }
            let name = rest[position..].split('/').next().unwrap_or_default();
            position += name.len() + 1;
            let parent_length = place.path.len();
            let detour = match name {
                "" | "." => continue,
                ".." => format!("{}/", parent(&place.path)),
                _ => {
                    self.descend(&mut place, name)?;
                    if place.kind != Some(Kind::Symlink) || (!follow && position > rest.len()) {
                        continue;
                    }
                    symlinks += 1;
                    if symlinks > MOST_SYMLINKS {
                        return Err(io::Error::other("Too many levels of symbolic links"));
                    }
                    absolute(&place.path[..parent_length], &self.target(&place)?)
                }
            };
            rest = detour + &rest[position - 1..];
            (place, position) = (root(), 0);
        }
        if place.path.is_empty() {
            place.path.push('/');
        }
        Ok(place)
    }

    fn descend(&self, place: &mut Place, name: &str) -> io::Result<()> {
        place.path.push('/');
        place.path.push_str(name);
        if place.path == WORK && self.disk.is_some() {
            place.backing = Backing::Disk;
        }
        let mut state = lock(&self.state);
        if let Some(entry) = state.memory.get(&place.path) {
            place.kind = entry.node.kind();
            if !matches!(entry.node, Node::Passage) {
                place.backing = Backing::Memory;
            }
        } else if place.backing != Backing::Disk {
            place.kind = None;
        } else if let Some(&kind) = state.disk_kinds.get(&place.path) {
            place.kind = Some(kind);
        } else {
            place.kind = match self.on_disk(&place.path, |disk, path| disk.stat(path)) {
                Ok(stat) => Some(stat.kind),
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                Err(error) => return Err(error),
            };
            let known = place.kind.map(|kind| (place.path.clone(), kind));
            state.disk_kinds.extend(known);
        }
        Ok(())
    }

    /// Like [`Self::locate`], but the path must exist.
    pub fn find(&self, path: &str, follow: bool) -> io::Result<(Place, Kind)> {
        let place = self.locate(path, follow)?;
        let Some(kind) = place.kind else {
            self.note_missing(&place, &place.path);
            return Err(error(ErrorKind::NotFound));
        };
        Ok((place, kind))
    }

    pub fn kind(&self, path: &str, follow: bool) -> io::Result<Kind> {
        Ok(self.find(path, follow)?.1)
    }

    /// Whether the path exists, for lookups whose miss the script does not act on.
    pub fn is_known(&self, path: &str) -> bool {
        let unanswered = std::mem::take(&mut lock(&self.state).unanswered);
        let exists = self.find(path, true).is_ok();
        lock(&self.state).unanswered = unanswered;
        exists
    }

    fn note_missing(&self, place: &Place, wanted: &str) {
        if place.backing == Backing::Hidden {
            let wanted = wanted.trim_end_matches('/').to_owned();
            lock(&self.state).unanswered.insert(wanted);
        }
    }

    /// A path that was reported missing although the host may have it.
    pub fn first_unanswered_lookup(&self) -> Option<String> {
        lock(&self.state).unanswered.first().cloned()
    }

    /// Any failure but a missing file is a refusal: bash might have had access.
    fn on_disk<T>(
        &self,
        path: &str,
        operation: impl FnOnce(&dyn Disk, &str) -> io::Result<T>,
    ) -> io::Result<T> {
        let disk = self.disk.as_deref().ok_or(ErrorKind::NotFound)?;
        let relative = path.strip_prefix("/work/").unwrap_or(".");
        operation(disk, relative).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => error(ErrorKind::NotFound),
            _ => self.refuse(format!("cannot read {path}: {cause}")),
        })
    }

    fn refuse(&self, cause: String) -> io::Error {
        self.refusal.record(&cause);
        io::Error::other(cause)
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let (place, kind) = self.find(path, true)?;
        let path = &place.path;
        match kind {
            Kind::File => {}
            Kind::Directory => return Err(error(ErrorKind::IsADirectory)),
            _ => return Err(self.refuse(format!("{path} is not a regular file"))),
        }
        match lock(&self.state).memory.get(path).map(|entry| &entry.node) {
            Some(Node::File(content)) => Ok(content.clone()),
            Some(Node::Answer) => (self.host.answer().map(String::into_bytes))
                .map_err(|cause| self.refuse(format!("cannot read the answer: {cause}"))),
            Some(_) => (self.host.pinned_file(path))
                .ok_or_else(|| self.refuse(format!("the pinned file {path} is missing"))),
            None => self.on_disk(path, |disk, path| disk.read(path)),
        }
    }

    pub fn stat(&self, path: &str, follow: bool) -> io::Result<Stat> {
        let (place, kind) = self.find(path, follow)?;
        let on_disk = || self.on_disk(&place.path, |disk, path| disk.stat(path));
        if place.backing == Backing::Disk {
            match on_disk() {
                // A folder that only pinned files still need.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                stat => return stat.map(|stat| Stat { kind, ..stat }),
            }
        }
        let size = match kind {
            Kind::File => self.read(&place.path)?.len(),
            Kind::Symlink => self.target(&place)?.len(),
            _ => 4096,
        };
        let state = lock(&self.state);
        let entry = state.memory.get(&place.path);
        let modified = match entry {
            Some(entry) if !matches!(entry.node, Node::Pinned) => entry.modified,
            _ if is_under(&place.path, WORK) => on_disk().map_or(self.started, |s| s.modified),
            _ => self.started,
        };
        Ok(Stat { kind, size: size as u64, modified })
    }

    pub fn mode(&self, path: &str, follow: bool) -> io::Result<u32> {
        let (Place { path, .. }, kind) = self.find(path, follow)?;
        if kind == Kind::Symlink {
            return Ok(0o777);
        }
        let state = lock(&self.state);
        let entry = state.memory.get(&path);
        let from_host = || is_under(&path, WORK).then(|| self.host.file_mode(&path))?;
        match (entry.and_then(|entry| entry.mode).or_else(from_host), entry) {
            (Some(mode), _) => Ok(mode & 0o7777),
            (None, Some(Entry { node: Node::Answer | Node::File(_), .. })) => Ok(0o644),
            (None, None) if path != "/" => {
                Err(self.refuse(format!("cannot read the mode of {path}")))
            }
            (None, _) => Ok(0o755),
        }
    }

    pub fn read_link(&self, path: &str) -> io::Result<String> {
        match self.find(path, false)? {
            (place, Kind::Symlink) => self.target(&place),
            _ => Err(error(ErrorKind::InvalidInput)),
        }
    }

    fn target(&self, link: &Place) -> io::Result<String> {
        match lock(&self.state).memory.get(&link.path).map(|entry| &entry.node) {
            Some(Node::Symlink(target)) => Ok(target.clone()),
            _ => self.on_disk(&link.path, |disk, path| disk.read_link(path)),
        }
    }

    /// A folder's entries, sorted by name.
    pub fn list(&self, path: &str) -> io::Result<Vec<(String, Kind)>> {
        let (place, Kind::Directory) = self.find(path, true)? else {
            return Err(error(ErrorKind::NotADirectory));
        };
        let prefix = format!("{}/", place.path.trim_end_matches('/'));
        self.note_missing(&place, &format!("{prefix}*"));
        let mut entries = BTreeMap::new();
        let state = &mut *lock(&self.state);
        if place.backing == Backing::Disk {
            let listed = self.on_disk(&place.path, |disk, path| disk.list(path));
            for (name, kind) in listed.unwrap_or_default() {
                state.disk_kinds.insert([&prefix, name.as_str()].concat(), kind);
                entries.insert(name, kind);
            }
        }
        for (path, entry) in state.memory.range(prefix.clone()..) {
            let Some(name) = path.strip_prefix(&prefix) else {
                break;
            };
            match entry.node.kind() {
                _ if name.contains('/') => None,
                Some(kind) => entries.insert(name.to_owned(), kind),
                None => entries.remove(name),
            };
        }
        Ok(entries.into_iter().collect())
    }

    /// Call after a real tool has run.
    pub fn forget_disk(&self) {
        lock(&self.state).disk_kinds.clear();
    }
}

impl Node {
    fn kind(&self) -> Option<Kind> {
        match self {
            Self::File(_) | Self::Pinned | Self::Answer => Some(Kind::File),
            Self::Directory | Self::Passage => Some(Kind::Directory),
            Self::Symlink(_) => Some(Kind::Symlink),
            Self::Deleted => None,
        }
    }
}

/// An error in the words of the C library, which tools print and scripts match.
pub fn error(kind: ErrorKind) -> io::Error {
    let message = match kind {
        ErrorKind::NotFound => "No such file or directory",
        ErrorKind::IsADirectory => "Is a directory",
        ErrorKind::NotADirectory => "Not a directory",
        ErrorKind::AlreadyExists => "File exists",
        ErrorKind::DirectoryNotEmpty => "Directory not empty",
        _ => "Invalid argument",
    };
    io::Error::new(kind, message)
}

pub fn absolute(directory: &str, path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("{directory}/{path}") }
}

/// `folder/name`, as a tool that walks folders prints it.
pub fn child(folder: &str, name: &str) -> String {
    [folder.strip_suffix('/').unwrap_or(folder), "/", name].concat()
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn base_name(path: &str) -> &str {
    let trimmed = path.trim_end_matches('/');
    trimmed.rsplit('/').next().unwrap_or(trimmed)
}

pub fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
