//! Jobs: pinned once, run round by round, and stored so that they can be resumed.

mod batch;
mod board;
mod branch;
mod candidates;
mod causes;
mod checkout;
mod commit;
pub mod decisions;
mod deliver;
mod end;
mod fingerprint;
mod goal;
mod journal;
mod lost_tests;
mod next_steps;
mod pins;
mod plan;
mod progress;
mod prompt;
pub(crate) mod quota;
mod regrade;
mod remote;
mod resume;
pub mod steering;
mod stop;
mod stored_plan;
mod tools;
mod warnings;
mod work_directory;
mod worker;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub use batch::Batch;
pub use candidates::{Merit, why_kept};
pub use deliver::{Delivery, Manner, apply, undo};
pub use journal::{Audience, OnEvent};
pub use regrade::{Agreement, Regraded, regrade};
pub use resume::{Amendment, FromRound, resume};

use self::journal::Journal;
use self::plan::Plan;
use self::worker::{LoadedJob, Worker};
use crate::clock;
use crate::context::RunContext;
use crate::grader::wasm::packages;
use crate::job_end::JobEnd;
use crate::record::{EventKind, JobResult, Outcome, Status};
use crate::spec::JobSpec;
use crate::store::{Pruned, Store};
use crate::workspace::{Baseline, random_id};

/// Fails only if no job could be started. Every later ending is in the result.
pub fn start(mut spec: JobSpec, store: &Store, audience: Audience) -> Result<JobResult> {
    let loaded = load(&mut spec, &RunContext::new(audience.cancellation.clone()))?;
    start_loaded(spec, &loaded, store, audience, None)
}

fn load(spec: &mut JobSpec, context: &RunContext) -> Result<LoadedJob> {
    spec.isolation.require()?;
    if let Some(name) = &spec.branch {
        branch::check_free(&spec.project, name, context).map_err(JobEnd::blame_input)?;
    }
    for grader in &mut spec.checks.graders {
        packages::pin(grader, context)?;
    }
    LoadedJob::load(spec, context).map_err(JobEnd::blame_input)
}

fn start_loaded(
    spec: JobSpec,
    loaded: &LoadedJob,
    store: &Store,
    audience: Audience,
    batch: Option<Arc<batch::Shared>>,
) -> Result<JobResult> {
    let id = random_id()?;
    let _lock = store.lock(&id)?;
    let journal = Journal::new(store, audience, plan::summary(&id, &spec), &spec);
    let journal = Arc::new(journal.in_batch(batch.clone()));
    let pinning = Instant::now();
    let pinned = Plan::pin(spec, &journal).and_then(|(plan, baseline)| {
        batch.iter().try_for_each(|batch| batch.require_pin(plan.pin))?;
        Ok((plan, baseline))
    });
    let (plan, baseline) = pinned.inspect_err(|_| {
        let _ = std::fs::remove_dir_all(store.job_dir(&id));
    })?;
    journal.update(|summary| summary.pin = plan.pin.to_string());
    store.create_job(&journal.summary(), &plan.stored()).context("cannot store the job")?;
    let _attending = steering::attend(&journal);
    announce(&journal, &plan, false);
    warnings::about_surroundings(&journal, &plan.spec, &baseline);
    journal.step(plan.step(clock::elapsed_ms(pinning)));
    let ended = work(&journal, &plan, loaded, Arc::new(baseline));
    Ok(end::finish(&journal, &plan.spec, ended))
}

pub fn prune(store: &Store, older_than: Duration, dry_run: bool) -> Result<Pruned> {
    store.prune(older_than, dry_run, &|job| {
        match Baseline::listing(Plan::load(store, job)?.baseline, &store.blobs) {
            // A job whose baseline is damaged can't be rebuilt anyway.
            Err(error) if JobEnd::from_error(&error).status == Status::Tampered => Ok(Vec::new()),
            listing => listing,
        }
    })
}

fn announce(journal: &Journal, plan: &Plan, resumed: bool) {
    let spec = &plan.spec;
    journal.emit(EventKind::JobStarted {
        pin: plan.pin.to_string(),
        isolation: spec.isolation.to_string(),
        isolation_note: spec.isolation_note.clone(),
        agent: spec.agent.name.clone(),
        limits: spec.limits.to_string(),
        protected: spec.protection.described.clone(),
        resumed,
        tests: spec.command().map(|_| spec.protection.testing.describe()),
    });
    warnings::about_checks(journal, spec);
}

/// Returns once the checks have passed and the work is delivered.
fn work(
    journal: &Arc<Journal>,
    plan: &Plan,
    loaded: &LoadedJob,
    baseline: Arc<Baseline>,
) -> Result<()> {
    if plan.spec.candidates > 1 {
        candidates::run(journal, plan, loaded, &baseline)?;
    } else {
        Worker::run(journal, plan.clone(), loaded, &baseline)?;
    }
    let rounds = journal.store.rounds(Store::worker(&journal.summary()))?;
    let passed = rounds.last().filter(|round| round.result == Some(Outcome::Pass));
    deliver::after_pass(journal, &plan.spec, &baseline, passed.context("no round has passed")?)
}
