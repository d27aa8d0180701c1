//! Jobs: pinned once, run round by round, and stored so that they can be resumed.

mod board;
mod candidates;
mod deliver;
mod end;
mod fingerprint;
pub mod grading;
mod journal;
mod next_steps;
mod pins;
mod plan;
mod prompt;
mod quota;
mod regrade;
mod remote;
mod site;
mod stop;
mod tools;
mod worker;

use std::sync::Arc;

use anyhow::{Context, Result};

pub use deliver::{Delivery, apply};
pub use end::decide;
pub use journal::Audience;
pub use regrade::{Agreement, Regraded, regrade};

use self::journal::Journal;
use self::plan::Plan;
use self::worker::{Cast, Worker};
use crate::halt::Halt;
use crate::process::Isolation;
use crate::record::{EventKind, Finding, JobResult, Outcome, Status};
use crate::spec::JobSpec;
use crate::store::Store;
use crate::workspace::{Baseline, random_id};

/// Fails only if no job could be started. Every later ending is in the result.
pub fn start(mut spec: JobSpec, store: &Store, audience: Audience) -> Result<JobResult> {
    let isolation_note = site::choose_isolation(&mut spec.isolation)?;
    let cast = Cast::load(&spec).map_err(Halt::blame_input)?;
    let id = random_id()?;
    let _lock = store.lock(&id)?;
    let journal = Journal::new(store, audience, plan::summary(&id, &spec), &spec);
    let (plan, baseline) = Plan::pin(spec, &journal).inspect_err(|_| {
        let _ = std::fs::remove_dir_all(store.job_dir(&id));
    })?;
    journal.update(|summary| summary.pin = plan.pin.to_string());
    store.create_job(&journal.summary(), &plan).context("cannot store the job")?;
    announce(&journal, &plan, isolation_note, false);
    journal.step(plan.step());
    let ended = work(&journal, &plan, &cast, Arc::new(baseline));
    Ok(end::finish(&journal, &plan.spec, ended))
}

/// Carries on with the job `id`, once `amend` has raised its limits.
pub fn resume(
    id: &str,
    amend: impl FnOnce(&mut JobSpec) -> Result<()>,
    store: &Store,
    audience: Audience,
) -> Result<JobResult> {
    if let Some(parent) = store.summary(id)?.parent {
        return Err(Halt::invalid(format!("job {id} is a candidate; resume its job, {parent}")));
    }
    let _lock = store.lock(id)?;
    let summary = store.summary(id)?;
    if summary.status == Status::Passed {
        return store.result(id);
    }
    let mut plan: Plan = store.plan(id)?;
    amend(&mut plan.spec).map_err(Halt::blame_input)?;
    site::choose_isolation(&mut plan.spec.isolation)?;
    store.save_plan(id, &plan)?;
    let journal = Journal::reopen(store, audience, summary, &plan.spec)?;
    announce(&journal, &plan, None, true);
    let ended = (|| {
        pins::load(&mut plan.spec, &store.blobs)?;
        let cast = Cast::load(&plan.spec)?;
        let mut baseline = plan.load_baseline(store)?;
        if plan.spec.isolation != Isolation::InPlace {
            baseline.add_derived_files()?;
        }
        work(&journal, &plan, &cast, Arc::new(baseline))
    })();
    Ok(end::finish(&journal, &plan.spec, ended))
}

fn announce(journal: &Journal, plan: &Plan, isolation_note: Option<String>, resumed: bool) {
    let spec = &plan.spec;
    journal.emit(EventKind::JobStarted {
        pin: plan.pin.to_string(),
        isolation: spec.isolation.to_string(),
        isolation_note,
        agent: spec.agent.name.clone(),
        limits: spec.limits.to_string(),
        protected: spec.protected.clone(),
        resumed,
    });
    let unpriced = spec.unpriced();
    if spec.limits.budget.is_some() && !unpriced.is_empty() {
        journal.add_finding(Finding::warning(
            "budget_not_enforced",
            format!(
                "--budget can't be enforced: the cost of {} is unknown. Give the model a `price` \
                 under `models:`, or set --max-rounds",
                crate::text::list_some(unpriced, 5)
            ),
        ));
    }
}

/// Returns once the checks have passed and the work is delivered.
fn work(journal: &Journal, plan: &Plan, cast: &Cast, baseline: Arc<Baseline>) -> Result<()> {
    if plan.spec.candidates > 1 {
        candidates::run(journal, plan, cast, &baseline)?;
    } else {
        Worker::run(journal, plan.clone(), cast, &baseline)?;
    }
    let rounds = journal.store.rounds(Store::worker(&journal.summary()))?;
    let passed = rounds.last().filter(|round| round.result == Some(Outcome::Pass));
    deliver::after_pass(journal, &plan.spec, &baseline, passed.context("no round has passed")?)
}
