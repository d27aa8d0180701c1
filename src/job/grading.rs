//! Grading with no loop and no job, for `grade` and `grader test`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};

use crate::clock::{self, Deadline, TimeLimit};
use crate::dirs;
use crate::grader::{Check, Start, Submission};
use crate::halt::Halt;
use crate::overseer::Overseer;
use crate::process::{Isolation, Layout, Stage, namespace_problem};
use crate::record::{EventKind, Finding, Step, Usage, Verdict, dollars};
use crate::spec::{Checks, GraderKind, GraderSpec, Layers, Quota};
use crate::store::{Blobs, Store};
use crate::workspace::{Baseline, Rules, Scratch, Workspace};

static NAMESPACE_PROBLEM: LazyLock<Option<String>> = LazyLock::new(namespace_problem);

/// What all the submissions of one command share. Many threads may grade through it.
pub struct Grading {
    rubric: Arc<str>,
    started_ms: u64,
    step_timeout: TimeLimit,
    isolation: Isolation,
    writable: Vec<PathBuf>,
    key_variables: Vec<String>,
    daily_usd: Option<f64>,
    /// Opened by the first model call, so that plain grading leaves no state behind.
    store: OnceLock<Store>,
    usage: Mutex<Usage>,
    /// A provider's refusal, which spares the rest of a batch from asking again.
    refusal: OnceLock<String>,
    /// Gets `Progress` and `Finding`.
    listener: Box<dyn Fn(EventKind) + Send + Sync>,
}

impl Grading {
    pub fn new(
        layers: &Layers,
        checks: &Checks,
        listener: impl Fn(EventKind) + Send + Sync + 'static,
    ) -> Result<Self> {
        let models = checks.graders.iter().filter_map(GraderSpec::model);
        Ok(Self {
            rubric: checks.rubric.as_deref().unwrap_or_default().into(),
            started_ms: clock::now_ms(),
            step_timeout: layers.pick(|s| s.step_timeout).unwrap_or(TimeLimit::seconds(1800)),
            isolation: layers.pick(|s| s.isolation).unwrap_or_default(),
            writable: layers.writable()?,
            key_variables: models.map(|model| model.provider.key_variable()).collect(),
            daily_usd: Quota::resolve(layers)?.daily_usd,
            store: OnceLock::new(),
            usage: Mutex::default(),
            refusal: OnceLock::new(),
            listener: Box::new(listener),
        })
    }

    /// The graders, in the order in which they run.
    pub fn load(&self, checks: &Checks) -> Result<Vec<Check>> {
        Check::load_all(&checks.graders, self.step_timeout)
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

    /// A verdict from each grader that is due. Fails if one could not be started, or on Ctrl-C.
    pub fn grade(&self, checks: &[Check], submission: &Submission) -> Result<Vec<Verdict>> {
        let mut verdicts = Vec::with_capacity(checks.len());
        for check in checks {
            if check.is_due(&verdicts) {
                let (verdict, _) =
                    self.staged(&check.spec, submission, |staged| check.run(staged, self))??;
                verdicts.push(verdict);
            }
        }
        Ok(verdicts)
    }

    /// Calls `grade` with a place to run programs, if the grader needs one. The user's own
    /// `command:` runs in the folder itself. Granted commands and reviewers get a copy that is
    /// thrown away, since what they do is not the user's choice.
    pub fn staged<T>(
        &self,
        grader: &GraderSpec,
        submission: &Submission,
        grade: impl FnOnce(&Submission) -> T,
    ) -> Result<T> {
        let Some(root) = submission.root.as_ref().filter(|_| grader.runs_natively()) else {
            return Ok(grade(submission));
        };
        let grade_on = |stage: Stage| {
            let root = Some(stage.layout.work.clone());
            grade(&Submission { root, stage: Some(stage), ..submission.clone() })
        };
        let scratch = Scratch::anonymous()?;
        let mut layout = Layout {
            isolation: Isolation::InPlace,
            project: root.clone(),
            work: root.clone(),
            subdirectory: submission.subdirectory.clone(),
            writable: self.writable.clone(),
            key_variables: self.key_variables.clone(),
            ..Layout::default()
        };
        if matches!(grader.kind, GraderKind::Command(_)) || self.isolation == Isolation::InPlace {
            return Ok(grade_on(Stage { layout: layout.into(), temp: scratch.path().to_owned() }));
        }
        layout.isolation = self.copying_level()?;
        layout.private = [dirs::state(), dirs::cache(), dirs::scratch()]
            .into_iter()
            .filter_map(|folder| folder.ok()?.canonicalize().ok())
            .collect();
        let (blobs, quietly) = (Blobs::new(scratch.path().join("blobs")), &|_, _| {});
        let start =
            Baseline::capture(root, &Rules::default(), &layout.private, false, &blobs, quietly)?;
        let mut copy = Workspace::create(start.into(), layout, scratch, &[], quietly)?;
        Ok(grade_on(copy.stage()?))
    }

    fn copying_level(&self) -> Result<Isolation> {
        if self.isolation == Isolation::Copy {
            return Ok(Isolation::Copy);
        }
        match &*NAMESPACE_PROBLEM {
            None => Ok(Isolation::Namespace),
            Some(_) if self.isolation == Isolation::Auto => Ok(Isolation::Copy),
            Some(problem) => Err(Halt::invalid(format!(
                "namespaces don't work here ({problem}); use `--isolation copy`"
            ))),
        }
    }

    /// What the model calls have used so far.
    pub fn usage(&self) -> Usage {
        *self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn store(&self) -> Result<&Store> {
        match self.store.get() {
            Some(store) => Ok(store),
            None => Store::open().map(|store| self.store.get_or_init(|| store)),
        }
    }
}

/// With no job there is nothing to approve or resume, so a refusal is the grader's error.
impl Overseer for Grading {
    fn job(&self) -> &str {
        ""
    }

    fn round(&self) -> u32 {
        1
    }

    fn deadline(&self) -> Deadline {
        Deadline::default()
    }

    fn progress(&self, text: &str) {
        (self.listener)(EventKind::Progress { text: text.into(), output: false });
    }

    fn output(&self, line: &str) {
        (self.listener)(EventKind::Progress { text: line.into(), output: true });
    }

    fn note(&self, finding: Finding) {
        (self.listener)(EventKind::Finding(finding));
    }

    fn before_call(&self) -> Result<()> {
        if let Some(refusal) = self.refusal.get() {
            bail!("{refusal}");
        }
        let (spent, raised) = self.store()?.spend_today()?;
        let limit = self.daily_usd.map_or(f64::INFINITY, |limit| limit.max(raised));
        ensure!(
            spent < limit,
            "{} is spent today, and the daily limit is {}; raise `quota.daily_usd`",
            dollars(spent),
            dollars(limit)
        );
        Ok(())
    }

    fn quota_refused(&self, message: &str) -> Result<()> {
        bail!("{}", self.refusal.get_or_init(|| format!("{message}; add credit and grade again")))
    }

    fn record_call(&self, call: Step) -> Result<()> {
        let usage = call.usage.unwrap_or_default();
        *self.usage.lock().unwrap_or_else(PoisonError::into_inner) += usage;
        self.store()?.add_spend(usage.known_cost_usd)
    }

    fn board_file(&self, folder: &Path, _: bool) -> Result<PathBuf> {
        // A new name each time, since an earlier run may have left a symlink under a known one.
        let board = tempfile::Builder::new().prefix("board-").suffix(".jsonl").tempfile_in(folder);
        Ok(board.context("cannot write the board")?.keep()?.1)
    }
}
