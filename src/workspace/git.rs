//! What git knows about the user's own checkout. Git is never run in a work directory, whose
//! configuration an agent could have written.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use crate::record::{ChangeKind, RelPath};

/// The enclosing git work tree, else `directory` itself.
pub fn project_root(directory: &Path) -> PathBuf {
    let is_root =
        |folder: &&Path| folder.join(".git").is_file() || folder.join(".git/HEAD").exists();
    directory.ancestors().find(is_root).unwrap_or(directory).to_owned()
}

pub fn output(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
    git.current_dir(root).stdin(Stdio::null());
    // Set in git hooks, these would outrank the folder.
    let output =
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE").output();
    let output = output.context("cannot run git; install it")?;
    ensure!(
        output.status.success(),
        "`git {}` failed: {}",
        arguments[0],
        output.stderr.trim().as_bstr()
    );
    Ok(output.stdout)
}

pub fn line(root: &Path, arguments: &[&str]) -> Result<String> {
    Ok(output(root, arguments)?.trim_end().to_str_lossy().into_owned())
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// Each tracked path, with its object id if the file is as git has it.
pub fn tracked_files(root: &Path) -> Result<HashMap<RelPath, Option<String>>> {
    let (listing, dirty) = std::thread::scope(|scope| {
        let dirty = scope
            .spawn(|| output(root, &["diff-files", "--name-only", "--ignore-submodules", "-z"]));
        (output(root, &["ls-files", "--stage", "-v", "-z"]), dirty.join().expect("no panic"))
    });
    let (listing, dirty) = (listing?, dirty?);
    let dirty: HashSet<_> = fields(&dirty).collect();
    let entry = |field: &[u8]| {
        let (about, path) = field.split_once_str("\t")?;
        let [flag, _mode, id, stage] = about.to_str().ok()?.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        // Any flag but `H` means that git was told not to look at the file.
        let is_clean = flag == "H" && stage == "0" && !dirty.contains(path);
        Some((RelPath(path.to_vec()), is_clean.then(|| id.to_owned())))
    };
    fields(&listing)
        .map(|field| entry(field).context("git listed a file in an unknown format"))
        .collect()
}

/// The rules that apply besides `.gitignore` files, weakest first.
pub fn exclude_rules(root: &Path) -> Vec<String> {
    let configured = line(root, &["config", "--path", "core.excludesFile"]).map(PathBuf::from).ok();
    let config_home = crate::dirs::from_env("XDG_CONFIG_HOME")
        .or_else(|| Some(crate::dirs::user_home()?.join(".config")));
    let global = configured.or_else(|| Some(config_home?.join("git/ignore")));
    let local = folders(root).ok().map(|folders| folders.common.join("info/exclude"));
    let files =
        global.into_iter().chain(local).filter_map(|file| std::fs::read(root.join(file)).ok());
    files.map(|bytes| bytes.to_str_lossy().into_owned()).collect()
}

pub struct Folders {
    /// Holds `HEAD` and the index.
    pub own: PathBuf,
    /// Holds objects and refs; for a linked worktree, the main repository's folder.
    pub common: PathBuf,
}

pub fn folders(work_tree: &Path) -> Result<Folders> {
    let path_in =
        |bytes: &[u8], base: &Path| base.join(OsStr::from_bytes(bytes.trim())).canonicalize();
    let entry = work_tree.join(".git");
    let own = if entry.is_dir() {
        entry.canonicalize()?
    } else {
        let pointer = crate::text::read_file(&entry, 4096)?;
        path_in(
            pointer.strip_prefix(b"gitdir:").context("its .git file names no folder")?,
            work_tree,
        )?
    };
    let common = std::fs::read(own.join("commondir"))
        .map_or_else(|_| Ok(own.clone()), |bytes| path_in(&bytes, &own))?;
    Ok(Folders { own, common })
}

/// A file's content from its object. Git may store it converted (line ends, LFS), which shows in
/// the size.
pub fn content(root: &Path, id: &str, path: &RelPath, size: u64) -> Result<Vec<u8>> {
    let stored = output(root, &["cat-file", "blob", id])?;
    if stored.len() as u64 == size {
        return Ok(stored);
    }
    let converted = output(root, &["cat-file", "--filters", &format!("--path={path}"), id])?;
    // An editor, rather than git, may have put the carriage returns there.
    let with_crlf = stored.replace("\n", "\r\n");
    Ok(if with_crlf.len() as u64 == size { with_crlf } else { converted })
}

/// How the files under `directory` differ from `HEAD`, untracked ones included.
pub fn uncommitted_changes(directory: &Path) -> Result<Vec<(RelPath, ChangeKind)>> {
    let diff = output(
        directory,
        &[
            "diff",
            "--name-status",
            "--no-renames",
            "--no-ext-diff",
            "--relative",
            "-z",
            "HEAD",
            "--",
        ],
    )?;
    let diff: Vec<_> = fields(&diff).collect();
    let kind = |letter: &[u8]| match letter {
        b"A" => ChangeKind::Added,
        b"D" => ChangeKind::Deleted,
        _ => ChangeKind::Modified,
    };
    let mut changes: Vec<_> =
        diff.chunks_exact(2).map(|pair| (RelPath(pair[1].to_vec()), kind(pair[0]))).collect();
    let untracked = output(directory, &["ls-files", "--others", "--exclude-standard", "-z"])?;
    changes.extend(fields(&untracked).map(|path| (RelPath(path.to_vec()), ChangeKind::Added)));
    changes.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(changes)
}

/// A file under `directory` as `HEAD` has it.
pub fn committed_content(directory: &Path, path: &RelPath) -> Result<Option<Vec<u8>>> {
    let listed = output(
        directory,
        &["--literal-pathspecs", "ls-tree", "-z", "HEAD", "--", &path.to_string()],
    )?;
    match listed.fields().collect::<Vec<_>>()[..] {
        [_, b"blob", id, ..] => {
            output(directory, &["cat-file", "blob", &id.to_str_lossy()]).map(Some)
        }
        _ => Ok(None),
    }
}
