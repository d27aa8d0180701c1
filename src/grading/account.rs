//! Meters the model calls of a grading that has no job, and passes on what graders say.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::clock::{self, Deadline, TimeLimit};
use crate::context::{Cancellation, Observer, RunContext};
use crate::job::quota;
use crate::job_end::JobEnd;
use crate::record::{EventKind, Finding, FindingCode, Status, Step, Usage, dollars};
use crate::spec::{Layers, Quota};
use crate::store::Store;

/// The waiting for limits to lift between two replies, since there is no `--timeout` to bound it.
const PATIENCE: TimeLimit = TimeLimit::seconds(15 * 60);

/// One submission's calls. The limits are those of the whole command.
pub struct Account {
    whole: Arc<Whole>,
    own: Mutex<Usage>,
}

struct Whole {
    quota: Quota,
    budget: Option<f64>,
    /// Opened by the first model call, so that plain grading leaves no state behind.
    store: OnceLock<Store>,
    usage: Mutex<Usage>,
    /// Why no more calls are made, which saves the rest of a batch from asking again.
    refusal: OnceLock<String>,
    patience: Mutex<Option<Deadline>>,
    cancellation: Cancellation,
    /// Gets `Progress` and `Finding`.
    listener: Box<dyn Fn(EventKind) + Send + Sync>,
}

impl Account {
    pub fn new(
        layers: &Layers,
        context: &RunContext,
        listener: impl Fn(EventKind) + Send + Sync + 'static,
    ) -> Result<Self> {
        let budget = layers.pick(|s| s.budget);
        ensure!(
            budget.is_none_or(|usd| usd.is_finite() && usd > 0.0),
            "the budget must be a number of US dollars above 0"
        );
        let whole = Whole {
            quota: Quota::resolve(layers)?,
            budget,
            store: OnceLock::new(),
            usage: Mutex::default(),
            refusal: OnceLock::new(),
            patience: Mutex::default(),
            cancellation: context.cancellation.clone(),
            listener: Box::new(listener),
        };
        Ok(Self { whole: whole.into(), own: Mutex::default() })
    }

    pub fn for_next_submission(&self) -> Self {
        Self { whole: self.whole.clone(), own: Mutex::default() }
    }

    pub fn usage(&self) -> Usage {
        *self.own.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn store(&self) -> Result<&Store> {
        match self.whole.store.get() {
            Some(store) => Ok(store),
            None => Store::open().map(|store| self.whole.store.get_or_init(|| store)),
        }
    }

    /// Refuses this call and every later one, for the first reason that was given.
    fn refuse(&self, message: String) -> Result<()> {
        let message = self.whole.refusal.get_or_init(|| {
            self.progress(&format!("no more calls are made: {message}"));
            message
        });
        Err(JobEnd { status: Status::Error, cause: None, message: message.clone() }.into())
    }
}

/// With no job there is nothing to approve or resume, so a refusal is the grader's error.
impl Observer for Account {
    fn progress(&self, text: &str) {
        (self.whole.listener)(EventKind::Progress { text: text.into(), output: false });
    }

    fn output(&self, line: &str) {
        (self.whole.listener)(EventKind::Progress { text: line.into(), output: true });
    }

    fn note(&self, finding: Finding) {
        (self.whole.listener)(EventKind::Finding(finding));
    }

    fn before_call(&self) -> Result<()> {
        if let Some(refusal) = self.whole.refusal.get() {
            return self.refuse(refusal.clone());
        }
        let spent = self.whole.usage.lock().unwrap_or_else(PoisonError::into_inner).known_cost_usd;
        if let Some(budget) = self.whole.budget.filter(|budget| spent >= *budget) {
            let (budget, spent) = (dollars(budget), dollars(spent));
            return self.refuse(format!(
                "the budget of {budget} ran out, with {spent} spent; raise --budget"
            ));
        }
        match self.store()?.reached_daily_limit(self.whole.quota.daily_usd)? {
            Some((spent, limit)) => self.refuse(format!(
                "{} is spent today, and the daily limit is {}; raise `quota.daily_usd`",
                dollars(spent),
                dollars(limit)
            )),
            None => Ok(()),
        }
    }

    fn quota_refused(&self, message: &str) -> Result<()> {
        self.refuse(format!("{message}; add credit and grade again"))
    }

    fn limit_reached(&self, message: &str, wait: Duration) -> Result<()> {
        let lock = self.whole.patience.lock();
        let patience =
            *lock.unwrap_or_else(PoisonError::into_inner).get_or_insert(PATIENCE.start());
        if quota::fails_at_once(self.whole.quota) || wait >= patience.remaining() {
            let span = clock::span(wait.as_secs().saturating_mul(1000));
            let end = quota::end_of(wait);
            return self.refuse(format!(
                "{message}, and there is no time to wait {span}; grade again after {end}"
            ));
        }
        self.progress(&quota::waiting(message, wait));
        RunContext::new(self.whole.cancellation.clone()).sleep(wait)
    }

    fn record_call(&self, call: Step) -> Result<()> {
        let usage = call.usage.unwrap_or_default();
        for sum in [&self.own, &self.whole.usage] {
            *sum.lock().unwrap_or_else(PoisonError::into_inner) += usage;
        }
        if call.status == "ok" {
            *self.whole.patience.lock().unwrap_or_else(PoisonError::into_inner) = None;
        }
        if self.whole.budget.is_some() && usage.cost_usd.is_none() {
            let message = "--budget can't be enforced: a call's cost is unknown. Give the model a \
                           `price` under `models:`";
            self.note(Finding::warning(FindingCode::BudgetNotEnforced, message));
        }
        self.store()?.add_spend(usage.known_cost_usd)
    }

    fn board_file(&self, folder: &Path, _: bool) -> Result<PathBuf> {
        // A new name each time, since an earlier run may have left a symlink under a known one.
        let board = tempfile::Builder::new().prefix("board-").suffix(".jsonl").tempfile_in(folder);
        Ok(board.context("cannot write the board")?.keep()?.1)
    }
}
