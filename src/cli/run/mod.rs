//! `outcome-loop run`.

mod batch;

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Shared;
use super::batch::BatchArgs;
use super::reporting::Reporting;
use crate::job_end::JobEnd;
use crate::report::console;
use crate::spec::{JobSpec, Settings, Trust};
use crate::{job, text};

#[derive(clap::Args)]
#[command(mut_args(hide_if_for_commands))]
#[command(mut_arg("batch", |flag| flag.conflicts_with_all(["stream", "junit", "markdown", "patch"])))]
#[command(after_help = "\
The answer goes to stdout, and only if it passed.

Examples:
  outcome-loop run agents/writer.yaml \"Write the release notes\" > NOTES.md
  git log --oneline | outcome-loop run agents/writer.yaml - --candidates 3 --budget 0.50
  outcome-loop run agents/writer.yaml --batch tasks.jsonl --repeat 3 --resume rows.jsonl")]
pub struct Args {
    /// The agent file, with its `outcome` checks
    #[arg(value_name = "AGENT.yaml")]
    file: PathBuf,
    /// What the agent should do, or - to read it from stdin
    #[arg(value_name = "TASK", required_unless_present = "batch", conflicts_with = "batch")]
    request: Option<String>,
    /// Values for the graders, such as the expected answer; in a batch, for the lines without data
    #[arg(long, value_name = "JSON", value_parser = super::json)]
    data: Option<serde_json::Value>,
    /// Work on a copy of this folder [default: the project for a harness agent, else an empty one]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Let the plugin's own programs run, with your rights
    #[arg(long)]
    trust_plugin: bool,
    #[command(flatten)]
    cases: BatchArgs,
    /// Run each task this many times
    #[arg(long, value_name = "K", requires = "batch", help_heading = "Batches")]
    repeat: Option<NonZeroU32>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    reporting: Reporting,
}

fn hide_if_for_commands(flag: clap::Arg) -> clap::Arg {
    let hidden = [
        "agent",
        "task",
        "implement",
        "allow_new_tests",
        "fix",
        "no_new_failures",
        "reruns",
        "rollback",
        "then",
        "branch",
    ];
    if hidden.contains(&flag.get_id().as_str()) { flag.hide(true) } else { flag }
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let Args { file, request, data, dir, trust_plugin, cases, repeat, settings, reporting } = args;
    reporting.prepare(shared)?;
    let layers = shared.layers(settings, Trust::UserOnly)?;
    let spec = request
        .map(|typed| read_task(typed, shared))
        .transpose()
        .and_then(|task| JobSpec::answer_job(&layers, &file, task, dir.as_deref(), trust_plugin));
    let mut spec = spec.map_err(JobEnd::blame_input)?;
    spec.data = data.map(|data| data.to_string());
    warn_of_told_answers(&spec);
    if cases.batch.is_some() {
        return batch::run(spec, cases, repeat.map(NonZeroU32::get), shared);
    }
    reporting.run_and_report(shared, |store, audience| job::start(spec, store, audience))
}

/// A built-in check says what it expected, and the agent reads that.
fn warn_of_told_answers(spec: &JobSpec) {
    let mut options = spec.checks.graders.iter().filter_map(|grader| grader.options());
    if spec.limits.max_rounds != Some(1)
        && options.any(|it| it.to_string().contains("\"from_data\":"))
    {
        console::warning(
            "a failed check tells the agent the value that it expected, so later rounds can copy it; \
             go by the first round, or pass --max-rounds 1",
        );
    }
}

fn read_task(typed: String, shared: &Shared) -> Result<String> {
    if typed != "-" {
        return Ok(typed);
    }
    let read = || text::read_limited(std::io::stdin(), text::MAX_DOCUMENT);
    let waited = async { tokio::task::spawn_blocking(read).await? };
    let bytes =
        crate::runtime::block_on(&shared.context, waited).context("cannot read the task")?;
    text::document(&bytes, "the task")
}
