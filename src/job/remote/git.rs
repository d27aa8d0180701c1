//! Git with the user's repository, credentials and hooks. No ref, index or file there is changed.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Request;
use crate::process::{Child, Stream};
use crate::text;

pub fn child(request: &Request, arguments: &[&str]) -> Child {
    let words = [&["git", "--no-optional-locks", "-c", "core.fsmonitor=false"], arguments].concat();
    Child::new(&words, &request.spec.project)
        .without_env(&["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"])
        .env("GIT_TERMINAL_PROMPT", "0")
        .deadline(request.step_deadline())
}

/// Its stdout as it came: neither cut nor masked.
pub fn output(child: Child) -> Result<Vec<u8>> {
    let mut printed = Vec::new();
    let finished = child.run_watched(&mut |stream, bytes| {
        if stream == Stream::Stdout {
            printed.extend_from_slice(bytes);
        }
    })?;
    ensure!(!finished.timed_out, "git timed out");
    ensure!(finished.succeeded(), "{}", text::one_line(&finished.stderr.text(), 600));
    Ok(printed)
}

pub fn line(child: Child) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(child)?).trim().to_owned())
}

pub fn has_uncommitted_changes(project: &Path) -> bool {
    let status = crate::workspace::git::output(project, &["status", "--porcelain", "-uno"]);
    status.is_ok_and(|status| !status.is_empty())
}
