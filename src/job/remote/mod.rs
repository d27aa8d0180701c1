//! A command that starts with `gh workflow run`: dispatched, then followed to its end.

use anyhow::Result;

use crate::grader::CommandRun;
use crate::overseer::Overseer;
use crate::record::Changeset;
use crate::spec::JobSpec;
use crate::store::Blobs;
use crate::workspace::Baseline;

pub struct Request<'a> {
    pub spec: &'a JobSpec,
    pub baseline: &'a Baseline,
    /// Empty until there is a fix. The job has already seen to it that a fix may be pushed.
    pub changeset: &'a Changeset,
    pub blobs: &'a Blobs,
    pub overseer: &'a dyn Overseer,
    /// Told the run's URL as soon as it is known.
    pub on_url: &'a dyn Fn(&str),
}

pub fn is_workflow(_command: &str) -> bool {
    false
}

pub fn run(_: &Request) -> Result<CommandRun> {
    anyhow::bail!("not built yet")
}
