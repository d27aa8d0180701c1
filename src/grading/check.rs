//! A loaded grader under its name. Every verdict is finished here.

use std::time::Instant;

use anyhow::{Context, Result, anyhow};

use crate::clock::{self, TimeLimit};
use crate::context::RunContext;
use crate::grader::wasm::packages;
use crate::grader::{self, Call, Loaded, Submission};
use crate::job_end::JobEnd;
use crate::process::secrets;
use crate::record::{Outcome, Status, Step, StepKind, Verdict};
use crate::spec::GraderSpec;
use crate::text;

pub struct Check {
    pub spec: GraderSpec,
    grader: Loaded,
}

/// All that one grading gave, with keys masked.
pub struct Graded {
    pub verdict: Verdict,
    /// What a WASI guest wrote to stdout and stderr.
    pub output: String,
    /// Where a WASI guest trapped.
    pub backtrace: Option<String>,
    duration_ms: u64,
}

impl Check {
    /// `step_timeout` is the limit for a grader that starts a program and has none of its own.
    pub fn load(spec: &GraderSpec, step_timeout: TimeLimit, context: &RunContext) -> Result<Self> {
        let mut spec = spec.clone();
        let grader = packages::pin(&mut spec, context)
            .and_then(|()| grader::load(&spec, step_timeout, context))
            .with_context(|| label(&spec))?;
        Ok(Self { spec, grader })
    }

    /// Loads `specs` in the order in which they run: those that use a model come last.
    pub fn load_all(
        specs: &[GraderSpec],
        step_timeout: TimeLimit,
        context: &RunContext,
    ) -> Result<Vec<Self>> {
        let load = |spec| Self::load(spec, step_timeout, context);
        let mut checks: Vec<_> = specs.iter().map(load).collect::<Result<_>>()?;
        checks.sort_by_key(|check| check.spec.uses_model());
        Ok(checks)
    }

    /// Whether it should run, given the verdicts so far. A model is asked only about work that
    /// has passed everything before it.
    pub fn is_due(&self, earlier: &[Verdict]) -> bool {
        !self.spec.uses_model() || earlier.iter().all(|verdict| verdict.result == Outcome::Pass)
    }

    /// Waits for the compiler, so that a grader that does not compile is an error and no verdict.
    pub fn require_ready(&self, context: &RunContext) -> Result<()> {
        self.grader.prepare(context).with_context(|| label(&self.spec))
    }

    pub fn require_able(&self, rubric: &str, data: Option<&str>) -> Result<()> {
        self.grader.require_able(rubric, data).with_context(|| label(&self.spec))
    }

    /// Fails only if the job must pause or end. Any other trouble gives an `error` verdict.
    pub fn run(&self, submission: &Submission, context: &RunContext) -> Result<Graded> {
        let prepared = self.grader.prepare(context);
        let start = Instant::now();
        let call = match prepared {
            Ok(()) => self.grader.call(submission, context),
            Err(error) => Call::of(Err(error)),
        };
        let ends_job =
            |error| !matches!(JobEnd::from_error(error).status, Status::Error | Status::Invalid);
        if call.verdict.as_ref().is_err_and(ends_job) {
            return Err(call.verdict.expect_err("it was just seen to be an error"));
        }
        Ok(self.finish(call, start, context))
    }

    /// For a WASI grader that is ready, on the caller's runtime.
    pub async fn run_async(&self, submission: Result<Submission>, context: &RunContext) -> Graded {
        let start = Instant::now();
        let call = match submission {
            Ok(submission) => self.grader.call_async(&submission, context).await,
            Err(error) => Call::of(Err(error)),
        };
        self.finish(call, start, context)
    }

    fn finish(&self, call: Call, start: Instant, context: &RunContext) -> Graded {
        let verdict = call.verdict.and_then(|verdict| match verdict.score {
            Some(score) if !(0.0..=1.0).contains(&score) => {
                Err(anyhow!("its score is {score}, and a score must be a number from 0 to 1"))
            }
            _ => Ok(verdict),
        });
        let mut verdict = verdict.unwrap_or_else(|error| Verdict::error(&error));
        for text in verdict.texts() {
            *text = secrets::masked(text);
        }
        Graded {
            verdict: verdict.signed(&self.spec.name, context.observer.round()),
            output: secrets::masked(&call.output),
            backtrace: call.backtrace,
            duration_ms: clock::elapsed_ms(start),
        }
    }

    /// The line in the trace for what this check graded.
    pub fn step(&self, Graded { verdict, duration_ms, .. }: &Graded) -> Step {
        Step {
            duration_ms: *duration_ms,
            model: self.spec.model().map(|model| model.id()),
            score: verdict.score,
            reasons: verdict.reasons.clone(),
            ..Step::new(StepKind::Grader, &self.spec.name, verdict.result.to_string())
        }
    }
}

fn label(spec: &GraderSpec) -> String {
    format!("grader `{}`", text::one_line(&spec.name, 80))
}
