//! Grades each line of a JSONL file, and prints a line for each, in order.

use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::value::RawValue;

use super::cases::{Case, Line, Lines};
use super::{Args, GradeCommand, Input};
use crate::grading::pool::{self, Sink};
use crate::job_end::JobEnd;
use crate::process::Captured;
use crate::record::FindingCode;
use crate::record::{Finding, Outcome, Status, Verdict};
use crate::report::{console, junit};
use crate::{clock, text};

/// How often progress goes to a log, which has no status line.
const LOG_EVERY: Duration = Duration::from_secs(10);

#[derive(Serialize)]
struct Row<'a> {
    id: Option<&'a RawValue>,
    line: u64,
    result: Outcome,
    verdicts: &'a [Verdict],
    /// Why the line could not be graded.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

struct Graded {
    json: String,
    result: Outcome,
    end: u64,
    report: Option<junit::Case>,
}

pub fn run(grader: GradeCommand, input: Input, args: &Args) -> Result<(Outcome, Vec<junit::Case>)> {
    // A grader that doesn't compile is one error, not one for each line.
    for check in &grader.grading.checks {
        check.require_ready(&grader.grading.context)?;
    }
    let grader = Arc::new(grader);
    let tally = Tally::new(grader.clone(), input.size());
    let mut lines = Lines::new(input, args.shard);
    let (worker, with_report) = (grader.clone(), args.junit.is_some());
    let tally = pool::map(
        threads(args).into(),
        move || lines.next().map_err(JobEnd::blame_input),
        move |line| worker.grade_line(&line, with_report),
        tally,
        &grader.grading.context,
    );
    grader.progress.clear();
    let tally = tally?;
    let time = clock::span(clock::elapsed_ms(tally.start));
    console::say(&format!("{} in {time}", tally.counts()));
    let usage = grader.grading.usage();
    if usage.calls > 0 {
        console::say(&usage.to_string());
    }
    Ok((tally.worst, tally.report))
}

pub fn threads(args: &Args) -> u16 {
    match args.jobs {
        Some(jobs) => jobs.get(),
        None => std::thread::available_parallelism().map_or(1, |cores| cores.get() as u16),
    }
}

impl GradeCommand {
    /// Fails only where no other line would fare better.
    fn grade_line(&self, line: &Line, with_report: bool) -> Result<Graded> {
        let case = line.case();
        let id = case.as_ref().ok().and_then(|case| case.id);
        for key in line.unknown_keys() {
            let message = format!(
                "ignored the key `{}`; a line has `id`, `task`, `answer`, `data` and `dir`",
                text::one_line(&key, 80)
            );
            self.progress.warn(Finding::warning(FindingCode::UnknownKey, message));
        }
        let (mut verdicts, error) = match case.and_then(|case| self.grade_case(&case)) {
            Ok(verdicts) => (verdicts, None),
            Err(error) if JobEnd::from_error(&error).status == Status::Interrupted => {
                return Err(error);
            }
            Err(error) => (Vec::new(), Some(format!("line {}: {error:#}", line.number))),
        };
        // Ctrl-C may have cut a grader short.
        self.grading.context.check()?;
        let result = Outcome::overall(&verdicts);
        let row =
            Row { id, line: line.number, result, verdicts: &verdicts, error: error.as_deref() };
        let json = console::inert_json(&serde_json::to_string(&row)?).into_owned() + "\n";
        let report = with_report.then(|| {
            let failure = error.map(|error| Verdict::new(Outcome::Error, vec![error]));
            verdicts.extend(failure.map(|verdict| verdict.signed("input", 1)));
            let name = id.map_or_else(
                || format!("line {}", line.number),
                |id| serde_json::from_str(id.get()).unwrap_or_else(|_| id.to_string()),
            );
            junit::Case { name, verdicts }
        });
        Ok(Graded { json, result, end: line.end, report })
    }

    fn grade_case(&self, case: &Case) -> Result<Vec<Verdict>> {
        let mut submission = match case.directory(&self.directory)? {
            Some(directory) => self.grading.submission(&directory),
            None => self.defaults.clone(),
        };
        submission.task = case.task()?.map_or_else(|| self.defaults.task.clone(), Arc::from);
        submission.data = case.data.map(|data| data.get().into()).or(self.defaults.data.clone());
        submission.lacks_answer = case.answer()?.is_none();
        match case.answer()? {
            Some(answer) => submission.answer = Captured::of(answer.as_bytes()).into(),
            None => self.allow_no_answer("give the line an `answer`")?,
        }
        self.grade(&submission)
    }
}

/// Prints the rows and counts them.
struct Tally {
    grader: Arc<GradeCommand>,
    /// Indexed by `Outcome`.
    counts: [u64; 3],
    /// A shard with no case of its own passes.
    worst: Outcome,
    report: Vec<junit::Case>,
    read: u64,
    size: Option<u64>,
    start: Instant,
    logged: Instant,
    prints_to_terminal: bool,
}

impl Tally {
    fn new(grader: Arc<GradeCommand>, size: Option<u64>) -> Self {
        Self {
            grader,
            counts: [0; 3],
            worst: Outcome::Pass,
            report: Vec::new(),
            read: 0,
            size,
            start: Instant::now(),
            logged: Instant::now(),
            prints_to_terminal: std::io::stdout().is_terminal(),
        }
    }

    fn counts(&self) -> String {
        let [passed, failed, errors] = self.counts;
        let (cases, errors) =
            (text::count(passed + failed + errors, "case"), text::count(errors, "error"));
        format!("graded {cases}: {passed} passed, {failed} failed, {errors}")
    }
}

impl Sink for Tally {
    type Item = Graded;

    fn weight(graded: &Graded) -> usize {
        size_of::<Graded>() + graded.json.capacity()
    }

    /// Unlike other output, rows that can't be written end the run: they are its whole point.
    fn take(&mut self, graded: Graded) -> Result<()> {
        let print = || std::io::stdout().write_all(graded.json.as_bytes());
        match self.prints_to_terminal {
            true => self.grader.progress.above_status(print),
            false => print(),
        }
        .context("cannot write the results")?;
        self.counts[graded.result as usize] += 1;
        self.worst = self.worst.max(graded.result);
        self.read = graded.end;
        self.report.extend(graded.report);
        Ok(())
    }

    fn tick(&mut self) {
        let share = self.size.and_then(|size| (self.read * 100).checked_div(size));
        let status = self.counts() + &share.map(|share| format!(" ({share}%)")).unwrap_or_default();
        if std::io::stderr().is_terminal() {
            self.grader.progress.show(&status);
        } else if self.logged.elapsed() >= LOG_EVERY {
            self.grader.progress.say(&status);
            self.logged = Instant::now();
        }
    }
}
