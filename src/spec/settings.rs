//! What users can set. One struct is the job's flags, the keys of `outcome-loop.yaml` and that
//! file's JSON Schema, so the three can't drift apart.

use std::num::NonZeroU32;
use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::yaml::{TextOr, one_or_many};
use super::{Interpreter, Price};
use crate::clock::TimeLimit;
use crate::isolation::IsolationChoice;
use crate::workspace::GitState;

pub type GraderChoice = TextOr<GraderDefinition>;

/// The configuration of outcome-loop.
#[derive(Clone, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// The command to run in each round
    #[arg(skip)]
    pub command: Option<String>,

    /// A check that must pass; repeat for more [default: exit_code]. One of exit_code,
    /// command:CMD, python:FILE, js:FILE, wasm:FILE, verify:FILE, text:{…}, json:{…}, code:{…},
    /// junit:{…}, changes:{…}, shortcuts, judge:MODEL, review[:AGENT], codex, reviewer:FILE, or a
    /// name from the configuration
    #[arg(long, value_name = "G", help_heading = "Checks")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<GraderChoice>")]
    pub grader: Vec<GraderChoice>,
    /// What a judge or reviewer holds the work to
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        conflicts_with = "rubric_file",
        help_heading = "Checks"
    )]
    pub rubric: Option<String>,
    /// A file that holds the rubric
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    pub rubric_file: Option<PathBuf>,
    /// Only the tests with this in their name must pass, and those that passed at the start
    #[arg(long, value_name = "TEST", help_heading = "Checks")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub fix: Vec<String>,
    /// Tests that failed at the start may go on failing
    #[arg(long, help_heading = "Checks")]
    pub no_new_failures: bool,
    /// Repeat a failing run up to this many times before the agent is asked
    #[arg(long, value_name = "N", help_heading = "Checks")]
    pub reruns: Option<u32>,
    /// Let the agent add tests. They must pass, and the others must pass without them
    #[arg(long, help_heading = "Checks")]
    pub allow_new_tests: bool,
    /// Refuse the agent's edits to matching files, new ones included
    #[arg(long, value_name = "GLOB", help_heading = "Checks")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub protect: Vec<String>,
    /// Let the agent edit matching files that would be protected
    #[arg(long, value_name = "GLOB", help_heading = "Checks")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub unprotect: Vec<String>,
    /// Keep matching tests from the agent, and run them once the rest has passed
    #[arg(long, value_name = "GLOB", help_heading = "Checks")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub hold_out: Vec<String>,
    /// Run the command this many more times before a pass counts; 0 is off [default: its tests,
    /// lints and builds, once]
    #[arg(long, value_name = "N", help_heading = "Checks")]
    pub confirm: Option<u32>,
    /// Don't have the test runner report each test's result
    #[arg(long, help_heading = "Checks")]
    pub no_test_results: bool,
    /// Let WASI graders run commands that start with these words
    #[arg(long, value_name = "'PROGRAM [ARGS]'", help_heading = "Checks")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub allow_exec: Vec<String>,
    /// Let python, js and wasm graders ask this model
    #[arg(long, value_name = "MODEL", help_heading = "Checks")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub allow_model: Vec<String>,

    /// Who fixes failures: claude, codex, gemini, opencode, aider, command:CMD, caller, none, or
    /// a name from the configuration [default: the first that is installed]
    #[arg(long, value_name = "A", help_heading = "Agent")]
    pub agent: Option<String>,
    /// The agent's model
    #[arg(long, help_heading = "Agent")]
    pub model: Option<String>,
    /// One more argument for the agent's program; repeat for more
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, help_heading = "Agent")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub agent_arg: Vec<String>,
    /// What the agent should achieve, besides passing the checks
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Agent")]
    pub task: Option<String>,
    /// A task for the agent even if the checks pass at the start; implies --allow-new-tests
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Agent")]
    pub implement: Option<String>,
    /// Hand a stuck job to this agent, or AGENT:MODEL; repeat for more
    #[arg(long, value_name = "A", help_heading = "Agent")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub then: Vec<String>,
    /// Undo a round that made things worse
    #[arg(long, help_heading = "Agent")]
    pub rollback: bool,
    /// Run this many attempts side by side and keep the best
    #[arg(long, value_name = "N", help_heading = "Agent")]
    pub candidates: Option<NonZeroU32>,

    /// The most rounds to grade [default: no limit; for `run`, the agent file's]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub max_rounds: Option<NonZeroU32>,
    /// The time for the whole job, such as 30m, or none [default: 4h]
    #[arg(long, value_name = "D", help_heading = "Limits")]
    pub timeout: Option<TimeLimit>,
    /// The time for each run of the agent, the command or a native grader [default: 30m]
    #[arg(long, value_name = "D", help_heading = "Limits")]
    pub step_timeout: Option<TimeLimit>,
    /// The time for each grader [default: 30s for a WASI grader]
    #[arg(long, value_name = "D", help_heading = "Limits")]
    pub grader_timeout: Option<TimeLimit>,
    /// The time to follow a remote workflow run [default: 30m]
    #[arg(long, value_name = "D", help_heading = "Limits")]
    pub remote_timeout: Option<TimeLimit>,
    /// End the job between rounds once this much is spent
    #[arg(long, value_name = "USD", help_heading = "Limits")]
    pub budget: Option<f64>,
    /// What to do when a quota refuses a call [default: wait; fail if CI is set]
    #[arg(long, value_name = "WHAT", help_heading = "Limits")]
    pub on_quota: Option<OnQuota>,

    /// How the work is kept apart from your checkout [default: auto]
    #[arg(long, value_name = "L", help_heading = "Work directory")]
    pub isolation: Option<IsolationChoice>,
    /// Run this before the command in each round, to install dependencies
    #[arg(long, value_name = "CMD", help_heading = "Work directory")]
    pub setup: Option<String>,
    /// How git shows the changes to the checks [default: unstaged, with new files listed]
    #[arg(long, value_name = "STATE", help_heading = "Work directory")]
    pub git_state: Option<GitState>,
    /// Treat matching ignored files as source
    #[arg(long, value_name = "GLOB", help_heading = "Work directory")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub keep: Vec<String>,
    /// A path outside the project that children may write
    #[arg(long, value_name = "PATH", help_heading = "Work directory")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub writable: Vec<PathBuf>,
    /// Start each round from the first copy plus the changeset, without earlier build output
    #[arg(long, help_heading = "Work directory")]
    pub fresh: bool,
    /// Leave the checkout alone even on a pass; `job apply` delivers the changeset later
    #[arg(long, help_heading = "Work directory")]
    pub no_apply: bool,
    /// Deliver a pass as one commit on this new branch, and leave the checkout alone
    #[arg(long, value_name = "NAME", help_heading = "Work directory")]
    pub branch: Option<String>,
    /// For `gh workflow run`: push each fix to the branch outcome-loop/JOB
    #[arg(long, help_heading = "Work directory")]
    pub push: bool,

    /// Graders by name, for `grader` to select
    #[arg(skip)]
    pub graders: IndexMap<String, GraderChoice>,
    /// Agents by name, for `agent` to select
    #[arg(skip)]
    pub agents: IndexMap<String, TextOr<AgentDefinition>>,
    /// Aliases for PROVIDER/MODEL
    #[arg(skip)]
    pub models: IndexMap<String, TextOr<ModelDefinition>>,
    #[arg(skip)]
    pub hooks: Hooks,
    #[arg(skip)]
    pub quota: QuotaSettings,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only shapes the schema")]
enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnQuota {
    /// Wait for `job approve` or `job deny`
    Wait,
    /// Pause the job and exit
    Fail,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hooks {
    /// Commands to run when a job ends, with its result as JSON on stdin
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub job_end: Vec<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct QuotaSettings {
    /// The most that all jobs together may spend in a UTC day, in US dollars
    pub daily_usd: Option<f64>,
}

/// One grader. Exactly one key names its kind; the rest are its settings.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GraderDefinition {
    /// A Python file with a function `grade`
    pub python: Option<String>,
    /// A JavaScript file that exports a function `grade`, or an expression
    pub js: Option<String>,
    /// A WASI component or module
    pub wasm: Option<String>,
    /// A shell or Python script, run in the sandbox
    pub verify: Option<String>,
    /// A native command that must exit 0
    pub command: Option<String>,
    /// A model alias, or PROVIDER/MODEL
    pub judge: Option<String>,
    /// An agent file
    pub reviewer: Option<String>,
    /// A coding agent that reviews the changes for shortcuts; "" is the first that is installed
    pub review: Option<String>,
    pub codex: Option<CodexDefinition>,
    pub code: Option<CodeDefinition>,
    pub text: Option<Value>,
    pub json: Option<Value>,
    pub junit: Option<Value>,
    pub changes: Option<Value>,
    pub shortcuts: Option<Value>,

    /// The digest that its file must have
    pub sha256: Option<String>,
    /// What the grader gets as its options
    pub options: Option<Value>,
    pub timeout: Option<TimeLimit>,
    /// How much it counts in the score of a batch's row [default: 1]
    pub weight: Option<f64>,
    /// What it sees under /work: all, none, or a list of globs. For a judge: read
    #[serde(deserialize_with = "some_list")]
    #[schemars(with = "Option<OneOrMany<String>>")]
    pub files: Option<Vec<String>>,
    /// Environment variables that it may read
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub env: Vec<String>,
    /// Commands that it may run, by their first words
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub allow_exec: Vec<String>,
    /// Models that it may ask
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub allow_model: Vec<String>,
    /// Keep its instance from one case of a batch to the next
    pub reuse: bool,
    /// Helper scripts and data to pin with it: files, folders or globs
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub pin: Vec<String>,
    /// All its memories and tables together [default: 512MiB]
    pub max_memory: Option<Size>,
    /// Its output, and its verdict [default: 1MiB]
    pub max_output: Option<Size>,
    /// Open files and streams [default: 256]
    pub max_handles: Option<usize>,
    /// Its wasm file [default: 128MiB]
    pub max_file_size: Option<Size>,
    /// The time to compile it [default: its timeout]
    pub compile_timeout: Option<TimeLimit>,
}

fn some_list<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    one_or_many(deserializer).map(Some)
}

/// Bytes, or a size such as 64MiB.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("type" = ["string", "integer"]))]
pub struct Size(pub u64);

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let size = text
            .parse::<bytesize::ByteSize>()
            .map_err(|_| format!("`{text}` is not a size; write it as 64MiB"))?;
        Ok(Self(size.0))
    }
}

/// Runs the answer as code against tests.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CodeDefinition {
    pub language: Interpreter,
    /// Their source, a file that holds it, or {from_data: KEY}
    pub tests: TextOr<FromData>,
    /// Source that goes before the answer, or {from_data: KEY}
    pub prefix: Option<TextOr<FromData>>,
    /// [default: 10s]
    pub timeout: Option<TimeLimit>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FromData {
    pub from_data: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CodexDefinition {
    pub model: Option<String>,
    pub args: Vec<String>,
}

/// An agent: either `command`, or `use` with the program's settings.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentDefinition {
    /// A shell command that reads the prompt on stdin
    pub command: Option<String>,
    /// claude, codex, gemini, opencode or aider
    #[serde(rename = "use")]
    pub program: Option<String>,
    pub model: Option<String>,
    pub args: Vec<String>,
    /// Paths outside the project in which it keeps its login and state
    pub state: Vec<PathBuf>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelDefinition {
    /// PROVIDER/MODEL, where the provider is openai, anthropic, ollama or gemini
    pub model: String,
    pub base_url: Option<String>,
    pub price: Option<Price>,
    /// The time for one call [default: 5m]
    pub timeout: Option<TimeLimit>,
    /// The most tokens in one reply
    pub max_tokens: Option<u32>,
}
