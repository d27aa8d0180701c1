//! Rebuilds each round of a stored job and runs WASI graders on it again.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::pins;
use super::plan::Plan;
use crate::context::RunContext;
use crate::grader::{CommandRun, Submission};
use crate::grading::Check;
use crate::isolation::{Isolation, Layout};
use crate::job_end::JobEnd;
use crate::process::Captured;
use crate::record::{Changeset, RelPath, Round, StreamRecord, Summary, Verdict};
use crate::spec::{Files, GraderSpec, Guest, WasiSpec};
use crate::store::{Blobs, Store};
use crate::workspace::{Scratch, Workspace};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Agreement {
    Same,
    Differs,
    /// It needs a program or a model, or files that the store doesn't hold.
    NotReproducible,
    /// The job has no verdict of this grader to compare with.
    New,
}

#[derive(Serialize)]
pub struct Regraded {
    pub round: u32,
    pub grader: String,
    pub agreement: Agreement,
    pub was: Option<Verdict>,
    /// None if the grader could not be run on stored work.
    pub now: Option<Verdict>,
}

/// With `other` graders, those run in place of the job's own.
pub fn regrade(
    store: &Store,
    job: &Summary,
    other: Option<&[GraderSpec]>,
    context: &RunContext,
) -> Result<Vec<Regraded>> {
    let mut plan = Plan::load_to_run(store, &job.job)?;
    pins::load(&mut plan.spec, &store.blobs)?;
    if let Some(native) = other.into_iter().flatten().find(|spec| spec.wasi().is_none()) {
        return Err(JobEnd::invalid(format!(
            "`{}` is not a WASI grader, and only those can grade stored rounds",
            native.name
        )));
    }
    let specs = other.unwrap_or(&plan.spec.checks.graders).iter();
    let specs: Vec<_> = specs.filter_map(|spec| Some((spec, spec.wasi()?))).collect();
    if specs.is_empty() {
        return Err(JobEnd::invalid(format!(
            "job {} has no WASI grader to run again; name one with --grader",
            job.job
        )));
    }
    let load =
        |(spec, _): &(&GraderSpec, _)| Check::load(spec, plan.spec.limits.step_timeout, context);
    let graders: Vec<_> = specs.iter().map(load).collect::<Result<_>>()?;

    let layout = Layout::new(Isolation::UNCHANGED_COPY, &plan.origin);
    let baseline = Arc::new(plan.load_baseline(store, context)?);
    let mut workspace =
        Workspace::create(baseline, layout, Scratch::anonymous()?, &[], &|_, _| {})?;
    let (mut shown, mut details, mut results) = (Changeset::default(), BTreeMap::new(), Vec::new());
    for round in store.rounds(Store::worker(job))? {
        // A round whose set-up failed was never graded.
        if round.result.is_none() || (!plan.spec.is_answer_job() && round.command.is_none()) {
            continue;
        }
        context.check()?;
        let mut files = round.changeset.clone();
        files.0.extend(round.reports.0.clone());
        workspace.write_changes(&files.since(&shown))?;
        shown = files;
        let submission = submission(&plan, &round, &workspace, &store.blobs)?;
        for ((spec, wasi), grader) in specs.iter().zip(&graders) {
            let mut now = None;
            if !spec.runs_natively() && !spec.uses_model() {
                let previous_details = details.get(&spec.name).cloned();
                let submission = Submission { previous_details, ..submission.clone() };
                let mut verdict = grader.run(&submission, context)?.verdict;
                verdict.round = round.number;
                details.extend(
                    verdict.details.take().map(|kept| (&spec.name, Arc::<str>::from(kept))),
                );
                now = Some(verdict);
            }
            let was = round
                .verdicts
                .iter()
                .find(|verdict| other.is_none() && verdict.grader == spec.name)
                .cloned();
            let agreement = match (&was, &now) {
                (_, None) => Agreement::NotReproducible,
                (Some(was), Some(now)) if (was.result, was.score) == (now.result, now.score) => {
                    Agreement::Same
                }
                // Of any other new grader, nothing tells which files it would read.
                (None, _) if !matches!(wasi.guest, Guest::Builtin(_)) => Agreement::New,
                _ if may_read_derived_files(
                    wasi,
                    &round,
                    &plan.spec.subdirectory,
                    &mut workspace,
                ) =>
                {
                    Agreement::NotReproducible
                }
                (None, _) => Agreement::New,
                _ => Agreement::Differs,
            };
            results.push(Regraded {
                round: round.number,
                grader: spec.name.clone(),
                agreement,
                was,
                now,
            });
        }
    }
    Ok(results)
}

fn may_read_derived_files(
    wasi: &WasiSpec,
    round: &Round,
    here: &Path,
    workspace: &mut Workspace,
) -> bool {
    match (&wasi.guest, wasi.options["file"].as_str().or(wasi.options["report"].as_str())) {
        (Guest::Builtin(_), Some(file)) => {
            let path = crate::dirs::normalize(&here.join(file));
            let is_saved = round.reports.0.contains_key(&RelPath::new(&path))
                || (wasi.options["report"].is_string() && !round.reports.is_empty());
            workspace.is_derived(&path) && !is_saved
        }
        (Guest::Builtin(_), None) => false,
        _ => round.had_derived_files && wasi.sandbox.files != Files::None,
    }
}

fn submission(
    plan: &Plan,
    round: &Round,
    workspace: &Workspace,
    blobs: &Blobs,
) -> Result<Submission> {
    let load = |stream: &StreamRecord| -> Result<Captured> {
        let part = |digest: Option<_>| digest.map_or(Ok(Vec::new()), |digest| blobs.get(digest));
        Ok(Captured { head: part(stream.head)?, tail: part(stream.tail)?, size: stream.size })
    };
    let command = match &round.command {
        Some(command) => Some(Arc::new(CommandRun {
            exit_code: command.exit_code,
            abnormal: command.abnormal.clone(),
            stdout: Arc::new(load(&command.stdout)?),
            stderr: load(&command.stderr)?,
            ..CommandRun::default()
        })),
        None => None,
    };
    Ok(plan.submission(round, command, workspace, blobs))
}
