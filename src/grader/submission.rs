//! The work that a grader judges.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};

use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::git::{self, Git};
use crate::isolation::ChildEnv;
use crate::job_end::JobEnd;
use crate::process::{Captured, Finished};
use crate::record::{ChangeKind, Changeset, RelPath};
use crate::store::Blobs;
use crate::workspace::Baseline;
use crate::workspace::diff::{self, Binaries};

/// For an answer that is handed in to be graded: the most that a `Captured` holds whole.
pub const MAX_ANSWER: u64 = 16 << 20;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Submission {
    pub task: Arc<str>,
    /// In a command job, the command's stdout.
    pub answer: Arc<Captured>,
    /// The user gave none, which is not the same as an empty one.
    pub lacks_answer: bool,
    pub rubric: Arc<str>,
    /// JSON.
    pub data: Option<Arc<str>>,
    /// What this grader said in the previous round.
    pub previous_details: Option<Arc<str>>,
    pub command: Option<Arc<CommandRun>>,
    /// Where the host finds the files. Read them through a `Tree`, which no symlink leaves.
    pub root: Option<PathBuf>,
    /// Where the command ran, relative to the root.
    pub subdirectory: PathBuf,
    pub start: Start,
    /// Where to run programs. Set if the grader `runs_natively`.
    pub child_env: Option<ChildEnv>,
    /// The guests' wall clock, in milliseconds since the Unix epoch.
    pub started_ms: u64,
}

/// How the job's command ran.
#[derive(Clone, Default)]
pub struct CommandRun {
    pub line: String,
    pub exit_code: i32,
    /// Set if it timed out, died of a signal or was a failed remote run: `timed out after 2s`.
    pub abnormal: Option<String>,
    pub stdout: Arc<Captured>,
    pub stderr: Captured,
    /// Both streams, for people and models to read.
    pub log: String,
}

/// What the work is compared with.
#[derive(Clone, Default)]
pub enum Start {
    #[default]
    Unknown,
    Commit(Arc<Checkout>),
    /// A test case's own account of it.
    Folder {
        root: Option<PathBuf>,
        changes: Arc<[(RelPath, ChangeKind)]>,
    },
    Job {
        baseline: Arc<Baseline>,
        changeset: Arc<Changeset>,
        blobs: Blobs,
        /// Every source file, in no order. Filled only for a judge that reads files.
        sources: Arc<[RelPath]>,
    },
}

/// A folder in a git repository, compared with the last commit.
pub struct Checkout {
    folder: PathBuf,
    /// Git is asked once, however many answers are graded beside these files.
    changes: OnceLock<Result<Vec<(RelPath, ChangeKind)>, JobEnd>>,
}

impl Start {
    pub fn last_commit(folder: &Path) -> Self {
        match git::project_root(folder).join(".git").exists() {
            true => {
                Self::Commit(Checkout { folder: folder.into(), changes: OnceLock::new() }.into())
            }
            false => Self::Unknown,
        }
    }
}

impl Checkout {
    fn changes(&self, context: &RunContext) -> Result<Vec<(RelPath, ChangeKind)>> {
        let ask = || {
            Git::new(&self.folder, context)
                .uncommitted_changes()
                .map_err(|e| JobEnd::from_error(&e))
        };
        Ok(self.changes.get_or_init(ask).clone()?)
    }
}

const NO_START: &str = "there is no start to compare with: run this check in a job, or in a git repository with a commit";

impl CommandRun {
    pub fn of(line: String, finished: Finished, limit: TimeLimit) -> Self {
        Self {
            line,
            exit_code: finished.exit_code,
            abnormal: finished.abnormal_end(limit),
            log: finished.log.text(),
            stdout: Arc::new(finished.stdout),
            stderr: finished.stderr,
        }
    }

    pub fn ending(&self) -> String {
        self.abnormal.clone().unwrap_or_else(|| format!("exited with code {}", self.exit_code))
    }
}

impl Submission {
    /// The whole answer as text. Grading a part, or a lossy copy, could pass what should fail.
    /// Only a command's output may hold stray bytes, since tools print whatever they meet.
    pub fn answer_text(&self) -> Result<std::borrow::Cow<'_, str>> {
        let bytes = self.answer.whole()?;
        if self.command.is_some() {
            return Ok(String::from_utf8_lossy(bytes));
        }
        str::from_utf8(bytes).ok().map(Into::into).context("the answer is not UTF-8 text")
    }

    /// The variables of the protocol for scripts and commands. `options` is JSON.
    pub fn variables<'a>(&'a self, options: &'a str) -> [(&'static str, &'a str); 3] {
        [
            ("OUTCOME_TASK", &self.task),
            ("OUTCOME_DATA", self.data.as_deref().unwrap_or("{}")),
            ("OUTCOME_OPTIONS", options),
        ]
    }

    pub fn child_env(&self) -> Result<&ChildEnv> {
        self.child_env.as_ref().context("there is no work directory to run a program in")
    }

    /// Runs `read`, which asks about the start, without blocking the caller's runtime on git.
    pub async fn read_start<T: Send + 'static>(
        &self,
        context: &RunContext,
        read: impl FnOnce(&Self, &RunContext) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if !matches!(self.start, Start::Commit(_)) {
            return read(self, context);
        }
        let (submission, context) = (self.clone(), context.clone());
        tokio::task::spawn_blocking(move || read(&submission, &context)).await?
    }

    /// Sorted by path.
    pub fn changes(&self, context: &RunContext) -> Result<Vec<(RelPath, ChangeKind)>> {
        match &self.start {
            Start::Unknown => bail!(NO_START),
            Start::Commit(checkout) => checkout.changes(context).context(NO_START),
            Start::Folder { changes, .. } => Ok(changes.to_vec()),
            Start::Job { changeset, .. } => {
                Ok(changeset.files().map(|(path, kind)| (path.clone(), kind)).collect())
            }
        }
    }

    pub fn original(
        &self,
        path: &RelPath,
        limit: u64,
        context: &RunContext,
    ) -> Result<Option<Vec<u8>>> {
        match &self.start {
            Start::Unknown => bail!(NO_START),
            Start::Commit(checkout) => {
                Git::new(&checkout.folder, context).committed_content(path).context(NO_START)
            }
            Start::Folder { root: None, .. } => Ok(None),
            Start::Folder { root: Some(root), .. } => {
                let tree = crate::workspace::Tree::open(root)?;
                let file = tree.stat(path)?.filter(|stat| stat.is_file());
                file.map(|_| tree.read(path, limit)).transpose()
            }
            Start::Job { baseline, .. } => baseline.content(path, limit),
        }
    }

    /// The changes to the paths that `include` accepts, as a patch. None outside a job.
    pub fn patch(&self, include: impl Fn(&RelPath) -> bool) -> Result<Option<String>> {
        let Start::Job { changeset, blobs, .. } = &self.start else { return Ok(None) };
        let mut changeset = Changeset::clone(changeset);
        changeset.0.retain(|path, _| include(path));
        let patch = diff::diff(&changeset, blobs, Binaries::Mention)?.patch;
        Ok(Some(String::from_utf8_lossy(&patch).into_owned()))
    }

    /// The files that are not derived, sorted.
    pub fn source_files(&self) -> Vec<RelPath> {
        let mut files = match (&self.start, &self.root) {
            (Start::Job { sources, .. }, _) => sources.to_vec(),
            (_, Some(root)) => unignored_files(root),
            _ => Vec::new(),
        };
        files.sort();
        files
    }
}

fn unignored_files(root: &Path) -> Vec<RelPath> {
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    files.filter_map(|entry| entry.path().strip_prefix(root).ok().map(RelPath::new)).collect()
}
