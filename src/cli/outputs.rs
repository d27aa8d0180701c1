//! The files that a job writes for CI.

use anyhow::Result;

use super::Shared;
use crate::record::JobResult;
use crate::store::Store;

/// Flattened into the loop, `run`, `job resume` and `job get`.
#[derive(Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Outputs {}

impl Outputs {
    /// Called before the job starts, so that a bad path costs no round.
    pub fn check(&self, _: &Shared) -> Result<()> { Ok(()) }

    /// Called however the job ended. `result` still has its content under `--no-content`.
    pub fn write(&self, _result: &JobResult, _: &Store, _: &Shared) -> Result<()> { Ok(()) }
}
