//! `outcome-loop job resume`.

use std::num::NonZeroU32;

use anyhow::{Result, ensure};

use super::JobId;
use crate::cli::Shared;
use crate::cli::attend::Reporting;
use crate::clock::TimeLimit;
use crate::job;
use crate::process::Isolation;
use crate::spec::{AgentKind, AgentSpec, JobSpec, OnQuota, Settings, Trust};

#[derive(clap::Args)]
#[command(after_help = "\
The pin, history and spend stay. Limits count from the job's start.

Examples:
  outcome-loop job resume last
  outcome-loop job resume last --max-rounds 10 --budget 5")]
pub struct Args {
    #[command(flatten)]
    job: JobId,
    /// The most rounds to grade
    #[arg(long, value_name = "N")]
    max_rounds: Option<NonZeroU32>,
    /// The time for the whole job
    #[arg(long, value_name = "D")]
    timeout: Option<TimeLimit>,
    /// The time for each run of the agent, the command or a native grader
    #[arg(long, value_name = "D")]
    step_timeout: Option<TimeLimit>,
    /// The time for each grader
    #[arg(long, value_name = "D")]
    grader_timeout: Option<TimeLimit>,
    /// The time to follow a remote workflow run
    #[arg(long, value_name = "D")]
    remote_timeout: Option<TimeLimit>,
    /// The most to spend
    #[arg(long, value_name = "USD")]
    budget: Option<f64>,
    /// What to do when a quota refuses a call
    #[arg(long, value_name = "WHAT")]
    on_quota: Option<OnQuota>,
    /// For `gh workflow run`: push each fix to the branch outcome-loop/JOB
    #[arg(long)]
    push: bool,
    /// Hand a command job to another agent
    #[arg(long, value_name = "A")]
    agent: Option<String>,
    /// That agent's model
    #[arg(long, requires = "agent")]
    model: Option<String>,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    args.reporting.prepare(shared)?;
    args.reporting.attend(shared, |store, audience| {
        job::resume(&store.find(&args.job.id)?, |spec| args.amend(spec, shared), store, audience)
    })
}

impl Args {
    fn amend(&self, spec: &mut JobSpec, shared: &Shared) -> Result<()> {
        let limits = &mut spec.limits;
        limits.max_rounds = self.max_rounds.map(NonZeroU32::get).or(limits.max_rounds);
        limits.timeout = self.timeout.unwrap_or(limits.timeout);
        limits.step_timeout = self.step_timeout.unwrap_or(limits.step_timeout);
        limits.remote_timeout = self.remote_timeout.unwrap_or(limits.remote_timeout);
        limits.budget = self.budget.or(limits.budget);
        limits.check()?;
        for grader in &mut spec.checks.graders {
            grader.timeout = self.grader_timeout.or(grader.timeout);
        }
        spec.quota.on_refusal = self.on_quota.or(spec.quota.on_refusal);
        spec.push |= self.push;
        if self.agent.is_some() {
            ensure!(
                spec.command.is_some(),
                "an answer job keeps the agent of its file; drop --agent"
            );
            let flags = Settings {
                agent: self.agent.clone(),
                model: self.model.clone(),
                ..Settings::default()
            };
            let in_project = Shared {
                directory: Some(spec.project.join(&spec.subdirectory)),
                config: shared.config.as_ref().map(|file| shared.path(file)).transpose()?,
                ..shared.clone()
            };
            spec.agent = AgentSpec::of_job(&in_project.layers(flags, Trust::Project)?)?;
            let is_caller = matches!(spec.agent.kind, AgentKind::Caller);
            ensure!(
                !is_caller || spec.isolation == Isolation::InPlace,
                "only an in-place job can go to `--agent caller`; start a new job"
            );
        }
        Ok(())
    }
}
