//! Gives the copy a repository of its own, so that no commit in it moves the user's branch.
//! It borrows the original's objects instead of copying them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Baseline, git};
use crate::process::{Isolation, Layout};

/// Large, or about other work trees.
const LEFT_OUT: &[&str] =
    &["objects", "worktrees", "modules", "lfs", "logs", "commondir", "gitdir", "config.worktree"];

pub fn create_all(baseline: &Baseline, layout: &mut Layout, scratch: &Path) -> Result<()> {
    for (number, folder) in baseline.repositories.iter().enumerate() {
        // Some caches hold an empty `.git` file only to stop git from looking further up.
        let Ok(original) = git::folders(&layout.project.join(folder)) else { continue };
        let Ok(objects) = original.common.join("objects").canonicalize() else { continue };
        // In a namespace the copy covers the original, so the objects need a second place.
        let borrowed = match layout.isolation {
            Isolation::Namespace => scratch.join(format!("git-objects/{number}")),
            _ => objects.clone(),
        };
        let private = layout.work.join(folder).join(".git");
        create(&original, &private, &borrowed)
            .with_context(|| format!("cannot copy {}", original.own.display()))?;
        layout.windows.push((borrowed, objects));
    }
    Ok(())
}

fn create(original: &git::Folders, private: &Path, objects: &Path) -> Result<()> {
    copy_folder(&original.common, private, LEFT_OUT)?;
    if original.own != original.common {
        copy_folder(&original.own, private, LEFT_OUT)?;
    }
    fs::create_dir_all(private.join("objects/info"))?;
    fs::write(private.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
    let config = fs::read_to_string(private.join("config")).unwrap_or_default();
    let is_elsewhere =
        |line: &&str| matches!(line.split('=').next().map(str::trim), Some("worktree" | "bare"));
    let lines: String = config.split_inclusive('\n').filter(|line| !is_elsewhere(line)).collect();
    Ok(fs::write(private.join("config"), lines)?)
}

fn copy_folder(from: &Path, to: &Path, left_out: &[&str]) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if left_out.contains(&&*name) || name.ends_with(".lock") || name.ends_with(".sample") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()), &[])?;
        } else if entry.path().is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
