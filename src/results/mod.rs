//! Sums up the rows of a batch, and compares two runs, in memory that doesn't grow with them.

mod agreement;
mod comparison;
mod graders;
mod input;
mod listing;
mod min_pass_rate;
pub mod page;
mod row;
mod rows;
mod statistics;
mod summary;
mod tables;
mod tally;
pub mod terminal;

use anyhow::{Result, ensure};
use serde::Serialize;

use self::comparison::{Comparer, Comparison};
pub use self::input::MAX_ROW;
use self::input::Reading;
use self::min_pass_rate::Gate;
pub use self::min_pass_rate::MinPassRate;
use self::rows::{Rows, Side, Visit};
use self::summary::{Summariser, Summary};
use self::tally::Figures;
use crate::input::Input;
use crate::job_end::JobEnd;
use crate::text;

pub struct Request {
    pub files: Vec<Input>,
    /// The files of the run to compare with. There may be none.
    pub against: Vec<Input>,
    pub min_pass_rate: Option<MinPassRate>,
    pub with_content: bool,
}

/// What `results --json` prints, and what the text and the page are made from.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    reading: Reading,
    #[serde(flatten)]
    summary: Summary,
    against: Option<Comparison>,
    min_pass_rate: Option<Gate>,
}

impl Report {
    pub fn read(request: &Request) -> Result<Self> {
        let rows = Rows::new()?;
        let read = |side, files| input::read(files, side, &rows, request.with_content);
        let reading = read(Side::New, &request.files)?;
        let mut comparer = match request.against.as_slice() {
            [] => None,
            files => Some(Comparer::new(read(Side::Old, files)?)),
        };
        let mut summariser = Summariser::default();
        rows.visit(|visit| match visit {
            Visit::Row(side, row) => {
                comparer.iter_mut().for_each(|comparer| comparer.add(side, row));
                if side == Side::New {
                    summariser.add(row);
                }
            }
            Visit::EndOfCase(name) => {
                comparer.iter_mut().for_each(|comparer| comparer.end_case(name));
                summariser.end_case();
            }
            Visit::EndOfGroup(group) => summariser.end_group(group),
        })?;
        let summary = summariser.finish();
        if request.min_pass_rate.is_some() {
            require_whole(&reading, summary.all.cases).map_err(JobEnd::blame_input)?;
        }
        let against = comparer.map(Comparer::finish).transpose().map_err(JobEnd::blame_input)?;
        let min_pass_rate = request.min_pass_rate.map(|least| gate(least, &summary.all));
        Ok(Self { reading, summary, against, min_pass_rate })
    }

    pub fn is_below_minimum(&self) -> bool {
        self.min_pass_rate.as_ref().is_some_and(|gate| !gate.met)
    }

    /// All that was left out of the figures, and why.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.reading.warnings();
        let all = &self.summary.all;
        let fails_by_rows = |gate: &Gate| !gate.met && gate.minimum.gate(all.pass.rate).met;
        warnings.extend(self.min_pass_rate.as_ref().is_some_and(fails_by_rows).then(|| {
            "The cases meet the minimum, but their rows don't. Rows with the same id count as \
             attempts at one case, so see whether different cases share an id."
                .to_owned()
        }));
        warnings.extend(self.against.iter().flat_map(Comparison::warnings));
        warnings
    }
}

/// Takes the lower of the rates by case and by row, so that a repeated id can't hide failures.
fn gate(least: MinPassRate, all: &Figures) -> Gate {
    least.gate(all.counts.pass_share().unwrap_or(0.0).min(all.pass.rate))
}

/// The cases that a run never reached might all have failed.
fn require_whole(reading: &Reading, cases: u64) -> Result<()> {
    ensure!(
        reading.cut_files.is_empty(),
        "the last line of {} is cut short, so its run did not finish and --min-pass-rate cannot \
         judge it; finish the run first",
        text::list_some(&reading.cut_files, 3)
    );
    // Shards take cases in turn, so one gets none only if there are fewer cases than shards.
    ensure!(
        reading.empty_files.is_empty() || cases < reading.files.len() as u64,
        "there is no row in {}, so its shard failed and --min-pass-rate cannot judge the run; run \
         that shard again, or leave the file out",
        text::list_some(&reading.empty_files, 3)
    );
    Ok(())
}
