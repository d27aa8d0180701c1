//! Graders: one trait, and a file for each kind.

mod codex;
mod command;
mod judge;
mod reviewer;
mod submission;
pub mod wasm;

use std::time::Instant;

use anyhow::{Context, Result};

pub use submission::{CommandRun, MAX_ANSWER, Start, Submission};

use crate::clock::{self, TimeLimit};
use crate::halt::Halt;
use crate::overseer::Overseer;
use crate::process::secrets;
use crate::record::{Status, Step, StepKind, Verdict};
use crate::spec::{GraderKind, GraderSpec};

pub trait Grader: Send + Sync {
    /// Waits for what loading left running in the background.
    fn prepare(&self, _: &dyn Overseer) -> Result<()> {
        Ok(())
    }

    /// An error means that the work could not be judged. Poor work gets a verdict.
    fn grade(&self, submission: &Submission, overseer: &dyn Overseer) -> Result<Verdict>;
}

/// A loaded grader under its name.
pub struct Check {
    pub spec: GraderSpec,
    grader: Box<dyn Grader>,
}

impl Check {
    /// `step_timeout` is the limit for a grader that starts a program and has none of its own.
    pub fn load(spec: &GraderSpec, step_timeout: TimeLimit) -> Result<Self> {
        let timeout = spec.timeout.unwrap_or(step_timeout);
        let grader: Result<Box<dyn Grader>> = match &spec.kind {
            GraderKind::ExitCode => Ok(Box::new(command::ExitCode)),
            GraderKind::Command(script) => {
                Ok(Box::new(command::Command { script: script.clone(), timeout }))
            }
            GraderKind::Wasi(wasi) => {
                wasm::WasiGrader::load(spec, wasi).map(|grader| Box::new(grader) as _)
            }
            GraderKind::Judge { model, read_files } => {
                judge::load(model, *read_files, spec.timeout)
            }
            GraderKind::Codex(agent) => codex::load(agent, timeout),
            GraderKind::Reviewer(agent) => reviewer::load(agent, timeout),
        };
        let grader = grader
            .with_context(|| format!("grader `{}`", crate::text::one_line(&spec.name, 80)))?;
        Ok(Self { spec: spec.clone(), grader })
    }

    /// Loads `specs` in the order in which they run: those that use a model come last.
    pub fn load_all(specs: &[GraderSpec], step_timeout: TimeLimit) -> Result<Vec<Self>> {
        let mut checks: Vec<_> =
            specs.iter().map(|spec| Self::load(spec, step_timeout)).collect::<Result<_>>()?;
        checks.sort_by_key(|check| check.spec.uses_model());
        Ok(checks)
    }

    /// Whether it should run, given the verdicts so far. A model is asked only about work that
    /// has passed everything before it.
    pub fn is_due(&self, earlier: &[Verdict]) -> bool {
        !self.spec.uses_model()
            || earlier.iter().all(|verdict| verdict.result == crate::record::Outcome::Pass)
    }

    pub fn prepare(&self, overseer: &dyn Overseer) -> Result<()> {
        self.grader.prepare(overseer)
    }

    /// The verdict and its line in the trace. Fails only if the job must pause or end.
    pub fn run(&self, submission: &Submission, overseer: &dyn Overseer) -> Result<(Verdict, Step)> {
        let prepared = self.prepare(overseer);
        let start = Instant::now();
        let mut verdict = match prepared.and_then(|()| self.grader.grade(submission, overseer)) {
            Ok(verdict) => verdict,
            Err(error)
                if matches!(Halt::from_error(&error).status, Status::Error | Status::Invalid) =>
            {
                Verdict::error(&error)
            }
            Err(error) => return Err(error),
        };
        verdict.reasons.iter_mut().for_each(|reason| *reason = secrets::masked(reason));
        let verdict = verdict.signed(&self.spec.name, overseer.round());
        let step = Step {
            duration_ms: clock::elapsed_ms(start),
            model: self.spec.model().map(|model| model.id()),
            score: verdict.score,
            reasons: verdict.reasons.clone(),
            ..Step::new(StepKind::Grader, &self.spec.name, verdict.result.to_string())
        };
        Ok((verdict, step))
    }
}
