//! What `job resume` may change in a job. Its graders stay as they were pinned.

use std::num::NonZeroU32;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{AgentKind, AgentSpec, GraderKind, JobSpec, Layers, ModelSpec, Settings, Trust};
use super::{Sandbox, protection};

impl Settings {
    /// Whether a resume with these flags changes what the checks may do or say.
    pub fn changes_checks(&self) -> bool {
        self.changes_protection()
            || self.setup.is_some()
            || !self.writable.is_empty()
            || !self.allow_model.is_empty()
    }

    pub fn changes_protection(&self) -> bool {
        !self.unprotect.is_empty() || !self.allow_exec.is_empty()
    }
}

impl JobSpec {
    /// A new agent is looked up in `config`, or else in the project's configuration.
    pub fn amend(&mut self, flags: Settings, config: Option<&Path>) -> Result<()> {
        let limits = &mut self.limits;
        limits.max_rounds = flags.max_rounds.map(NonZeroU32::get).or(limits.max_rounds);
        limits.timeout = flags.timeout.unwrap_or(limits.timeout);
        limits.step_timeout = flags.step_timeout.unwrap_or(limits.step_timeout);
        limits.remote_timeout = flags.remote_timeout.unwrap_or(limits.remote_timeout);
        limits.budget = flags.budget.or(limits.budget);
        limits.check()?;
        for grader in &mut self.checks.graders {
            grader.timeout = flags.grader_timeout.or(grader.timeout);
        }
        self.quota.on_refusal = flags.on_quota.or(self.quota.on_refusal);
        self.push |= flags.push;
        let here = self.project.join(&self.subdirectory);
        if flags.changes_checks() {
            self.amend_checks(&Layers::of_flags(flags.clone(), &here)?)?;
        }
        if !flags.allow_model.is_empty() {
            self.grant_models(&Layers::load(flags.clone(), &here, config, Trust::Project)?)?;
        }
        if flags.agent.is_none() {
            return Ok(());
        }
        ensure!(!self.is_answer_job(), "an answer job keeps the agent of its file; drop --agent");
        ensure!(
            self.base.is_none(),
            "a job with --base has no agent; start a new job without --base"
        );
        self.agent = AgentSpec::of_job(&Layers::load(flags, &here, config, Trust::Project)?)?;
        ensure!(
            !matches!(self.agent.kind, AgentKind::Caller) || !self.isolation.works_on_copy(),
            "only an in-place job can go to `--agent caller`; start a new job"
        );
        Ok(())
    }

    fn grant_models(&mut self, layers: &Layers) -> Result<()> {
        let resolve = |alias: &String| ModelSpec::resolve(alias, layers);
        let models: Vec<_> =
            layers.flags().allow_model.iter().map(resolve).collect::<Result<_>>()?;
        let mut is_granted = false;
        for grader in &mut self.checks.graders {
            if let GraderKind::Wasi(wasi) = &mut grader.kind
                && wasi.guest.can_ask_models()
            {
                wasi.sandbox.allow_model.extend(models.clone());
                is_granted = true;
            }
        }
        ensure!(is_granted, "this job has no python, js or wasm grader; drop --allow-model");
        Ok(())
    }

    fn amend_checks(&mut self, layers: &Layers) -> Result<()> {
        let flags = layers.flags();
        self.setup = flags.setup.clone().or(self.setup.take());
        self.writable.extend(layers.writable()?);
        let grants = Sandbox::grants(&flags.allow_exec)?;
        let mut is_granted = grants.is_empty();
        for grader in &mut self.checks.graders {
            if let GraderKind::Wasi(wasi) = &mut grader.kind
                && wasi.guest.can_run_commands()
            {
                wasi.sandbox.allow_exec.extend(grants.clone());
                is_granted = true;
            }
        }
        ensure!(
            is_granted,
            "this job has no python, wasm or verify grader to run programs; drop --allow-exec"
        );
        if flags.changes_protection() {
            protection::amend(self, &flags.unprotect, &grants)?;
        }
        Ok(())
    }
}
