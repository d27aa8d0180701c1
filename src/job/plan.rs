//! All that is fixed at a job's start. It is stored, and a resumed job runs from it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::journal::Journal;
use super::stored_plan::StoredPlan;
use super::tools::Tools;
use super::{pins, work_directory};
use crate::context::RunContext;
use crate::digest::Digest;
use crate::grader::{CommandRun, Start, Submission};
use crate::job_end::JobEnd;
use crate::process::{Captured, secrets};
use crate::record::{Changeset, Round, Step, StepKind, Summary};
use crate::spec::{GraderKind, JobSpec};
use crate::store::{Blobs, Store};
use crate::workspace::{self, Baseline, Capture, Workspace};
use crate::{clock, dirs, text};

#[derive(Clone)]
pub struct Plan {
    pub spec: JobSpec,
    /// The folder that work directories are copied from.
    pub origin: PathBuf,
    pub baseline: Digest,
    pub pin: Digest,
    /// What the pin covers, by name.
    pub manifest: BTreeMap<String, Digest>,
    pub tools: Tools,
    pub started_ms: u64,
    /// With `--base`, how the checkout differs from the baseline.
    pub branch: Changeset,
}

fn pin_of(manifest: &BTreeMap<String, Digest>, baseline: &Baseline) -> Digest {
    Digest::of_json(&(manifest, baseline.pins()))
}

impl Plan {
    pub fn pin(mut spec: JobSpec, journal: &Arc<Journal>) -> Result<(Self, Baseline)> {
        let store = &journal.store;
        let origin = match spec.empty_directory {
            true => dirs::create(&store.job_dir(&journal.id).join("empty"))?,
            false => spec.project.clone(),
        };
        let (blobs, context) = (&store.blobs, journal.context());
        let mut branch = Changeset::default();
        if let Some(base) = &mut spec.base
            && let Some((files, _until_read)) = base.take_files()
        {
            branch = workspace::branch_changes(&origin, &base.commit, &files, blobs, &context)?;
        }
        let capture = Capture {
            project: &origin,
            rules: &spec.protection.rules,
            private: &work_directory::private_folders(store)?,
            in_place: !spec.isolation.works_on_copy(),
            without: &branch,
        };
        let progress = journal.counter("saving the project's start");
        let baseline = Baseline::capture(capture, blobs, &progress, &context)?;
        if baseline.holds_out() && baseline.held_out()?.is_empty() {
            let globs = text::list_some(&spec.protection.rules.hold_out, 5);
            return Err(JobEnd::invalid(format!(
                "--hold-out matches no file of the project: {globs}"
            )));
        }
        let manifest = pins::save(&mut spec, &baseline, &store.blobs)?;
        let plan = Self {
            tools: Tools::find(&spec, &origin, &origin, &mut Default::default())?,
            spec,
            origin,
            baseline: baseline.save()?,
            pin: pin_of(&manifest, &baseline),
            manifest,
            started_ms: clock::now_ms(),
            branch,
        };
        Ok((plan, baseline))
    }

    /// After a resume has changed what is protected.
    pub fn repin(&mut self, baseline: &Baseline, blobs: &Blobs) -> Result<()> {
        self.manifest = pins::save(&mut self.spec, baseline, blobs)?;
        self.pin = pin_of(&self.manifest, baseline);
        self.baseline = baseline.save()?;
        Ok(())
    }

    pub fn load(store: &Store, job: &str) -> Result<Self> {
        store.plan::<StoredPlan>(job)?.into_plan()
    }

    /// The store holds no secret, so this fails if the environment lacks one that the plan needs.
    pub fn load_to_run(store: &Store, job: &str) -> Result<Self> {
        let plan = Self::load(store, job)?;
        match secrets::missing(&serde_json::to_string(&plan.stored())?, job) {
            None => Ok(plan),
            Some(name) => Err(JobEnd::invalid(format!(
                "job {job} needs the value of {name}, which was not stored; set that variable again"
            ))),
        }
    }

    pub fn stored(&self) -> StoredPlan {
        self.clone().into()
    }

    pub fn load_baseline(&self, store: &Store, context: &RunContext) -> Result<Baseline> {
        Baseline::load(
            self.baseline,
            &self.origin,
            &work_directory::private_folders(store)?,
            &store.blobs,
            context,
        )
    }

    /// A round's work as graders get it, from a work directory that holds it.
    pub fn submission(
        &self,
        round: &Round,
        command: Option<Arc<CommandRun>>,
        workspace: &Workspace,
        blobs: &Blobs,
    ) -> Submission {
        let spec = &self.spec;
        let mut kinds = spec.checks.graders.iter().map(|grader| &grader.kind);
        let lists_files = kinds.any(|kind| {
            matches!(kind, GraderKind::Judge { read_files: true, .. } | GraderKind::Reviewer(_))
        });
        // The judge must not learn how the agent was told to work.
        let own = [&spec.agent.file, &spec.agent.instructions].into_iter().flatten();
        let own: Vec<_> =
            own.filter_map(|file| file.path.strip_prefix(&spec.project).ok()).collect();
        let answer =
            || Arc::new(Captured::of(round.answer.as_deref().unwrap_or_default().as_bytes()));
        Submission {
            task: spec.task.as_deref().unwrap_or_default().into(),
            answer: command.as_ref().map_or_else(answer, |run| run.stdout.clone()),
            rubric: spec.checks.rubric.as_deref().unwrap_or_default().into(),
            data: spec.data.as_deref().map(Arc::from),
            command,
            root: Some(workspace.layout.work.clone()),
            subdirectory: spec.subdirectory.clone(),
            start: Start::Job {
                baseline: workspace.baseline.clone(),
                changeset: Arc::new(round.changeset.clone()),
                blobs: blobs.clone(),
                sources: if lists_files {
                    workspace
                        .source_files()
                        .filter(|path| !own.contains(&path.path()))
                        .cloned()
                        .collect()
                } else {
                    Arc::default()
                },
            },
            started_ms: self.started_ms,
            ..Submission::default()
        }
    }

    /// The first line of the trace.
    pub fn step(&self, duration_ms: u64) -> Step {
        Step {
            duration_ms,
            reasons: self
                .manifest
                .iter()
                .map(|(name, digest)| format!("{digest} {name}"))
                .collect(),
            ..Step::new(StepKind::Pin, "outcome check pinned", self.pin.to_string())
        }
    }
}

/// A new job's entry in the list.
pub fn summary(id: &str, spec: &JobSpec) -> Summary {
    Summary {
        job: id.to_owned(),
        isolation: spec.isolation.to_string(),
        project: spec.project.display().to_string(),
        command: spec.command().map(String::from),
        task: spec.task.as_deref().map(|task| text::excerpt(task, 2000)),
        agent: spec.agent.name.clone(),
        graders: spec.checks.graders.iter().map(|grader| grader.name.clone()).collect(),
        max_rounds: spec.limits.max_rounds,
        started: clock::timestamp(clock::now_ms()),
        base: spec.base.as_ref().map(ToString::to_string),
        ..Summary::default()
    }
}
