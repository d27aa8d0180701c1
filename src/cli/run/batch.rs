//! Runs a job for each task of a batch.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::cli::Shared;
use crate::cli::batch::{self, Batch, BatchArgs, Case, Done, Progress};
use crate::digest::Digest;
use crate::job::{self, Audience};
use crate::record::{Cause, Event, EventKind, JobResult, Level, Outcome, Status};
use crate::spec::{GraderSpec, JobSpec};

pub fn run(spec: JobSpec, args: BatchArgs, repeat: Option<u32>, shared: &Shared) -> Result<u8> {
    let jobs = job::Batch::load(spec, &shared.context)?;
    let (progress, no_content) = (Arc::new(Progress::new(shared.no_content)), shared.no_content);
    let listener = progress.clone();
    let audience = Audience {
        on_event: Arc::new(move |event: &Event| match &event.kind {
            EventKind::Finding(finding)
                if finding.level == Level::Warning && !finding.code.is_ending() =>
            {
                listener.warn(finding.clone())
            }
            _ => {}
        }),
        confirm: None,
        cancellation: shared.context.cancellation.clone(),
    };
    let setup = setup(jobs.spec.clone());
    let batch = Batch {
        threads: args.threads(jobs.spec.agent.converses()),
        args,
        keys: &["id", "task", "data"],
        data: jobs.spec.data.clone(),
        setup: Box::new(move |_| setup),
        repeat,
        with_report: false,
        progress,
        work: Box::new(move |case: &Case, data| {
            let task = case.text("task")?.filter(|task| !task.trim().is_empty());
            let task = task.context("it has no `task`; add one, or use --map task=COLUMN")?;
            let mut result = jobs.run(task, data, audience.clone())?;
            if no_content {
                result.hide_content();
            }
            Ok(done(result, &jobs.spec.checks.graders))
        }),
    };
    Ok(batch::exit_code(batch.run(shared)?.0))
}

/// A row stands for this agent under these checks.
fn setup(mut spec: JobSpec) -> Digest {
    let files: Vec<_> = spec.agent.pinned_files().iter().map(|file| file.digest).collect();
    let harness = Some(&spec.agent.kind).filter(|_| !spec.agent.converses());
    let folder = Some(&spec.subdirectory).filter(|_| !spec.empty_directory);
    let model = spec.agent.model().map(|model| model.id());
    let agent = (&spec.agent.name, files, model, harness, folder);
    let graders: Vec<_> = spec.checks.graders.iter().map(GraderSpec::digest).collect();
    Digest::of_json(&(agent, graders, &spec.checks.rubric, spec.limits.max_rounds, spec.candidates))
}

fn done(JobResult { summary, verdicts, answer, .. }: JobResult, graders: &[GraderSpec]) -> Done {
    let result = match summary.status {
        Status::Passed => Outcome::Pass,
        // A job that the budget cut short says nothing of the agent, and `--resume` runs it again.
        Status::NotMet | Status::Stuck if summary.cause != Some(Cause::Budget) => Outcome::Fail,
        _ => Outcome::Error,
    };
    let last_round = verdicts.last().map(|verdict| verdict.round);
    let graded = graders.iter().map(|grader| {
        let mut last = verdicts.iter().filter(|verdict| Some(verdict.round) == last_round);
        (grader.weight, last.find(|verdict| verdict.grader == grader.name))
    });
    let is_error = result == Outcome::Error;
    Done {
        result,
        score: batch::score(graded).filter(|_| !is_error),
        verdicts,
        error: summary.error.or(summary.reason).filter(|_| is_error),
        usage: summary.usage,
        job: Some(batch::Job {
            job: summary.job,
            status: summary.status,
            rounds: summary.rounds,
            answer,
        }),
    }
}
