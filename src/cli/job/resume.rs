//! `outcome-loop job resume`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;

use super::JobId;
use crate::cli::Shared;
use crate::cli::reporting::Reporting;
use crate::clock::TimeLimit;
use crate::job::{self, Amendment, FromRound};
use crate::spec::{OnQuota, Settings};

#[derive(clap::Args)]
#[command(after_help = "\
The history and spend stay. Limits count from the job's start.

Examples:
  outcome-loop job resume last
  outcome-loop job resume last --max-rounds 10 --budget 5
  outcome-loop job resume last --from-round best --hint \"Leave the parser alone\"")]
pub struct Args {
    #[command(flatten)]
    job: JobId,
    /// Add this to the agent's prompts
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    hint: Option<String>,
    /// Go on from the files of this round, or of the `best`
    #[arg(long, value_name = "N")]
    from_round: Option<FromRound>,
    /// Let the agent edit matching files, and take in its refused edits to them
    #[arg(long, value_name = "GLOB")]
    unprotect: Vec<String>,
    /// Let WASI graders run commands that start with these words
    #[arg(long, value_name = "'PROGRAM [ARGS]'")]
    allow_exec: Vec<String>,
    /// Let python, js and wasm graders ask this model
    #[arg(long, value_name = "MODEL")]
    allow_model: Vec<String>,
    /// A path outside the project that children may write
    #[arg(long, value_name = "PATH")]
    writable: Vec<PathBuf>,
    /// Run this before the command in each round
    #[arg(long, value_name = "CMD")]
    setup: Option<String>,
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
    let config = shared.config.as_ref().map(|file| shared.path(file)).transpose()?;
    let flags = Settings {
        max_rounds: args.max_rounds,
        timeout: args.timeout,
        step_timeout: args.step_timeout,
        grader_timeout: args.grader_timeout,
        remote_timeout: args.remote_timeout,
        budget: args.budget,
        on_quota: args.on_quota,
        push: args.push,
        agent: args.agent,
        model: args.model,
        unprotect: args.unprotect,
        allow_exec: args.allow_exec,
        allow_model: args.allow_model,
        writable: args.writable.iter().map(|path| shared.path(path)).collect::<Result<_>>()?,
        setup: args.setup,
        ..Settings::default()
    };
    let amendment = Amendment { flags, config, hint: args.hint, from_round: args.from_round };
    args.reporting.run_and_report(shared, |store, audience| {
        job::resume(&store.find(&args.job.id)?, amendment, store, audience)
    })
}
