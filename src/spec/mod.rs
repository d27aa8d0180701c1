//! Flags, configuration and agent files become one checked spec. The types here that
//! serialise are stored with a job, so their fields may only be added to.

mod agents;
mod amend;
mod base;
pub mod builtin;
mod goal;
mod graders;
mod layers;
mod models;
mod pinned;
pub mod plugin;
mod protection;
mod resolve;
pub mod settings;
mod trust;
pub mod yaml;

use std::path::PathBuf;

pub use agents::{AgentKind, AgentSpec, Cli, Sdk};
pub use base::Base;
pub use goal::{Goal, Tactics};
pub use graders::{
    Files, GraderKind, GraderSpec, Guest, Interpreter, MAX_WASM_FILE, Sandbox, WasiSpec,
    is_function, names_a_kind,
};
pub use layers::{CONFIG_FILE, Layers, Trust, parse as parse_settings};
pub use models::{ModelSpec, Price, Provider};
pub use pinned::PinnedFile;
pub use resolve::Checks;
pub use settings::{OnQuota, Settings};

use crate::clock::TimeLimit;
use crate::isolation::Isolation;
use crate::protect::Protection;
use crate::workspace::GitState;

#[derive(Clone)]
pub struct JobSpec {
    pub project: PathBuf,
    /// Where the user stood, relative to the project.
    pub subdirectory: PathBuf,
    /// The agent starts in an empty folder instead of a copy of the project.
    pub empty_directory: bool,
    pub kind: JobKind,
    pub task: Option<String>,
    /// JSON, which only the graders see.
    pub data: Option<String>,
    pub checks: Checks,
    pub agent: AgentSpec,
    pub limits: Limits,
    pub isolation: Isolation,
    /// Why `auto` did not get `namespace`.
    pub isolation_note: Option<String>,
    pub apply: bool,
    pub fresh: bool,
    pub push: bool,
    pub candidates: u32,
    pub setup: Option<String>,
    pub writable: Vec<PathBuf>,
    pub quota: Quota,
    pub end_hooks: Vec<String>,
    pub protection: Protection,
    /// How many runs confirm a pass. None repeats, once, only what is known to be safe to repeat.
    pub confirm: Option<u32>,
    pub base: Option<Base>,
    pub git_state: Option<GitState>,
    pub goal: Goal,
    pub tactics: Tactics,
    /// The new branch on which a pass is delivered.
    pub branch: Option<String>,
}

#[derive(Clone)]
pub enum JobKind {
    /// This command's run is graded, and an agent edits the project until it passes.
    Command(String),
    /// The agent's answer is graded.
    Answer,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub max_rounds: Option<u32>,
    pub timeout: TimeLimit,
    pub step_timeout: TimeLimit,
    pub budget: Option<f64>,
    pub remote_timeout: TimeLimit,
}

#[derive(Clone, Copy)]
pub struct Quota {
    pub daily_usd: Option<f64>,
    /// None leaves it to the environment of whoever runs or resumes the job.
    pub on_refusal: Option<OnQuota>,
}

impl JobSpec {
    pub fn command(&self) -> Option<&str> {
        match &self.kind {
            JobKind::Command(command) => Some(command),
            JobKind::Answer => None,
        }
    }

    pub fn is_answer_job(&self) -> bool {
        matches!(self.kind, JobKind::Answer)
    }

    /// The options with which `shortcuts` knows this job's linters and tests.
    pub fn shortcuts_options(&self) -> serde_json::Value {
        let Protection { testing, rules, .. } = &self.protection;
        serde_json::json!({"linters": testing.linters, "tests": rules.unprotect})
    }

    /// The agents and judges whose cost won't be known.
    pub fn unpriced(&self) -> Vec<&str> {
        let graders = self.checks.graders.iter().filter(|grader| match grader.reviewer() {
            Some(agent) => !agent.is_priced(),
            None => grader.models().any(|model| model.price.is_none()),
        });
        let agent = Some(&*self.agent.name).filter(|_| !self.agent.is_priced());
        agent.into_iter().chain(graders.map(|grader| &*grader.name)).collect()
    }

    /// Every file that is loaded from the store rather than from where it came.
    pub fn pinned_files(&mut self) -> Vec<&mut PinnedFile> {
        let mut files = self.checks.pinned_files();
        files.extend(self.agent.pinned_files());
        files
    }
}

impl std::fmt::Display for Limits {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.max_rounds {
            Some(rounds) => f.write_str(&crate::text::count(rounds, "round"))?,
            None => f.write_str("no round limit")?,
        }
        write!(f, ", timeout {}, step timeout {}", self.timeout, self.step_timeout)?;
        self.budget
            .map_or(Ok(()), |budget| write!(f, ", budget {}", crate::record::dollars(budget)))
    }
}
