//! A grader as a job pins it.

mod definition;
mod guest;
mod of_case;
mod resolver;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use guest::is_function;
pub(super) use resolver::Resolver;

use super::builtin::Builtin;
use super::{AgentSpec, ModelSpec, PinnedFile};
use crate::clock::TimeLimit;
use crate::digest::Digest;

const KINDS: [&str; 16] = [
    "exit_code",
    "command",
    "python",
    "js",
    "code",
    "wasm",
    "verify",
    "text",
    "json",
    "junit",
    "changes",
    "shortcuts",
    "judge",
    "review",
    "codex",
    "reviewer",
];
pub const MAX_WASM_FILE: u64 = 128 << 20;

/// Whether `--grader` reads `text` as a kind. Without a colon, three of them are ordinary names,
/// since configurations have used them.
pub fn names_a_kind(text: &str) -> bool {
    let kind = text.split(':').next().unwrap_or_default();
    KINDS.contains(&kind) && !["python", "js", "code"].contains(&text)
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GraderSpec {
    /// As the user wrote it; unique in a job.
    pub name: String,
    pub kind: GraderKind,
    /// None means the kind's own default.
    pub timeout: Option<TimeLimit>,
    /// Helper scripts and data.
    pub pinned: Vec<PinnedFile>,
    /// A WASI grader's options are in its kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command_options: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GraderKind {
    ExitCode,
    Command(String),
    Wasi(WasiSpec),
    Judge { model: ModelSpec, read_files: bool },
    Review(AgentSpec),
    Codex(AgentSpec),
    Reviewer(AgentSpec),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WasiSpec {
    pub guest: Guest,
    pub options: Value,
    pub sandbox: Sandbox,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guest {
    File(PinnedFile),
    Builtin(Builtin),
    Shell(PinnedFile),
    /// A verify script.
    Python(PinnedFile),
    Function(Interpreter, PinnedFile),
    /// JavaScript, whose source is among the options.
    Expression,
    /// The answer itself, with tests that are among the options.
    Code(Interpreter),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interpreter {
    Python,
    #[serde(alias = "javascript")]
    Js,
}

impl Interpreter {
    /// Its key in a definition.
    pub fn key(self) -> &'static str {
        ["python", "js"][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["Python", "JavaScript"][self as usize]
    }
}

impl Guest {
    /// The user's file that it is, or that it runs.
    pub fn file(&self) -> Option<&PinnedFile> {
        match self {
            Self::File(file) | Self::Shell(file) | Self::Python(file) | Self::Function(_, file) => {
                Some(file)
            }
            Self::Builtin(_) | Self::Expression | Self::Code(_) => None,
        }
    }

    pub fn can_run_commands(&self) -> bool {
        matches!(self, Self::File(_) | Self::Shell(_) | Self::Python(_))
            || matches!(self, Self::Function(Interpreter::Python, _))
    }

    pub fn can_ask_models(&self) -> bool {
        matches!(self, Self::File(_) | Self::Function(..) | Self::Expression)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sandbox {
    pub max_memory: u64,
    pub max_output: u64,
    pub max_handles: usize,
    pub compile_timeout: Option<TimeLimit>,
    pub files: Files,
    pub env: Vec<String>,
    pub allow_exec: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow_model: Vec<ModelSpec>,
    #[serde(default)]
    pub reuse: bool,
    /// The folder whose pinned files appear under `/work`.
    pub pinned_from: PathBuf,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Files {
    All,
    None,
    Only(Vec<String>),
}

impl GraderSpec {
    pub fn exit_code() -> Self {
        Self {
            name: "exit_code".into(),
            kind: GraderKind::ExitCode,
            timeout: None,
            pinned: Vec::new(),
            command_options: None,
            weight: None,
        }
    }

    /// A built-in check that the loop runs unasked.
    pub fn builtin(builtin: Builtin, options: Value) -> Self {
        let sandbox = Sandbox::new(&Default::default(), "/".as_ref()).expect("it is valid");
        // A busy machine must not turn a check that nobody asked for into an error.
        let sandbox = Sandbox { compile_timeout: Some(TimeLimit::seconds(600)), ..sandbox };
        let kind = GraderKind::Wasi(WasiSpec { guest: Guest::Builtin(builtin), options, sandbox });
        Self { name: builtin.name().into(), kind, ..Self::exit_code() }
    }

    pub fn is_builtin(&self, wanted: Builtin) -> bool {
        self.wasi().is_some_and(|wasi| matches!(wasi.guest, Guest::Builtin(own) if own == wanted))
    }

    pub fn is_exit_code(&self) -> bool {
        matches!(self.kind, GraderKind::ExitCode)
    }

    /// Whether a model decides. Such graders run only once all others have passed.
    pub fn uses_model(&self) -> bool {
        self.models().next().is_some() || self.reviewer().is_some()
    }

    /// The agent that gives the verdict, if one does.
    pub fn reviewer(&self) -> Option<&AgentSpec> {
        match &self.kind {
            GraderKind::Review(agent) | GraderKind::Codex(agent) | GraderKind::Reviewer(agent) => {
                Some(agent)
            }
            _ => None,
        }
    }

    pub fn wasi(&self) -> Option<&WasiSpec> {
        match &self.kind {
            GraderKind::Wasi(wasi) => Some(wasi),
            _ => None,
        }
    }

    /// Whether it can start a process in the work directory.
    pub fn runs_natively(&self) -> bool {
        match &self.kind {
            GraderKind::Wasi(wasi) => !wasi.sandbox.allow_exec.is_empty(),
            kind => !matches!(kind, GraderKind::ExitCode | GraderKind::Judge { .. }),
        }
    }

    /// Whether it is known to look at nothing but the answer.
    pub fn reads_only_the_answer(&self) -> bool {
        match &self.kind {
            GraderKind::Wasi(WasiSpec { guest, options, .. }) => {
                matches!(guest, Guest::Builtin(Builtin::Text | Builtin::Json) | Guest::Code(_))
                    && options.get("file").is_none()
            }
            kind => matches!(kind, GraderKind::Judge { read_files: false, .. }),
        }
    }

    /// The report that it reads, relative to where the command runs.
    pub fn report(&self) -> Option<&str> {
        self.wasi().filter(|wasi| matches!(wasi.guest, Guest::Builtin(Builtin::Junit)))?.options["report"].as_str()
    }

    pub fn model(&self) -> Option<&ModelSpec> {
        match &self.kind {
            GraderKind::Judge { model, .. } => Some(model),
            GraderKind::Reviewer(agent) => agent.model(),
            _ => None,
        }
    }

    /// Every model that it may ask.
    pub fn models(&self) -> impl Iterator<Item = &ModelSpec> {
        let granted = self.wasi().into_iter().flat_map(|wasi| &wasi.sandbox.allow_model);
        self.model().into_iter().chain(granted)
    }

    pub fn options(&self) -> Option<&Value> {
        self.wasi().map(|wasi| &wasi.options).or(self.command_options.as_ref())
    }

    /// Stands for what it checks, wherever its files lie. A limit counts only where it can fail work.
    pub fn digest(&self) -> Digest {
        let files: Vec<_> = self.clone().pinned_files().iter().map(|file| file.digest).collect();
        let models: Vec<_> = self.models().map(ModelSpec::id).collect();
        let settings = match &self.kind {
            GraderKind::Wasi(WasiSpec { guest: guest @ Guest::Code(_), sandbox, .. }) => {
                json!([guest, self.timeout, sandbox.max_memory, sandbox.max_output])
            }
            GraderKind::Wasi(WasiSpec { sandbox, .. }) => json!([sandbox.files, sandbox.env]),
            GraderKind::Judge { read_files, .. } => json!(read_files),
            GraderKind::Command(command) => json!(command),
            _ => json!(self.reviewer().map(|agent| &agent.name)),
        };
        Digest::of_json(&(&self.name, settings, self.options(), files, models, self.weight))
    }

    pub fn pinned_files(&mut self) -> Vec<&mut PinnedFile> {
        let own = match &mut self.kind {
            GraderKind::Wasi(WasiSpec {
                guest:
                    Guest::File(file)
                    | Guest::Shell(file)
                    | Guest::Python(file)
                    | Guest::Function(_, file),
                ..
            }) => vec![file],
            GraderKind::Reviewer(agent) => agent.pinned_files(),
            _ => Vec::new(),
        };
        own.into_iter().chain(&mut self.pinned).collect()
    }
}
