//! Grading with no loop and no job, for `grade` and `grader test`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use tokio::sync::Semaphore;

use super::account::Account;
use super::{Check, Graded};
use crate::clock;
use crate::context::RunContext;
use crate::grader::{self, Start, Submission};
use crate::isolation::{ChildEnv, Isolation, IsolationChoice, Layout};
use crate::record::{Change, Changeset, EventKind, Node, RelPath, Usage, Verdict};
use crate::spec::{Checks, GraderKind, Layers};
use crate::store::Blobs;
use crate::workspace::{Baseline, Capture, Rules, Scratch, Workspace};
use crate::{dirs, runtime};

/// What all the submissions of one command share. Many threads may grade through it.
pub struct Grading {
    /// In the order in which they run.
    pub checks: Vec<Check>,
    pub context: RunContext,
    account: Arc<Account>,
    cores: Option<Semaphore>,
    rubric: Arc<str>,
    started_ms: u64,
    isolation_choice: IsolationChoice,
    /// Resolved when a grader first needs a copy, since that takes a trial run.
    isolation: OnceLock<Isolation>,
    writable: Vec<PathBuf>,
    key_variables: Vec<String>,
}

impl Grading {
    pub fn load(
        layers: &Layers,
        checks: &Checks,
        context: &RunContext,
        listener: impl Fn(EventKind) + Send + Sync + 'static,
    ) -> Result<Self> {
        let account = Arc::new(Account::new(layers, context, listener)?);
        let context = context.observed_by(account.clone());
        Ok(Self {
            writable: layers.writable()?,
            checks: Check::load_all(&checks.graders, layers.step_timeout(), &context)?,
            context,
            account,
            cores: None,
            rubric: checks.rubric.as_deref().unwrap_or_default().into(),
            started_ms: clock::now_ms(),
            isolation_choice: layers.pick(|s| s.isolation).unwrap_or_default(),
            isolation: OnceLock::new(),
            key_variables: checks.key_variables(),
        })
    }

    /// The files of `directory`, a real path, as they differ from git's `HEAD`. The caller adds
    /// the task, the answer and the data.
    pub fn submission(&self, directory: &Path) -> Submission {
        Submission {
            rubric: self.rubric.clone(),
            root: Some(directory.to_owned()),
            start: Start::last_commit(directory),
            started_ms: self.started_ms,
            ..Submission::default()
        }
    }

    /// With more threads than cores, only models are called that widely. Other graders would take
    /// each other's time, and run into their time limits.
    pub fn share_cores(&mut self, cores: u16) {
        self.cores = Some(Semaphore::new(cores.into()));
    }

    /// A verdict from each of `checks` that is due, and what their model calls used. Fails if one
    /// could not be started, or on Ctrl-C.
    pub fn grade(
        &self,
        checks: &[&Check],
        submission: &Submission,
    ) -> Result<(Vec<Verdict>, Usage)> {
        let may_spend = checks.iter().any(|check| check.spec.uses_model());
        let account = may_spend.then(|| Arc::new(self.account.for_next_submission()));
        let metered = account.clone().map(|account| self.context.observed_by(account));
        let context = metered.as_ref().unwrap_or(&self.context);
        let mut verdicts = Vec::with_capacity(checks.len());
        for check in checks {
            if check.is_due(&verdicts) {
                let cores = self.cores.as_ref().filter(|_| check.spec.models().next().is_none());
                let wait = |cores| {
                    runtime::block_on(context, async { Ok(Semaphore::acquire(cores).await?) })
                };
                let _core = cores.map(wait).transpose()?;
                verdicts.push(self.run(check, submission, context)?.verdict);
            }
        }
        Ok((verdicts, account.map(|account| account.usage()).unwrap_or_default()))
    }

    /// Gives the grader a place to run programs, if it needs one. The user's own `command:` runs
    /// in the folder itself. Granted commands and reviewers get a copy that is thrown away, since
    /// what they do is not the user's choice.
    pub fn run(
        &self,
        check: &Check,
        submission: &Submission,
        context: &RunContext,
    ) -> Result<Graded> {
        let Some(root) = submission.root.as_ref().filter(|_| check.spec.runs_natively()) else {
            return check.run(submission, context);
        };
        let run_in = |child_env: ChildEnv| {
            let (root, child_env) = (Some(child_env.layout.work.clone()), Some(child_env));
            check.run(&Submission { root, child_env, ..submission.clone() }, context)
        };
        let hidden = grader::kept_from_reviewer(&check.spec, submission, [], &self.context)?;
        let isolation = match check.spec.kind {
            GraderKind::Command(_) => Isolation::InPlace,
            _ => self.isolation.get_or_init(|| self.isolation_choice.resolve().0).require()?,
        };
        // Only in a copy can files be taken back to the start.
        let isolation = if hidden.is_empty() || isolation.works_on_copy() {
            isolation
        } else {
            Isolation::Copy
        };
        let scratch = Scratch::anonymous()?;
        let mut layout = Layout {
            subdirectory: submission.subdirectory.clone(),
            writable: self.writable.clone(),
            key_variables: self.key_variables.clone(),
            ..Layout::new(isolation, root)
        };
        if !isolation.works_on_copy() {
            let temp = scratch.path().to_owned();
            return run_in(ChildEnv { layout: layout.into(), tmpdir: temp.clone(), temp });
        }
        layout.private = [dirs::state(), dirs::cache(), dirs::scratch()]
            .into_iter()
            .filter_map(|folder| folder.ok()?.canonicalize().ok())
            .collect();
        let (blobs, quietly) = (Blobs::new(scratch.path().join("blobs")), &|_, _| {});
        let (rules, private) = (Rules::default(), &layout.private);
        let without = &Default::default();
        let capture = Capture { project: root, rules: &rules, private, in_place: false, without };
        let start = Baseline::capture(capture, &blobs, quietly, &self.context)?;
        let mut copy = Workspace::create(start.into(), layout, scratch, &[], quietly)?;
        copy.write_changes(&self.undoing(hidden, submission, &blobs)?)?;
        run_in(copy.child_env()?)
    }

    /// The changes that take `paths` back to the start.
    fn undoing(
        &self,
        paths: Vec<RelPath>,
        submission: &Submission,
        blobs: &Blobs,
    ) -> Result<Changeset> {
        let mut changes = BTreeMap::new();
        for path in paths {
            let content = submission.original(&path, u64::MAX, &self.context)?;
            let digest = content.map(|content| blobs.put(&content)).transpose()?;
            let after = digest.map(|digest| Node::File { mode: 0o644, digest });
            changes.insert(path, Change { before: None, after });
        }
        Ok(Changeset(changes))
    }
}
