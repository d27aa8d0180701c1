//! Where a job's children work, and what they may reach from there.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::journal::Journal;
use super::plan::Plan;
use crate::dirs;
use crate::halt::Halt;
use crate::process::{Isolation, Layout, namespace_problem};
use crate::spec::{AgentKind, GraderKind, GraderSpec, ModelSpec};
use crate::store::Store;
use crate::workspace::{Baseline, Scratch, Workspace};

/// Settles `auto`, and returns why it did not get `namespace`.
pub fn choose_isolation(isolation: &mut Isolation) -> Result<Option<String>> {
    if matches!(isolation, Isolation::Copy | Isolation::InPlace) {
        return Ok(None);
    }
    let problem = namespace_problem();
    *isolation = match (&problem, *isolation) {
        (None, _) => Isolation::Namespace,
        (Some(_), Isolation::Auto) => Isolation::Copy,
        (Some(problem), _) => {
            return Err(Halt::invalid(format!(
                "the `namespace` level does not work here ({problem}); see `outcome-loop doctor`, \
                 or use `--isolation copy`"
            )));
        }
    };
    Ok(problem)
}

/// The store, the compile cache and the work directories.
pub fn private_folders(store: &Store) -> Result<Vec<PathBuf>> {
    let cache = dirs::cache().and_then(|cache| dirs::create(&cache)).ok();
    Ok([store.root().to_owned(), dirs::scratch()?].into_iter().chain(cache).collect())
}

pub fn key_variables(graders: &[GraderSpec], agent: Option<&ModelSpec>) -> Vec<String> {
    let models = graders.iter().filter_map(GraderSpec::model).chain(agent);
    models.map(|model| model.provider.key_variable()).collect()
}

/// A work directory that holds the project as it was at the job's start.
pub fn workspace(
    journal: &Journal,
    plan: &mut Plan,
    baseline: &Arc<Baseline>,
) -> Result<Workspace> {
    let pinned: Vec<_> = plan.spec.pinned_files().iter().map(|file| file.path.clone()).collect();
    let (spec, logs) = (&plan.spec, journal.store.logs_dir(&journal.id));
    let layout = Layout {
        isolation: spec.isolation,
        project: plan.origin.clone(),
        subdirectory: spec.subdirectory.clone(),
        writable: spec.writable.clone(),
        read_only: plan.tools.paths().chain(pinned).collect(),
        private: private_folders(journal.store)?,
        windows: vec![(logs.clone(), logs)],
        key_variables: key_variables(&spec.checks.graders, spec.agent.model()),
        ..Layout::default()
    };
    let graders = spec.checks.graders.iter().filter_map(|grader| match &grader.kind {
        GraderKind::Command(command) => Some(command),
        _ => None,
    });
    let agent = match &spec.agent.kind {
        AgentKind::Command(command) => Some(command),
        _ => None,
    };
    let commands = spec.command.iter().chain(&spec.setup).chain(graders).chain(agent);
    let commands: Vec<_> = commands.map(String::as_str).collect();
    let progress = journal.counter("copying the project");
    Workspace::create(baseline.clone(), layout, Scratch::create(&journal.id)?, &commands, &progress)
}
