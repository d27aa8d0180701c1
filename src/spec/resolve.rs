//! Makes the spec of a command job, an answer job or a single grading.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::builtin::Builtin;
use super::graders::Resolver;
use super::plugin::AgentFile;
use super::{
    AgentKind, AgentSpec, GraderKind, GraderSpec, JobKind, JobSpec, Layers, Limits, PinnedFile,
    Quota, WasiSpec, protection,
};
use crate::clock::TimeLimit;
use crate::git;
use crate::isolation::IsolationChoice;
use crate::text::MAX_DOCUMENT;

const MAX_CANDIDATES: u32 = 32;

/// What work is judged by.
#[derive(Clone, Default)]
pub struct Checks {
    pub graders: Vec<GraderSpec>,
    pub rubric: Option<String>,
    /// The configuration and rubric files that these came from.
    pub sources: Vec<PinnedFile>,
}

impl Checks {
    /// The checks for `grade`, whose `/work` is the current directory.
    pub fn for_grading(
        layers: &Layers,
        options: Option<&Value>,
        plugin: Option<&Path>,
        trust_plugin: bool,
    ) -> Result<Self> {
        let checks = Self::for_cases_to_add_to(layers, options, plugin, trust_plugin)?;
        ensure!(
            !checks.graders.is_empty(),
            "name a check with --grader; `outcome-loop grader list` shows them"
        );
        checks.with_rubric()
    }

    /// The same, but there may be no grader, and no rubric for a judge.
    pub fn for_cases_to_add_to(
        layers: &Layers,
        options: Option<&Value>,
        plugin: Option<&Path>,
        trust_plugin: bool,
    ) -> Result<Self> {
        let resolver = Resolver { layers, root: &layers.directory, options, trust_plugin };
        let file = plugin.map(|file| AgentFile::load(&layers.directory.join(file))).transpose()?;
        Self::resolve(&resolver, file.as_ref())
    }

    /// The checks for work whose `/work` is the whole project.
    pub fn for_project(layers: &Layers) -> Result<Self> {
        Self::resolve(
            &Resolver { layers, root: &layers.project, options: None, trust_plugin: true },
            None,
        )?
        .with_rubric()
    }

    fn with_rubric(self) -> Result<Self> {
        let has_judge =
            self.graders.iter().any(|grader| matches!(grader.kind, GraderKind::Judge { .. }));
        let has_rubric = self.rubric.as_ref().is_some_and(|rubric| !rubric.trim().is_empty());
        ensure!(
            !has_judge || has_rubric,
            "a judge needs a rubric that says something; pass --rubric or --rubric-file"
        );
        Ok(self)
    }

    fn resolve(resolver: &Resolver, file: Option<&AgentFile>) -> Result<Self> {
        let layers = resolver.layers;
        let mut checks = file.map(|file| file.checks(resolver)).transpose()?.unwrap_or_default();
        checks.sources.extend(layers.files.clone());
        // Beside an agent file only flags count: a project's graders and rubric are for its command.
        let applicable = &layers.layers[..if file.is_some() { 1 } else { layers.layers.len() }];
        if let Some(layer) = applicable.iter().find(|layer| !layer.settings.grader.is_empty()) {
            for choice in &layer.settings.grader {
                checks.graders.push(resolver.resolve(choice, &layer.origin)?);
            }
        }
        if let Some(layer) = applicable
            .iter()
            .find(|layer| layer.settings.rubric.is_some() || layer.settings.rubric_file.is_some())
        {
            checks.rubric.clone_from(&layer.settings.rubric);
            if let Some(path) = &layer.settings.rubric_file {
                ensure!(
                    checks.rubric.is_none(),
                    "{} has both `rubric` and `rubric_file`; keep one",
                    layer.origin.name
                );
                let file = PinnedFile::read(&layer.origin.locate(path)?, MAX_DOCUMENT)?;
                checks.rubric = Some(file.text()?);
                checks.sources.push(file);
            }
        }
        // Verdicts and details are kept by name.
        for index in 0..checks.graders.len() {
            if checks.graders[..index]
                .iter()
                .any(|earlier| earlier.name == checks.graders[index].name)
            {
                checks.graders[index].name += &format!(" #{}", index + 1);
            }
        }
        Ok(checks)
    }

    /// The variables that hold the keys of its models.
    pub fn key_variables(&self) -> Vec<String> {
        let models = self.graders.iter().flat_map(GraderSpec::models);
        models.map(|model| model.provider.key_variable()).collect()
    }

    pub fn pinned_files(&mut self) -> Vec<&mut PinnedFile> {
        self.graders
            .iter_mut()
            .flat_map(GraderSpec::pinned_files)
            .chain(&mut self.sources)
            .collect()
    }
}

impl Quota {
    pub fn resolve(layers: &Layers) -> Result<Self> {
        let limits: Vec<_> =
            layers.settings().filter_map(|settings| settings.quota.daily_usd).collect();
        ensure!(limits.iter().all(|limit| *limit >= 0.0), "`quota.daily_usd` must not be negative");
        // The lowest holds, so that a project can't lift the user's limit.
        Ok(Self {
            daily_usd: limits.into_iter().reduce(f64::min),
            on_refusal: layers.pick(|s| s.on_quota),
        })
    }
}

impl JobSpec {
    pub fn command_job(layers: &Layers) -> Result<Self> {
        let command =
            layers.pick(|s| s.command.clone()).filter(|command| !command.trim().is_empty());
        let command = command.context(
            "there is no command to run; try `outcome-loop \"npm test\"`, or `outcome-loop --help`",
        )?;
        let mut checks = Checks::for_project(layers)?;
        let has_exit_code = checks.graders.iter().any(GraderSpec::is_exit_code);
        if checks.graders.is_empty()
            || (!has_exit_code && checks.graders.iter().any(GraderSpec::uses_model))
        {
            checks.graders.insert(0, GraderSpec::exit_code());
        }
        let mut spec = Self::common(layers, &layers.directory, checks, AgentSpec::of_job(layers)?)?;
        spec.kind = JobKind::Command(command);
        spec.set_goal(layers)?;
        spec.limits.max_rounds = layers.pick(|s| s.max_rounds).map(NonZeroU32::get);
        spec.finish(layers)
    }

    /// A batch gives each of its jobs a task later.
    pub fn answer_job(
        layers: &Layers,
        file: &Path,
        task: Option<String>,
        directory: Option<&Path>,
        trust_plugin: bool,
    ) -> Result<Self> {
        let flags = layers.flags();
        let file = AgentFile::load(&layers.directory.join(file))?;
        ensure!(task.as_ref().is_none_or(|task| !task.trim().is_empty()), "the task is empty");
        ensure!(
            flags.agent.is_none() && flags.task.is_none(),
            "`run` takes its agent from the agent file and its task as an argument; drop --agent and --task"
        );
        if let Some(flag) = flags.flag_for_commands() {
            anyhow::bail!("{flag} is for a job with a command, and `run` has none; drop it");
        }
        let agent = file.agent(layers, flags.model.as_deref(), trust_plugin)?;
        let empty_directory = directory.is_none() && agent.converses();
        let directory = directory
            .map_or(layers.directory.clone(), |directory| layers.directory.join(directory));
        let directory = directory
            .canonicalize()
            .with_context(|| format!("cannot enter {}", directory.display()))?;
        // With an empty folder as /work, no pinned file lies inside it.
        let root =
            if empty_directory { PathBuf::from("/nowhere") } else { git::project_root(&directory) };
        let checks = Checks::resolve(
            &Resolver { layers, root: &root, options: None, trust_plugin },
            Some(&file),
        )?
        .with_rubric()?;
        ensure!(
            !checks.graders.is_empty(),
            "{} has no `outcome` with a check, so nothing could pass; add `judge`, `verify_file`, `graders` or `reviewer`",
            file.name()
        );
        ensure!(
            !checks.graders.iter().any(GraderSpec::is_exit_code),
            "`exit_code` needs a command, and an agent file has none"
        );
        let mut spec = Self::common(layers, &directory, checks, agent)?;
        spec.task = task;
        spec.limits.max_rounds = Some(flags.max_rounds.map_or(file.max_rounds(), NonZeroU32::get));
        if empty_directory {
            ensure!(
                spec.isolation.works_on_copy(),
                "`--isolation in-place` needs a folder to work in; name one with --dir"
            );
            (spec.empty_directory, spec.apply, spec.project, spec.subdirectory) =
                (true, false, directory, PathBuf::new());
        }
        spec.finish(layers)
    }

    fn common(layers: &Layers, directory: &Path, checks: Checks, agent: AgentSpec) -> Result<Self> {
        let project = git::project_root(directory);
        let (isolation, isolation_note) = isolation_choice(layers, &agent)?.resolve();
        Ok(Self {
            subdirectory: directory.strip_prefix(&project)?.to_owned(),
            project,
            empty_directory: false,
            kind: JobKind::Answer,
            task: None,
            data: None,
            checks,
            agent,
            limits: Limits {
                max_rounds: None,
                timeout: layers.pick(|s| s.timeout).unwrap_or(TimeLimit::seconds(4 * 3600)),
                step_timeout: layers.step_timeout(),
                budget: layers.pick(|s| s.budget),
                remote_timeout: layers
                    .pick(|s| s.remote_timeout)
                    .unwrap_or(TimeLimit::seconds(1800)),
            },
            isolation,
            isolation_note,
            apply: !layers.any(|s| s.no_apply),
            fresh: layers.any(|s| s.fresh),
            push: layers.any(|s| s.push),
            candidates: layers.pick(|s| s.candidates).map_or(1, NonZeroU32::get),
            setup: layers.pick(|s| s.setup.clone()),
            writable: layers.writable()?,
            quota: Quota::resolve(layers)?,
            end_hooks: layers.all(|s| &s.hooks.job_end),
            protection: Default::default(),
            confirm: layers.pick(|s| s.confirm),
            base: None,
            git_state: layers.pick(|s| s.git_state),
            goal: Default::default(),
            tactics: Default::default(),
            branch: None,
        })
    }

    fn finish(mut self, layers: &Layers) -> Result<Self> {
        self.limits.check()?;
        ensure!(
            self.project.to_str().is_some(),
            "the path {} is not UTF-8; rename that folder",
            self.project.display()
        );
        ensure!(self.candidates <= MAX_CANDIDATES, "--candidates may be at most {MAX_CANDIDATES}");
        if !self.isolation.works_on_copy() {
            ensure!(
                self.apply,
                "--no-apply needs a copy, and `in-place` edits the checkout itself"
            );
            ensure!(
                self.candidates == 1,
                "--candidates needs a copy for each, and `in-place` has none"
            );
            ensure!(
                !self.fresh,
                "--fresh needs a first copy to go back to, and `in-place` has none"
            );
        }
        ensure!(
            self.git_state.is_none()
                || (self.isolation.works_on_copy() && self.project.join(".git").exists()),
            "--git-state needs a git repository and a copy of it, since your own index and commits are never touched"
        );
        self.protection = protection::of(&mut self, layers)?;
        if layers.any(|s| s.no_test_results) {
            self.protection.testing.runners.clear();
            self.protection.testing.unread.clear();
        }
        self.check_goal()?;
        let runs_here = self.command().is_some_and(|command| !crate::protect::is_workflow(command));
        ensure!(
            self.protection.rules.hold_out.is_empty()
                || (runs_here && self.isolation.works_on_copy()),
            "--hold-out needs a command that runs in a copy of the project, which an answer job, a remote workflow, `in-place` and `--agent caller` don't have"
        );
        let known = self.shortcuts_options();
        for grader in
            self.checks.graders.iter_mut().filter(|grader| grader.is_builtin(Builtin::Shortcuts))
        {
            if let GraderKind::Wasi(WasiSpec { options: Value::Object(options), .. }) =
                &mut grader.kind
            {
                options.entry("linters").or_insert(known["linters"].clone());
            }
        }
        Ok(self)
    }
}

fn isolation_choice(layers: &Layers, agent: &AgentSpec) -> Result<IsolationChoice> {
    if !matches!(agent.kind, AgentKind::Caller) {
        return Ok(layers.pick(|s| s.isolation).unwrap_or_default());
    }
    ensure!(
        layers.flags().isolation.is_none_or(IsolationChoice::allows_checkout),
        "with `--agent caller` you edit the checkout itself, so the isolation is in-place; drop --isolation"
    );
    Ok(IsolationChoice::InPlace)
}

impl Limits {
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.budget.is_none_or(|usd| usd.is_finite() && usd > 0.0),
            "the budget must be a number of US dollars above 0"
        );
        Ok(())
    }
}
