//! Prints a batch's rows in order, counts them, and shows its progress.

use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Progress;
use crate::grading::pool::Sink;
use crate::record::{Outcome, Usage};
use crate::report::junit;
use crate::text;

/// How often progress goes to a log, which has no status line.
const LOG_EVERY: Duration = Duration::from_secs(10);

pub struct Entry {
    pub json: String,
    pub result: Outcome,
    pub usage: Usage,
    /// It was in the file of `--resume`.
    pub is_old: bool,
    /// How far into the batch's file its case ends.
    pub end: u64,
    pub report: Option<junit::Case>,
}

pub struct Tally {
    progress: Arc<Progress>,
    /// Indexed by `Outcome`.
    counts: [u64; 3],
    old: u64,
    /// A shard with no case of its own passes.
    pub worst: Outcome,
    pub usage: Usage,
    pub report: Vec<junit::Case>,
    read: u64,
    size: Option<u64>,
    logged: Instant,
    prints: bool,
    prints_to_terminal: bool,
}

impl Tally {
    pub fn new(progress: Arc<Progress>, size: Option<u64>, prints: bool) -> Self {
        Self {
            progress,
            counts: [0; 3],
            old: 0,
            worst: Outcome::Pass,
            usage: Usage::default(),
            report: Vec::new(),
            read: 0,
            size,
            logged: Instant::now(),
            prints,
            prints_to_terminal: std::io::stdout().is_terminal(),
        }
    }

    pub fn counts(&self) -> String {
        let [passed, failed, errors] = self.counts;
        let (cases, errors) =
            (text::count(passed + failed + errors, "case"), text::count(errors, "error"));
        let old = if self.old > 0 { format!(" ({} done before)", self.old) } else { String::new() };
        format!("graded {cases}{old}: {passed} passed, {failed} failed, {errors}")
    }

    /// With the errors as fails, and as passes. None if there was no case.
    pub fn pass_rates(&self) -> Option<[f64; 2]> {
        let [passed, failed, errors] = self.counts.map(|count| count as f64);
        let all = passed + failed + errors;
        (all > 0.0).then(|| [passed / all, (passed + errors) / all])
    }
}

impl Sink for Tally {
    type Item = Entry;

    fn weight(entry: &Entry) -> usize {
        size_of::<Entry>() + entry.json.capacity()
    }

    /// Unlike other output, rows that can't be written end the run: they are its whole point.
    fn take(&mut self, entry: Entry) -> Result<()> {
        let print = || std::io::stdout().write_all(entry.json.as_bytes());
        match self.prints_to_terminal {
            _ if !self.prints => Ok(()),
            true => self.progress.above_status(print),
            false => print(),
        }
        .context("cannot write the results")?;
        self.counts[entry.result as usize] += 1;
        self.worst = self.worst.max(entry.result);
        self.usage += entry.usage;
        self.old += u64::from(entry.is_old);
        self.read = entry.end;
        self.report.extend(entry.report);
        Ok(())
    }

    fn tick(&mut self) {
        let share = self.size.and_then(|size| (self.read * 100).checked_div(size));
        let status = self.counts() + &share.map(|share| format!(" ({share}%)")).unwrap_or_default();
        if std::io::stderr().is_terminal() {
            self.progress.show(&status);
        } else if self.logged.elapsed() >= LOG_EVERY {
            self.progress.say(&status);
            self.logged = Instant::now();
        }
    }
}
