//! Ends a job: its status, its closing findings and the user's hooks.

use anyhow::Result;

use super::journal::{Audience, Journal};
use super::plan::Plan;
use super::{next_steps, stop};
use crate::clock::TimeLimit;
use crate::halt::Halt;
use crate::overseer::Overseer;
use crate::process::{Child, interrupt, secrets};
use crate::record::{EventKind, Finding, JobResult, Round, Status};
use crate::spec::JobSpec;
use crate::store::{Decision, Store};
use crate::text;

/// After Ctrl-C, the job has two seconds to be gone.
const HURRIED_HOOK: TimeLimit = TimeLimit::seconds(1);

pub fn finish(journal: &Journal, spec: &JobSpec, ended: Result<()>) -> JobResult {
    let store = journal.store;
    let rounds = store.rounds(Store::worker(&journal.summary())).unwrap_or_default();
    let halt = ended.err().map(|error| halt_for(journal, spec, &error));
    let status = halt.as_ref().map_or(Status::Passed, |halt| halt.status);
    journal.update(|summary| {
        summary.status = status;
        summary.cause = halt.as_ref().and_then(|halt| halt.cause).map(String::from);
        let message = halt.map(|halt| secrets::masked(&halt.message));
        (summary.reason, summary.error) = match status {
            Status::Paused => (summary.cause.clone(), message),
            Status::NotMet => (message.clone(), message.map(|why| format!("OutcomeNotMet: {why}"))),
            Status::Stuck => (message, None),
            _ => (None, message),
        };
        summary.next_steps = next_steps::suggest(summary, spec, &rounds);
    });
    add_closing_findings(journal, rounds.last());
    if status != Status::Paused {
        let _ = store.close_approvals(&journal.id);
    }
    save(journal);
    let assemble = || store.assemble(journal.summary(), &rounds);
    if status != Status::Paused && journal.root().id == journal.id && !spec.end_hooks.is_empty() {
        run_hooks(journal, spec, &assemble());
        save(journal);
    }
    let result = assemble();
    journal.emit(EventKind::JobFinished { result: Box::new(result.clone()) });
    result
}

/// A step that the end of the job's time cut short is no error.
fn halt_for(journal: &Journal, spec: &JobSpec, error: &anyhow::Error) -> Halt {
    let halt = Halt::from_error(error);
    match stop::check_time(journal, spec) {
        Err(timeout) if halt.status == Status::Error => {
            let timeout = Halt::from_error(&timeout);
            Halt { message: format!("{}: {}", timeout.message, halt.message), ..timeout }
        }
        _ => halt,
    }
}

fn save(journal: &Journal) {
    if let Err(error) = journal.save() {
        let message = format!("how the job ended could not be stored: {error:#}");
        journal.add_finding(Finding::warning("not_stored", message));
    }
}

fn add_closing_findings(journal: &Journal, last: Option<&Round>) {
    let summary = journal.summary();
    match (summary.status, last) {
        (Status::Passed | Status::Conflict, Some(round)) => {
            let revisions = match round.number - 1 {
                0 => String::new(),
                revisions => format!(", after {}", text::count(revisions, "revision")),
            };
            let message = format!("passed its outcome check in round {}{revisions}", round.number);
            journal.add_finding(Finding::info("outcome_passed", message));
            if let Some(code) = summary.command_exit.filter(|code| *code != 0) {
                journal.add_finding(Finding::warning(
                    "command_failed",
                    format!(
                        "the graders passed, but the command exited with code {code}; add \
                         `--grader exit_code` if that should fail"
                    ),
                ));
            }
        }
        (Status::NotMet | Status::Stuck, _) => {
            let message =
                format!("did not pass its outcome check: {}", summary.reason.unwrap_or_default());
            journal.add_finding(Finding::warning("outcome_not_met", message));
        }
        _ => {}
    }
}

fn run_hooks(journal: &Journal, spec: &JobSpec, result: &JobResult) {
    let json = serde_json::to_string(result).expect("our records serialise") + "\n";
    for hook in &spec.end_hooks {
        let mut child = Child::new(&Child::shell(hook), &spec.project.join(&spec.subdirectory));
        let mut limit = spec.limits.step_timeout;
        if interrupt::requested() {
            (child, limit) = (child.uninterruptible(), HURRIED_HOOK);
        }
        let child = child.env("OUTCOME_LOOP_JOB", &journal.id).stdin(json.clone());
        let problem = match child.deadline(limit.start()).run_showing(&|line| journal.output(line))
        {
            Ok(finished) if finished.succeeded() => continue,
            Ok(finished) => {
                format!("{} {}", finished.ending(limit), text::one_line(&finished.log.text(), 300))
            }
            Err(error) => format!("did not finish: {error:#}"),
        };
        let message = format!("the hook `{hook}` {}", problem.trim_end());
        journal.add_finding(Finding::warning("hook_failed", message));
    }
}

/// Decides the calls that wait in a job. A running job goes on or ends by itself; a paused one
/// has no process, so a denial ends it here.
pub fn decide(store: &Store, job: &str, decision: Decision) -> Result<()> {
    store.decide(job, decision)?;
    let root = store.summary(store.summary(job)?.tree())?;
    if decision == Decision::Deny && root.status == Status::Paused {
        let _lock = store.lock(&root.job)?;
        let spec = store.plan::<Plan>(&root.job)?.spec;
        let audience = Audience { on_event: &|_| {}, confirm: None };
        let candidates = store.candidates(&root.job)?;
        let parent = Journal::new(store, audience, root, &spec);
        for candidate in candidates.into_iter().filter(|job| job.status == Status::Paused) {
            let journal = Journal::new(store, audience, candidate, &spec).under(&parent);
            finish(&journal, &spec, Err(super::quota::denied()));
        }
        finish(&parent, &spec, Err(super::quota::denied()));
    }
    Ok(())
}
