//! A plan as the store holds it. Every version that was released must still be read.
//!
//! `JobSpec` and `Plan` may change freely, since this file copies each of their fields. Graders,
//! agents and rules are stored as their own types, whose fields may only be added to.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::tools::Tools;
use crate::clock::TimeLimit;
use crate::digest::Digest;
use crate::isolation::Isolation;
use crate::protect::{Protection, Testing};
use crate::record::Changeset;
use crate::spec::{
    AgentSpec, Base, Checks, Goal, GraderSpec, JobKind, JobSpec, Limits, OnQuota, PinnedFile,
    Quota, Tactics,
};
use crate::workspace::{GitState, Rules};

/// Raise it when an older release would run a new plan wrongly.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct StoredPlan {
    /// Release 1 wrote none.
    #[serde(default = "first_version")]
    version: u32,
    spec: StoredSpec,
    origin: PathBuf,
    baseline: Digest,
    pin: Digest,
    manifest: BTreeMap<String, Digest>,
    tools: Tools,
    started_ms: u64,
    #[serde(default)]
    branch: Changeset,
}

fn first_version() -> u32 {
    1
}

#[derive(Serialize, Deserialize)]
struct StoredSpec {
    project: PathBuf,
    subdirectory: PathBuf,
    empty_directory: bool,
    command: Option<String>,
    task: Option<String>,
    data: Option<String>,
    checks: StoredChecks,
    agent: AgentSpec,
    limits: StoredLimits,
    isolation: Isolation,
    apply: bool,
    fresh: bool,
    push: bool,
    candidates: u32,
    setup: Option<String>,
    writable: Vec<PathBuf>,
    quota: StoredQuota,
    end_hooks: Vec<String>,
    rules: Rules,
    protected: Vec<String>,
    programs: Vec<String>,
    outside_files: Vec<PathBuf>,
    files_above: Vec<String>,
    #[serde(default)]
    testing: Testing,
    /// A job of release 1 has no `testing`, and so nothing to repeat.
    confirm: Option<u32>,
    base: Option<Base>,
    git_state: Option<GitState>,
    #[serde(default)]
    goal: Goal,
    #[serde(default)]
    tactics: Tactics,
    branch: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredChecks {
    graders: Vec<GraderSpec>,
    rubric: Option<String>,
    sources: Vec<PinnedFile>,
}

#[derive(Serialize, Deserialize)]
struct StoredLimits {
    max_rounds: Option<u32>,
    timeout: TimeLimit,
    step_timeout: TimeLimit,
    budget: Option<f64>,
    remote_timeout: TimeLimit,
}

#[derive(Serialize, Deserialize)]
struct StoredQuota {
    daily_usd: Option<f64>,
    on_refusal: Option<OnQuota>,
}

impl From<Plan> for StoredPlan {
    fn from(plan: Plan) -> Self {
        let Plan { spec, origin, baseline, pin, manifest, tools, started_ms, branch } = plan;
        Self {
            version: VERSION,
            spec: spec.into(),
            origin,
            baseline,
            pin,
            manifest,
            tools,
            started_ms,
            branch,
        }
    }
}

impl StoredPlan {
    pub fn into_plan(self) -> Result<Plan> {
        let Self { version, spec, origin, baseline, pin, manifest, tools, started_ms, branch } =
            self;
        ensure!(
            version <= VERSION,
            "a newer outcome-loop started this job (plan version {version}); upgrade outcome-loop"
        );
        Ok(Plan { spec: spec.into(), origin, baseline, pin, manifest, tools, started_ms, branch })
    }
}

impl From<JobSpec> for StoredSpec {
    fn from(spec: JobSpec) -> Self {
        let command = spec.command().map(String::from);
        let Checks { graders, rubric, sources } = spec.checks;
        let Limits { max_rounds, timeout, step_timeout, budget, remote_timeout } = spec.limits;
        let Quota { daily_usd, on_refusal } = spec.quota;
        let Protection { rules, described, programs, outside_files, files_above, testing } =
            spec.protection;
        Self {
            project: spec.project,
            subdirectory: spec.subdirectory,
            empty_directory: spec.empty_directory,
            command,
            task: spec.task,
            data: spec.data,
            checks: StoredChecks { graders, rubric, sources },
            agent: spec.agent,
            limits: StoredLimits { max_rounds, timeout, step_timeout, budget, remote_timeout },
            isolation: spec.isolation,
            apply: spec.apply,
            fresh: spec.fresh,
            push: spec.push,
            candidates: spec.candidates,
            setup: spec.setup,
            writable: spec.writable,
            quota: StoredQuota { daily_usd, on_refusal },
            end_hooks: spec.end_hooks,
            rules,
            protected: described,
            programs,
            outside_files,
            files_above,
            testing,
            confirm: spec.confirm,
            base: spec.base,
            git_state: spec.git_state,
            goal: spec.goal,
            tactics: spec.tactics,
            branch: spec.branch,
        }
    }
}

impl From<StoredSpec> for JobSpec {
    fn from(stored: StoredSpec) -> Self {
        let StoredChecks { graders, rubric, sources } = stored.checks;
        let StoredLimits { max_rounds, timeout, step_timeout, budget, remote_timeout } =
            stored.limits;
        let StoredQuota { daily_usd, on_refusal } = stored.quota;
        Self {
            project: stored.project,
            subdirectory: stored.subdirectory,
            empty_directory: stored.empty_directory,
            kind: stored.command.map_or(JobKind::Answer, JobKind::Command),
            task: stored.task,
            data: stored.data,
            checks: Checks { graders, rubric, sources },
            agent: stored.agent,
            limits: Limits { max_rounds, timeout, step_timeout, budget, remote_timeout },
            isolation: stored.isolation,
            isolation_note: None,
            apply: stored.apply,
            fresh: stored.fresh,
            push: stored.push,
            candidates: stored.candidates,
            setup: stored.setup,
            writable: stored.writable,
            quota: Quota { daily_usd, on_refusal },
            end_hooks: stored.end_hooks,
            protection: Protection {
                rules: stored.rules,
                described: stored.protected,
                programs: stored.programs,
                outside_files: stored.outside_files,
                files_above: stored.files_above,
                testing: stored.testing,
            },
            confirm: stored.confirm,
            base: stored.base,
            git_state: stored.git_state,
            goal: stored.goal,
            tactics: stored.tactics,
            branch: stored.branch,
        }
    }
}
