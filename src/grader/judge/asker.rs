//! Asks a model for verdicts, and all but gives up on one that keeps failing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};

use super::reply;
use crate::context::RunContext;
use crate::job_end::JobEnd;
use crate::model;
use crate::process::secrets;
use crate::record::Verdict;

const ATTEMPTS: u32 = 3;
/// Cases in a row without a verdict, before and after the first verdict has shown that it works.
const MAX_FAILURES_AT_FIRST: u32 = 5;
const MAX_FAILURES: u32 = 20;
/// An outage may end, so after this many skipped cases it is tried again, and then at each doubling.
const SKIPPED_BEFORE_RETRY: u64 = 64;

/// One for each grader, shared by all the cases of a batch.
#[derive(Default)]
pub struct Asker(Mutex<Record>);

#[derive(Default)]
struct Record {
    has_worked: bool,
    failures: u32,
    /// Why cases are skipped.
    given_up: Option<String>,
    skipped: u64,
}

impl Asker {
    /// Asks about `material` until there is a verdict. `attempt` gets a text to add to its
    /// instructions, and returns the reply, or what was wrong with it.
    pub fn ask_for(
        &self,
        who: &str,
        material: &str,
        context: &RunContext,
        parse: impl Fn(&str) -> Result<Verdict, String>,
        attempt: impl FnMut(&str) -> Result<Result<String, String>>,
    ) -> Result<Verdict> {
        if let Some(why) = self.record().skip() {
            bail!("{why}");
        }
        let parse = |reply: &str| parse(reply::after_thinking(&secrets::masked(reply), material));
        let verdict = until_usable(who, context, parse, attempt);
        let mut record = self.record();
        match &verdict {
            Ok(_) => *record = Record { has_worked: true, ..Record::default() },
            Err(error) if error.is::<JobEnd>() || model::is_about_length(error) => {}
            Err(error) => {
                record.failures += 1;
                let most = if record.has_worked { MAX_FAILURES } else { MAX_FAILURES_AT_FIRST };
                if record.failures == most {
                    let why =
                        format!("{who} failed on {most} cases in a row, so it is now skipped");
                    context.observer.progress(&why);
                    record.given_up = Some(format!("{why}: {error:#}"));
                }
            }
        }
        verdict
    }

    pub fn given_up(&self) -> Option<String> {
        self.record().given_up.clone()
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Record {
    /// Why this case is not asked about.
    fn skip(&mut self) -> Option<String> {
        let why = self.given_up.clone()?;
        self.skipped += 1;
        (self.skipped < SKIPPED_BEFORE_RETRY || !self.skipped.is_power_of_two()).then_some(why)
    }
}

fn until_usable(
    who: &str,
    context: &RunContext,
    parse: impl Fn(&str) -> Result<Verdict, String>,
    mut attempt: impl FnMut(&str) -> Result<Result<String, String>>,
) -> Result<Verdict> {
    let mut problem = String::new();
    for number in 0..ATTEMPTS {
        let mut reminder = "";
        if number > 0 {
            context.observer.progress(&format!("{who} gave no usable verdict; asking again"));
            reminder = "\n\nAn earlier reply could not be used. Keep it short, and send only the JSON object.";
        }
        match attempt(reminder)?.and_then(|reply| parse(&reply)) {
            Ok(verdict) => return Ok(verdict),
            Err(flaw) => problem = flaw,
        }
    }
    bail!("{who} gave no usable verdict in {ATTEMPTS} attempts; the last time, {problem}")
}
