//! What agents, graders and model calls need from whoever runs them: a job, or a single grading.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::clock::Deadline;
use crate::record::{Finding, Step};

pub trait Overseer: Sync {
    /// The job's id; empty outside a job.
    fn job(&self) -> &str;

    /// The round whose work is being made or graded.
    fn round(&self) -> u32;

    /// When the job's time runs out. Waiting for an approval moves it.
    fn deadline(&self) -> Deadline;

    /// Says what is being waited for. It is shown under `--no-content` too.
    fn progress(&self, text: &str);

    /// Shows the latest line of a child's output, or what an agent is doing.
    fn output(&self, line: &str);

    fn note(&self, finding: Finding);

    /// Comes before each paid call. While the daily limit refuses it, this waits for a decision
    /// or fails with the `Halt` that pauses or ends the job.
    fn before_call(&self) -> Result<()>;

    /// The provider is out of money. Returns once the call may be made again; else as above.
    fn quota_refused(&self, message: &str) -> Result<()>;

    /// Meters a finished call, which is a step of the kind `Call`.
    fn record_call(&self, call: Step) -> Result<()>;

    /// Writes the board into `folder` as JSON lines, keeps it current, and returns its path.
    fn board_file(&self, folder: &Path, with_content: bool) -> Result<PathBuf>;
}
