//! `grade`: a folder, an answer or a batch of answers, graded once.

mod args;
mod batch;
mod case_graders;
mod single;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

pub use self::args::Args;
use self::case_graders::CaseGraders;
use super::Shared;
use super::batch::{Progress, exit_code};
use super::outputs::Destination;
use crate::grader::{Submission, wasm};
use crate::grading::{Check, Grading};
use crate::job_end::JobEnd;
use crate::record::{Usage, Verdict};
use crate::report::junit;
use crate::spec::{Checks, GraderKind, GraderSpec, Layers, Trust};
use crate::text;

/// The loaded graders, and what they are told unless a case says otherwise.
struct GradeCommand {
    grading: Grading,
    directory: PathBuf,
    defaults: Submission,
    progress: Arc<Progress>,
    no_content: bool,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let layers = shared.layers(args.settings(), Trust::UserOnly)?;
    let report = args.junit.as_ref().map(|path| shared.path(path)).transpose()?;
    let project = layers.project.clone();
    let report = report.as_ref().map(|path| Destination { path, project: &project });
    if let Some(report) = &report {
        // A run that never ends must not leave an earlier pass behind.
        report.check().and_then(|()| report.clear()).map_err(JobEnd::blame_input)?;
    }
    let checks = select(&args, &layers).map_err(JobEnd::blame_input)?;
    let calls_a_model = checks.graders.iter().any(|grader| grader.models().next().is_some());
    let threads = args.cases.threads(calls_a_model || args.case_graders);
    if args.cases.batch.is_some() {
        wasm::expect_batch(threads, args.max_memory.map(|size| size.0));
    }
    let mut grader =
        GradeCommand::load(&args, &checks, &layers, shared).map_err(JobEnd::blame_input)?;
    let (result, cases) = if args.cases.batch.is_some() {
        if threads > args.cases.threads(false) {
            grader.grading.share_cores(args.cases.threads(false));
        }
        let case_graders = args.case_graders.then(|| CaseGraders::new(layers));
        batch::of(grader, case_graders, threads, &args)?.run(shared)?
    } else {
        single::run(&grader, args.answer.as_deref(), shared)?
    };
    if let Some(report) = report {
        report.write(junit::render_cases(&cases)?.as_bytes())?;
    }
    Ok(exit_code(result))
}

fn select(args: &Args, layers: &Layers) -> Result<Checks> {
    let (options, plugin) = (args.options.as_ref(), args.plugin.as_deref());
    let find = if args.case_graders { Checks::for_cases_to_add_to } else { Checks::for_grading };
    let checks = find(layers, options, plugin, args.trust_plugin)?;
    let graders = || checks.graders.iter();
    ensure!(
        !graders().any(|grader| matches!(grader.kind, GraderKind::ExitCode)),
        "`exit_code`{} needs a command, and `grade` runs none; use `--grader command:CMD`, or another --grader",
        if args.grader.is_empty() { ", which the configuration names," } else { "" }
    );
    ensure!(
        options.is_none() || graders().any(|grader| grader.options().is_some()),
        "only WASI graders and commands take --options, and none is selected"
    );
    Ok(checks)
}

impl GradeCommand {
    fn load(args: &Args, checks: &Checks, layers: &Layers, shared: &Shared) -> Result<Self> {
        if !checks.graders.iter().any(GraderSpec::runs_natively) {
            wasm::map_instead_of_reading();
        }
        let progress = Arc::new(Progress::new(shared.no_content));
        let listener = progress.clone();
        let grading =
            Grading::load(layers, checks, &shared.context, move |event| listener.hear(event))?;
        let defaults = Submission {
            task: args.task.as_deref().unwrap_or_default().into(),
            data: args.data.as_ref().map(|data| data.to_string().into()),
            ..grading.submission(&layers.directory)
        };
        Ok(Self {
            grading,
            directory: layers.directory.clone(),
            defaults,
            progress,
            no_content: shared.no_content,
        })
    }

    fn grade(&self, checks: &[&Check], submission: &Submission) -> Result<(Vec<Verdict>, Usage)> {
        let (mut verdicts, usage) = self.grading.grade(checks, submission)?;
        if self.no_content {
            verdicts.iter_mut().for_each(Verdict::hide_content);
        }
        Ok((verdicts, usage))
    }
}

/// An answer that was forgotten would pass `not_contains` or `max_words`.
fn allow_no_answer(checks: &[&Check], remedy: &str) -> Result<()> {
    match checks.iter().find(|check| check.spec.reads_only_the_answer()) {
        Some(check) => bail!(
            "the grader `{}` checks an answer, and there is none; {remedy}",
            text::one_line(&check.spec.name, 80)
        ),
        None => Ok(()),
    }
}
