//! `grade`: a folder, an answer or a batch of answers, graded once.

mod args;
mod batch;
mod cases;
mod progress;
mod single;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

pub use self::args::Args;
use self::progress::Progress;
use super::Shared;
use super::outputs::Destination;
use crate::grader::{Submission, wasm};
use crate::grading::Grading;
use crate::job_end::JobEnd;
use crate::record::{Outcome, Status, Verdict};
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
    let report = report.as_ref().map(|path| Destination { path, project: &layers.project });
    if let Some(report) = &report {
        // A run that never ends must not leave an earlier pass behind.
        report.check().and_then(|()| report.clear()).map_err(JobEnd::blame_input)?;
    }
    let grader = GradeCommand::load(&args, &layers, shared).map_err(JobEnd::blame_input)?;
    let (result, cases) = match &args.batch {
        Some(file) => batch::run(grader, Input::named(file, shared)?, &args)?,
        None => single::run(&grader, args.answer.as_deref(), shared)?,
    };
    if let Some(report) = report {
        report.write(junit::render_cases(&cases)?.as_bytes())?;
    }
    let status = match result {
        Outcome::Pass => Status::Passed,
        Outcome::Fail => Status::NotMet,
        Outcome::Error => Status::Error,
    };
    Ok(status.exit_code())
}

impl GradeCommand {
    fn load(args: &Args, layers: &Layers, shared: &Shared) -> Result<Self> {
        let (options, plugin) = (args.options.as_ref(), args.plugin.as_deref());
        let checks = Checks::for_grading(layers, options, plugin, args.trust_plugin)?;
        let graders = || checks.graders.iter();
        ensure!(
            !graders().any(|grader| matches!(grader.kind, GraderKind::ExitCode)),
            "`exit_code` needs a command, and `grade` runs none; use `--grader command:CMD`"
        );
        ensure!(
            options.is_none() || graders().any(|grader| grader.options().is_some()),
            "only WASI graders and commands take --options, and none is selected"
        );
        if !graders().any(GraderSpec::runs_natively) {
            wasm::map_instead_of_reading();
        }
        if args.batch.is_some() {
            wasm::expect_batch(batch::threads(args), args.max_memory.map(|size| size.0));
        }
        let progress = Arc::new(Progress::new(shared.no_content));
        let listener = progress.clone();
        let grading =
            Grading::load(layers, &checks, &shared.context, move |event| listener.hear(event))?;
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

    /// An answer that was forgotten would pass `not_contains` or `max_words`.
    fn allow_no_answer(&self, remedy: &str) -> Result<()> {
        match self.grading.checks.iter().find(|check| check.spec.reads_only_the_answer()) {
            Some(check) => bail!(
                "the grader `{}` checks an answer, and there is none; {remedy}",
                text::one_line(&check.spec.name, 80)
            ),
            None => Ok(()),
        }
    }

    fn grade(&self, submission: &Submission) -> Result<Vec<Verdict>> {
        let mut verdicts = self.grading.grade(submission)?;
        if self.no_content {
            verdicts.iter_mut().for_each(Verdict::hide_content);
        }
        Ok(verdicts)
    }
}

/// A file or, for `-`, standard input. It may be a pipe, so reading it may block.
struct Input {
    name: String,
    path: Option<PathBuf>,
}

impl Input {
    fn named(typed: &Path, shared: &Shared) -> Result<Self> {
        Ok(match typed == "-" {
            true => Self { name: "standard input".into(), path: None },
            false => Self { name: typed.display().to_string(), path: Some(shared.path(typed)?) },
        })
    }

    fn open(&self) -> Result<Box<dyn std::io::Read + Send>> {
        let Some(path) = &self.path else { return Ok(Box::new(std::io::stdin())) };
        ensure!(!path.is_dir(), "{} is a folder; name a file", self.name);
        let file = std::fs::File::open(path);
        Ok(Box::new(file.with_context(|| format!("cannot read {}", self.name))?))
    }

    /// None unless it is a regular file.
    fn size(&self) -> Option<u64> {
        let metadata = self.path.as_ref()?.metadata().ok()?;
        metadata.is_file().then_some(metadata.len())
    }
}
