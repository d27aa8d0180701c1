//! A job's temporary folder. It is locked while the job runs, so a later run can tell a dead
//! job's folder and remove it.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::Stat;
use crate::dirs;

/// The start of a name that no sweep removes.
const UNSAVED: &str = "unsaved-";

pub struct Scratch {
    path: PathBuf,
    lock: File,
    /// Too large to remove while the user waits.
    pub is_large: bool,
}

pub fn random_id() -> Result<String> {
    let mut bytes = [0; 6];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow::anyhow!("the system gives no randomness: {error}"))?;
    Ok(hex::encode(bytes))
}

impl Scratch {
    /// The same `name` gives the same path, so a resumed job's children see no difference.
    pub fn create(name: &str) -> Result<Self> {
        let root = dirs::scratch()?;
        // Keeps a sweep from finding the folder between its creation and its lock.
        let guard = File::open(&root)?;
        guard.lock()?;
        sweep(&root);
        let path = root.join(name);
        fs::create_dir(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let lock = File::open(&path)?;
        lock.lock()?;
        Ok(Self { path, lock, is_large: false })
    }

    pub fn anonymous() -> Result<Self> {
        Self::create(&random_id()?)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The ctime that a change to a file would get now.
    pub(super) fn stamp(&self) -> Result<i64> {
        // Reading the time first makes kernels with fine-grained stamps use one.
        rustix::fs::fstat(&self.lock)?;
        self.lock.set_modified(std::time::SystemTime::now())?;
        Ok(Stat::from(rustix::fs::fstat(&self.lock)?).ctime_ns)
    }

    /// Leaves the folder for the user, because the store could not take what is in it.
    pub fn preserve(&mut self) -> Result<PathBuf> {
        let kept = self.path.with_file_name(format!("{UNSAVED}{}", random_id()?));
        fs::rename(std::mem::take(&mut self.path), &kept)?;
        Ok(kept)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let work = self.path.join("work");
        let grew =
            || ignore::WalkBuilder::new(&work).standard_filters(false).build().nth(1000).is_some();
        if !self.path.as_os_str().is_empty()
            && (self.is_large || grew() || fs::remove_dir_all(&self.path).is_err())
        {
            discard(&self.path);
        }
    }
}

fn sweep(root: &Path) {
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let is_spared =
            entry.file_name().to_string_lossy().starts_with(UNSAVED) || !entry.path().is_dir();
        if !is_spared && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            discard(&entry.path());
        }
    }
}

/// Frees the name at once, and removes the folder in a process that outlives us.
fn discard(path: &Path) {
    let remove = || -> Result<()> {
        let trash = path.with_file_name(format!("trash-{}", random_id()?));
        fs::rename(path, &trash)?;
        // The remover inherits the lock, so that no sweep starts a second one.
        let lock = File::open(&trash)?;
        let _ = lock.try_lock();
        let mut remover = Command::new("/bin/sh");
        remover.args(["-c", r#"rm -rf "$0" || { chmod -R u+rwX "$0"; rm -rf "$0"; }"#]).arg(trash);
        remover
            .env_clear()
            .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
            .current_dir("/")
            .process_group(0);
        let mut remover =
            remover.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        std::thread::spawn(move || remover.wait());
        Ok(())
    };
    // What is left now goes in a later sweep.
    let _ = remove();
}
