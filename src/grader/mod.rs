//! Graders: one trait, and a file for each kind. `grading` runs them and finishes their verdicts.

mod changes;
mod command;
mod data;
mod judge;
mod printed;
mod review;
mod reviewer;
mod submission;
pub mod wasm;

use anyhow::{Result, anyhow, bail};

pub use changes::kept_from_reviewer;
pub use submission::{CommandRun, MAX_ANSWER, Start, Submission};

use self::judge::asker::Asker;
use self::judge::blocks::Blocks;
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::record::Verdict;
use crate::runtime;
use crate::spec::{GraderKind, GraderSpec};

/// A grader that runs on the host.
pub trait Grade: Send + Sync {
    /// An error means that the work could not be judged. Poor work gets a verdict.
    fn grade(&self, submission: &Submission, context: &RunContext) -> Result<Verdict>;

    /// A grader has one if it shows the rubric to a model.
    fn asker(&self) -> Option<&Asker> {
        None
    }
}

pub enum Loaded {
    Host(Box<dyn Grade>),
    Guest(Box<wasm::WasiGrader>),
}

/// What one call of a grader gave.
pub struct Call {
    pub verdict: Result<Verdict>,
    /// What a guest wrote to stdout and stderr.
    pub output: String,
    /// Where a guest trapped.
    pub backtrace: Option<String>,
}

impl Call {
    pub fn of(verdict: Result<Verdict>) -> Self {
        Self { verdict, output: String::new(), backtrace: None }
    }
}

pub fn load(spec: &GraderSpec, step_timeout: TimeLimit, context: &RunContext) -> Result<Loaded> {
    let timeout = spec.timeout.unwrap_or(step_timeout);
    Ok(Loaded::Host(match &spec.kind {
        GraderKind::Wasi(wasi) => {
            return Ok(Loaded::Guest(wasm::WasiGrader::load(spec, wasi, context)?.into()));
        }
        GraderKind::ExitCode => Box::new(command::ExitCode),
        GraderKind::Command(script) => {
            let options = spec.options().map_or("{}".into(), ToString::to_string);
            Box::new(command::Command { script: script.clone(), options, timeout })
        }
        GraderKind::Judge { model, read_files } => judge::load(model, *read_files, spec.timeout)?,
        GraderKind::Codex(agent) => review::load_codex(agent, timeout, context)?,
        GraderKind::Review(agent) => review::load(agent, timeout, context)?,
        GraderKind::Reviewer(agent) => reviewer::load(agent, timeout, context)?,
    }))
}

impl Loaded {
    /// Waits for what loading left running in the background.
    pub fn prepare(&self, context: &RunContext) -> Result<()> {
        match self {
            Self::Host(_) => Ok(()),
            Self::Guest(guest) => guest.prepare(context),
        }
    }

    /// Fails if no answer to this case could get a verdict, so that none is paid for.
    pub fn require_able(&self, rubric: &str, data: Option<&str>) -> Result<()> {
        let Self::Host(grader) = self else { return Ok(()) };
        let Some(asker) = grader.asker() else { return Ok(()) };
        if let Some(why) = asker.given_up() {
            bail!("{why}");
        }
        Blocks::of_rubric(rubric, data).map(drop)
    }

    pub fn call(&self, submission: &Submission, context: &RunContext) -> Call {
        match self {
            Self::Host(grader) => Call::of(grader.grade(submission, context)),
            Self::Guest(guest) => {
                runtime::block_on(context, async { Ok(guest.call(submission, context).await) })
                    .unwrap_or_else(|error| Call::of(Err(error)))
            }
        }
    }

    pub async fn call_async(&self, submission: &Submission, context: &RunContext) -> Call {
        match self {
            Self::Host(_) => Call::of(Err(anyhow!("only a WASI grader can run without blocking"))),
            Self::Guest(guest) => guest.call(submission, context).await,
        }
    }
}
