//! What `grade --batch` and `run --batch` share: cases come in, and a row goes out for each.

mod args;
mod attempt;
mod case;
mod finished;
mod lines;
mod progress;
mod quotes;
mod row;
mod table;
mod tally;

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

pub use self::args::BatchArgs;
use self::attempt::Running;
pub use self::case::Case;
use self::case::Shape;
use self::finished::Finished;
use self::lines::{Line, Lines};
pub use self::progress::Progress;
pub use self::row::{Done, Job, score};
use self::tally::Tally;
use super::Shared;
use crate::clock;
use crate::digest::Digest;
use crate::grading::pool;
use crate::job_end::JobEnd;
use crate::record::{Outcome, Status};
use crate::report::{console, junit};

/// What a command does with each case. `data` is the case's own, or else that of `--data`.
pub type Work = dyn Fn(&Case, Option<&str>) -> Result<Done> + Send + Sync;

pub struct Batch {
    pub args: BatchArgs,
    /// Those of a line that mean something to the command.
    pub keys: &'static [&'static str],
    /// JSON, for the cases without any.
    pub data: Option<String>,
    /// Stands for all that a case is held to.
    pub setup: Box<dyn Fn(&Case) -> Digest + Send + Sync>,
    pub threads: u16,
    /// How often each case is done, if the user asked for a number.
    pub repeat: Option<u32>,
    pub with_report: bool,
    pub progress: Arc<Progress>,
    pub work: Box<Work>,
}

impl Batch {
    pub fn run(self, shared: &Shared) -> Result<(Outcome, Vec<junit::Case>)> {
        let (args, context, start) = (self.args.clone(), &shared.context, Instant::now());
        let input = shared.input(args.batch.as_ref().expect("a batch has a file"))?;
        let open = |typed: &std::path::PathBuf| {
            Finished::open(&shared.path(typed)?, typed.display().to_string(), context)
        };
        let finished = args.resume.as_ref().map(open).transpose().map_err(JobEnd::blame_input)?;
        let prints = !finished.as_ref().is_some_and(|finished| finished.is_stdout);
        let (progress, threads, repeat) = (self.progress.clone(), self.threads, self.repeat);
        let tally = Tally::new(progress.clone(), input.size(), prints);

        let columns: Vec<_> = args.map.iter().map(|rename| rename.column.clone()).collect();
        let shape = Shape { keys: self.keys, renames: args.map, data: self.data.clone() };
        let running = Running { batch: self, shape, finished, context: context.clone() };
        // A pipe can be read only once, so its rows are checked as they come.
        if input.size().is_some() {
            let lines = Lines::new(input.clone(), args.shard, columns.clone());
            running.check_saved_rows(lines).map_err(JobEnd::blame_input)?;
        }
        let (mut lines, mut last) = (Lines::new(input, args.shard, columns), None::<(Line, u32)>);
        let next_attempt = move || {
            let next = match last.take() {
                Some((line, attempt)) => Some((line, attempt + 1)),
                None => lines.next().map_err(JobEnd::blame_input)?.map(|line| (line, 1)),
            };
            last = next.as_ref().filter(|(_, attempt)| *attempt < repeat.unwrap_or(1)).cloned();
            Ok(next)
        };
        let work = move |(line, attempt): (Line, u32)| running.entry(&line, attempt);
        let tally = pool::map(threads.into(), next_attempt, work, tally, context);
        progress.clear();
        if context.is_cancelled() {
            console::say(match args.resume {
                Some(_) => "To go on, run the same command again.",
                None => {
                    "To go on, add `--resume FILE` with the file that holds the rows, and \
                         don't redirect to it with `>` again."
                }
            });
        }
        let tally = tally?;

        console::say(&format!("{} in {}", tally.counts(), clock::span(clock::elapsed_ms(start))));
        if tally.usage.calls > 0 {
            console::say(&tally.usage.to_string());
        }
        let Some((least, [rate, at_best])) = args.min_pass_rate.zip(tally.pass_rates()) else {
            return Ok((tally.worst, tally.report));
        };
        console::say(&least.gate(rate).to_string());
        let result = match [rate, at_best].map(|rate| least.gate(rate).met) {
            [true, _] => Outcome::Pass,
            [false, true] => Outcome::Error,
            [false, false] => Outcome::Fail,
        };
        Ok((result, tally.report))
    }
}

pub fn exit_code(result: Outcome) -> u8 {
    let status = match result {
        Outcome::Pass => Status::Passed,
        Outcome::Fail => Status::NotMet,
        Outcome::Error => Status::Error,
    };
    status.exit_code()
}
