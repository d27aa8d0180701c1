//! The flags of `grade`. Of a job's flags it has only those that mean something without a loop.

use std::path::PathBuf;

use serde_json::Value;

use crate::cli::batch::BatchArgs;
use crate::cli::json;
use crate::clock::TimeLimit;
use crate::isolation::IsolationChoice;
use crate::spec::Settings;

const EXAMPLES: &str = r#"Examples:
  outcome-loop grade --grader 'text:{max_words: 50}' --answer answer.txt
  outcome-loop grade --grader verify:check.sh --grader 'changes:{allowed: docs}'
  my-model | outcome-loop grade --answer - --grader wasm:style.wasm --options '{"strict": true}'
  outcome-loop grade --batch cases.jsonl --grader 'text:{equals: {from_data: expected}}'
  outcome-loop grade --batch answers.csv --map answer=response --grader python:exact.py
  outcome-loop grade --batch cases.jsonl --shard 2/4 --plugin agents/writer.yaml

Graders see the current folder as /work. Exit codes: 0 pass, 1 fail, 2 bad usage, 4 error."#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A check that must pass; repeat for more. One of python:FILE, js:FILE, js:EXPRESSION,
    /// wasm:FILE, verify:FILE, text:{…}, json:{…}, code:{…}, junit:{…}, changes:{…}, command:CMD,
    /// shortcuts, judge:MODEL, review[:AGENT], codex, reviewer:FILE, or a name from the
    /// configuration
    #[arg(long, value_name = "G", help_heading = "Checks")]
    pub(super) grader: Vec<String>,
    /// Use the checks in this agent file's `outcome`
    #[arg(long, value_name = "AGENT.yaml", help_heading = "Checks")]
    pub(super) plugin: Option<PathBuf>,
    /// Let a plugin's checks run outside the sandbox
    #[arg(long, help_heading = "Checks")]
    pub(super) trust_plugin: bool,
    /// More options for every WASI grader and command
    #[arg(long, value_name = "JSON", value_parser = json, help_heading = "Checks")]
    pub(super) options: Option<Value>,
    /// What a judge or reviewer holds the work to, unless a case brings its own
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Checks")]
    rubric: Option<String>,
    /// A file that holds the rubric
    #[arg(long, value_name = "FILE", conflicts_with = "rubric", help_heading = "Checks")]
    rubric_file: Option<PathBuf>,
    /// The time for each grader on each case [default: 30s for a WASI grader]
    #[arg(long, value_name = "D", help_heading = "Checks")]
    grader_timeout: Option<TimeLimit>,
    /// Call no more models once this much is spent
    #[arg(long, value_name = "USD", help_heading = "Checks")]
    budget: Option<f64>,

    /// The answer to grade; - reads standard input
    #[arg(long, value_name = "FILE", conflicts_with = "batch", help_heading = "The work")]
    pub(super) answer: Option<PathBuf>,
    /// What was asked; in a batch, for the lines without a task
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "The work")]
    pub(super) task: Option<String>,
    /// Values such as the expected answer; in a batch, for the lines without data
    #[arg(long, value_name = "JSON", value_parser = json, help_heading = "The work")]
    pub(super) data: Option<Value>,

    #[command(flatten)]
    pub(super) cases: BatchArgs,
    /// Let a case bring `graders` and a `rubric` of its own: sandboxed kinds and judges only
    #[arg(long, requires = "batch", help_heading = "Batches")]
    pub(super) case_graders: bool,
    /// The memory of all sandboxed graders together; past it they take turns [default: 4GiB]
    #[arg(long, value_name = "SIZE", requires = "batch", help_heading = "Batches")]
    pub(super) max_memory: Option<bytesize::ByteSize>,

    /// Let WASI graders run commands that start with these words, in a copy of the folder
    #[arg(long, value_name = "'PROGRAM [ARGS]'", help_heading = "Grants")]
    allow_exec: Vec<String>,
    /// Let python, js and wasm graders ask this model
    #[arg(long, value_name = "MODEL", help_heading = "Grants")]
    allow_model: Vec<String>,
    /// How granted commands and reviewers are kept apart from the folder [default: auto]
    #[arg(long, value_name = "L", help_heading = "Grants")]
    isolation: Option<IsolationChoice>,
    /// A path outside the folder that they may write
    #[arg(long, value_name = "PATH", help_heading = "Grants")]
    writable: Vec<PathBuf>,

    /// Write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Files for CI")]
    pub(super) junit: Option<PathBuf>,
}

impl Args {
    pub(super) fn settings(&self) -> Settings {
        Settings {
            grader: self.grader.iter().map(|text| text.as_str().into()).collect(),
            rubric: self.rubric.clone(),
            rubric_file: self.rubric_file.clone(),
            grader_timeout: self.grader_timeout,
            budget: self.budget,
            allow_exec: self.allow_exec.clone(),
            allow_model: self.allow_model.clone(),
            isolation: self.isolation,
            writable: self.writable.clone(),
            ..Settings::default()
        }
    }
}
