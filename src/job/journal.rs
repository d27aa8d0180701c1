//! A running job's account: its summary, events, spend and time.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::board::Readers;
use super::{batch, quota};
use crate::clock::{self, Deadline, TimeLimit};
use crate::context::{Cancellation, Observer, RunContext, latest_line};
use crate::process::secrets;
use crate::record::{Event, EventKind, Finding, Status, Step, StepKind, Summary, Usage};
use crate::spec::{JobSpec, Quota};
use crate::store::{LiveLog, Store};

const MAX_FINDINGS_OF_A_KIND: usize = 10;
const MAX_OUTPUT_LINES_A_SECOND: u32 = 50;
const COUNTER_PAUSE: Duration = Duration::from_secs(1);

pub type OnEvent = Arc<dyn Fn(&Event) + Send + Sync>;
/// Asks a yes-or-no question.
pub type Confirm = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Whoever started the job.
#[derive(Clone)]
pub struct Audience {
    pub on_event: OnEvent,
    /// None where nobody is there to answer.
    pub confirm: Option<Confirm>,
    pub cancellation: Cancellation,
}

pub struct Journal {
    pub id: String,
    pub store: Store,
    pub audience: Audience,
    pub quota: Quota,
    pub board_readers: Readers,
    parent: Option<Arc<Journal>>,
    batch: Option<Arc<batch::Shared>>,
    timeout: TimeLimit,
    state: Mutex<State>,
}

struct State {
    summary: Summary,
    round: u32,
    /// The calls since the last agent or grader step.
    step_usage: Usage,
    /// `summary.duration_ms` counts up to here.
    clocked: Instant,
    /// Calls that wait for a decision. Meanwhile the job's time stands still.
    waiting: u32,
    output_second: (Instant, u32),
    /// None outside a round.
    live_log: Option<LiveLog>,
}

impl Journal {
    pub fn new(store: &Store, audience: Audience, summary: Summary, spec: &JobSpec) -> Self {
        let now = Instant::now();
        Self {
            id: summary.job.clone(),
            store: store.clone(),
            audience,
            quota: spec.quota,
            board_readers: Readers::default(),
            parent: None,
            batch: None,
            timeout: spec.limits.timeout,
            state: Mutex::new(State {
                summary: secrets::masked_record(summary),
                round: 0,
                step_usage: Usage::default(),
                clocked: clock::now(),
                waiting: 0,
                output_second: (now, 0),
                live_log: None,
            }),
        }
    }

    /// Sets a stored job running again.
    pub fn reopen(
        store: &Store,
        audience: Audience,
        mut summary: Summary,
        spec: &JobSpec,
    ) -> Result<Self> {
        summary.status = Status::Running;
        (summary.reason, summary.error, summary.cause) = (None, None, None);
        summary.max_rounds = spec.limits.max_rounds;
        summary.hand_to(&spec.agent.name);
        summary.next_steps.clear();
        (summary.applied_round, summary.applied) = (summary.round_in_checkout(), false);
        summary.best_round = None;
        summary.findings.retain(|finding| !finding.code.is_ending());
        store.close_approvals(&summary.job)?;
        let journal = Self::new(store, audience, summary, spec);
        journal.save().map(|()| journal)
    }

    /// Makes it a candidate, which shares its parent's time, budget and board.
    pub fn under(self, parent: &Arc<Self>) -> Self {
        Self { parent: Some(parent.clone()), ..self }
    }

    /// Makes it share its budget with the other jobs of a batch.
    pub fn in_batch(self, batch: Option<Arc<batch::Shared>>) -> Self {
        Self { batch, ..self }
    }

    pub fn root(&self) -> &Self {
        self.parent.as_deref().unwrap_or(self)
    }

    pub fn context(self: &Arc<Self>) -> RunContext {
        RunContext::new(self.audience.cancellation.clone()).observed_by(self.clone())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let elapsed = (clock::now() - state.clocked).as_millis() as u64;
        state.clocked += Duration::from_millis(elapsed);
        if state.waiting == 0 && state.summary.status == Status::Running {
            state.summary.duration_ms += elapsed;
        }
        state
    }

    pub fn summary(&self) -> Summary {
        self.state().summary.clone()
    }

    pub fn update(&self, change: impl FnOnce(&mut Summary)) {
        let summary = &mut self.state().summary;
        change(summary);
        *summary = secrets::masked_record(std::mem::take(summary));
    }

    pub fn save(&self) -> Result<()> {
        self.store.save_summary(&self.state().summary)
    }

    /// Once the job has ended, another process may own its summary.
    pub fn save_time(&self) {
        let state = self.state();
        if state.summary.status == Status::Running {
            let _ = self.store.save_summary(&state.summary);
        }
    }

    /// What the whole tree or batch has spent, as far as prices are known.
    pub fn spent(&self) -> f64 {
        match &self.root().batch {
            Some(batch) => batch.spent(),
            None => self.root().state().summary.usage.known_cost_usd,
        }
    }

    pub fn off_the_clock<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.root().state().waiting += 1;
        let waited = wait();
        self.root().state().waiting -= 1;
        waited
    }

    pub fn emit(&self, kind: EventKind) {
        let event =
            secrets::masked_record(Event { kind, job: self.id.clone(), at: clock::now_ms() });
        if !matches!(event.kind, EventKind::Progress { .. }) {
            // Only the trace is lost. A store that can't take a round ends the job there.
            let _ = self.store.add_event(&self.root().id, &event);
        }
        (self.audience.on_event)(&event);
    }

    pub fn start_round(&self, round: u32) {
        self.end_live_log();
        let mut state = self.state();
        (state.round, state.live_log) = (round, Some(LiveLog::start(&self.store, &self.id)));
        drop(state);
        self.emit(EventKind::RoundStarted { round });
    }

    pub fn end_live_log(&self) {
        self.state().live_log = None;
    }

    fn log_live(&self, write: impl FnOnce(&mut LiveLog)) {
        self.state().live_log.as_mut().map(write);
    }

    pub fn start_step(&self, kind: StepKind, name: &str) -> Instant {
        let title = format!("round {}: {}", self.round(), kind.label(name));
        self.log_live(|log| log.start_step(&title));
        self.emit(EventKind::StepStarted { round: self.round(), kind, name: name.to_owned() });
        Instant::now()
    }

    /// Records a finished step, and returns what its calls used.
    pub fn step(&self, step: Step) -> Usage {
        let used = std::mem::take(&mut self.state().step_usage);
        let usage = (used.calls > 0).then_some(used);
        self.emit(EventKind::Step(Step { round: self.round(), usage, ..step }));
        used
    }

    pub fn add_finding(&self, mut finding: Finding) {
        finding.message = secrets::masked(&finding.message);
        if self.state().summary.add_finding(&finding, MAX_FINDINGS_OF_A_KIND) {
            self.emit(EventKind::Finding(finding));
        }
    }

    /// Reports how many files are done, once a second, and not at all if it is quick.
    pub fn counter(&self, doing: &'static str) -> impl Fn(usize, usize) + Sync {
        let shown = Mutex::new(Instant::now());
        move |done, total| {
            if let Ok(mut shown) = shown.try_lock()
                && shown.elapsed() >= COUNTER_PAUSE
            {
                *shown = Instant::now();
                self.progress(&format!("{doing}: {done} of {total} files"));
            }
        }
    }
}

impl Observer for Journal {
    fn job(&self) -> &str {
        &self.id
    }

    fn round(&self) -> u32 {
        self.state().round
    }

    fn deadline(&self) -> Deadline {
        let used = Duration::from_millis(self.root().state().summary.duration_ms);
        TimeLimit(self.timeout.0.map(|limit| limit.saturating_sub(used))).start()
    }

    fn progress(&self, text: &str) {
        self.emit(EventKind::Progress { text: text.to_owned(), output: false });
    }

    fn output(&self, line: &str) {
        self.printed(format!("{line}\n").as_bytes());
    }

    fn printed(&self, bytes: &[u8]) {
        self.log_live(|log| log.add(bytes));
        let Some(text) = latest_line(bytes) else { return };
        let mut state = self.state();
        if state.output_second.0.elapsed() >= Duration::from_secs(1) {
            state.output_second = (Instant::now(), 0);
        }
        state.output_second.1 += 1;
        if state.output_second.1 <= MAX_OUTPUT_LINES_A_SECOND {
            drop(state);
            self.emit(EventKind::Progress { text, output: true });
        }
    }

    fn note(&self, finding: Finding) {
        self.add_finding(finding);
    }

    fn before_call(&self) -> Result<()> {
        while let Some(refusal) = quota::daily_refusal(&self.store, self.quota.daily_usd)? {
            quota::ask(self, &refusal, self.quota.daily_usd)?;
        }
        Ok(())
    }

    fn quota_refused(&self, message: &str) -> Result<()> {
        quota::ask(self, &secrets::masked(message), None)
    }

    fn limit_reached(&self, message: &str, wait: Duration) -> Result<()> {
        quota::wait_out(self, &secrets::masked(message), wait)
    }

    fn record_call(&self, call: Step) -> Result<()> {
        let used = call.usage.unwrap_or_default();
        self.state().step_usage += used;
        self.root().batch.iter().for_each(|batch| batch.spend(used.known_cost_usd));
        self.emit(EventKind::Step(Step { round: self.round(), ..call }));
        for journal in [self].into_iter().chain(self.parent.as_deref()) {
            journal.update(|summary| summary.usage += used);
            journal.save()?;
        }
        self.store.add_spend(used.known_cost_usd)
    }

    fn board_file(&self, folder: &Path, with_content: bool) -> Result<PathBuf> {
        let root = self.root();
        root.board_readers.add(&self.store, &root.id, folder, with_content)
    }
}
