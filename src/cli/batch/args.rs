//! The flags that `grade --batch` and `run --batch` share.

use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;
use std::str::FromStr;

use crate::results::MinPassRate;

/// Most of a model call is waiting, so this many go to a core.
const CALLS_FOR_A_CORE: u16 = 4;

#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct BatchArgs {
    /// A file of cases: JSON lines of {"id", "task", "answer", "data"}, or a .csv or .tsv with such
    /// columns; - reads JSON lines from standard input
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    pub batch: Option<PathBuf>,
    /// Read a key from another column, as in answer=response; other columns become data
    #[arg(long, value_name = "KEY=COLUMN", requires = "batch", help_heading = "Batches")]
    pub(super) map: Vec<Rename>,
    /// Add each row to this file, and skip the cases that it has a verdict for
    #[arg(long, value_name = "ROWS.jsonl", requires = "batch", help_heading = "Batches")]
    pub(super) resume: Option<PathBuf>,
    /// Put this value into each row as its `group`
    #[arg(long, value_name = "data.KEY", requires = "batch", help_heading = "Batches")]
    pub(super) group_by: Option<String>,
    /// Put this value, which says whether the case should pass, into each row as its `label`
    #[arg(long, value_name = "data.KEY", requires = "batch", help_heading = "Batches")]
    pub(super) label: Option<String>,
    /// Exit with 0 if at least this share passes, such as 0.9 or 90%
    #[arg(long, value_name = "R", requires = "batch", help_heading = "Batches")]
    pub(super) min_pass_rate: Option<MinPassRate>,
    /// Take only the Ith of N parts, counted from 1
    #[arg(long, value_name = "I/N", requires = "batch", help_heading = "Batches")]
    pub(super) shard: Option<Shard>,
    /// How many cases to work on at once [default: one for each core, or four with a model]
    #[arg(long, value_name = "N", requires = "batch", help_heading = "Batches")]
    jobs: Option<NonZeroU16>,
}

impl BatchArgs {
    pub fn threads(&self, calls_a_model: bool) -> u16 {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u16);
        let usual = cores.saturating_mul(if calls_a_model { CALLS_FOR_A_CORE } else { 1 });
        self.jobs.map_or(usual, NonZeroU16::get)
    }
}

#[derive(Clone)]
pub struct Rename {
    pub key: String,
    pub column: String,
}

impl FromStr for Rename {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').map(|(key, column)| (key.trim(), column.trim()));
        let parts = parts.filter(|(key, column)| !key.is_empty() && !column.is_empty());
        let (key, column) = parts.ok_or("write it as KEY=COLUMN, such as answer=response")?;
        Ok(Self { key: key.into(), column: column.into() })
    }
}

/// Every Nth case. Unlike a slice of the file, that needs no count in advance.
#[derive(Clone, Copy)]
pub struct Shard {
    part: NonZeroU64,
    parts: NonZeroU64,
}

impl Shard {
    /// Cases are counted from 0, without blank lines.
    pub(super) fn holds(self, case: u64) -> bool {
        case % self.parts + 1 == self.part.get()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(part, parts): (&str, &str)| {
            Some(Self { part: part.parse().ok()?, parts: parts.parse().ok()? })
        };
        text.split_once('/')
            .and_then(read)
            .filter(|shard| shard.part <= shard.parts)
            .ok_or("write it as I/N, with I from 1 to N, such as 2/4")
    }
}
