//! Makes the row for one attempt at one case, or finds it in the file of `--resume`.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Batch;
use super::case::{self, Case, Shape};
use super::finished::Finished;
use super::lines::{Line, Lines};
use super::row::{self, Done, Row};
use super::tally::Entry;
use crate::context::RunContext;
use crate::digest::Digest;
use crate::job_end::JobEnd;
use crate::record::{Finding, FindingCode, Outcome, Usage, Verdict};
use crate::report::{console, junit};
use crate::text;

pub struct Running {
    pub batch: Batch,
    pub shape: Shape,
    pub finished: Option<Finished>,
    pub context: RunContext,
}

impl Running {
    /// Finds a saved row that no longer fits, before a new row could be added beside it.
    pub fn check_saved_rows(&self, mut lines: Lines) -> Result<()> {
        let Some(finished) = &self.finished else { return Ok(()) };
        if finished.is_empty()? {
            return Ok(());
        }
        while let Some(line) = lines.next()? {
            self.context.check()?;
            let Ok(case) = self.shape.case(&line) else { continue };
            let key = self.key(&case);
            for attempt in 1..=self.batch.repeat.unwrap_or(1) {
                finished.row(line.number, attempt, &key)?;
            }
        }
        Ok(())
    }

    /// Fails only where no other line would fare better.
    pub fn entry(&self, line: &Line, attempt: u32) -> Result<Entry> {
        let Batch { args, work, .. } = &self.batch;
        let case = self.shape.case(line);
        let read = case.as_ref().ok();
        let id = read.and_then(|case| case.json("id"));
        let (data, key) = (read.and_then(|case| self.data(case)), read.map(|case| self.key(case)));
        if let Some((finished, key)) = self.finished.as_ref().zip(key.as_ref())
            && let Some(json) =
                finished.row(line.number, attempt, key).map_err(JobEnd::blame_input)?
        {
            return self.old_entry(line, id, json);
        }
        read.iter().flat_map(|case| &case.ignored).for_each(|key| self.warn_of_key(key));
        let value = |flag, path: &Option<String>| self.value(flag, path.as_ref()?, data, read?);
        let group = value("--group-by", &args.group_by);
        let label = value("--label", &args.label).map_or(Ok(None), row::label);

        let done = match (&case, &label) {
            (Ok(case), Ok(_)) => work(case, data),
            (Err(error), _) | (_, Err(error)) => Err(anyhow::anyhow!("{error:#}")),
        };
        let done = done.unwrap_or_else(|e| Done::error(format!("line {}: {e:#}", line.number)));
        // Ctrl-C may have cut a grader short. A job or a model's verdict shows whether it was.
        if done.result == Outcome::Error || (done.job.is_none() && done.usage.calls == 0) {
            self.context.check()?;
        }
        let (attempt, label) = (self.batch.repeat.map(|_| attempt), label.unwrap_or_default());
        let row =
            Row { id, line: line.number, attempt, done: &done, group, label, key: key.as_deref() };
        let json = console::inert_json(&serde_json::to_string(&row)?).into_owned() + "\n";
        self.finished.iter().try_for_each(|finished| finished.add(&json))?;
        let Done { result, usage, mut verdicts, error, .. } = done;
        let failure = error.map(|error| Verdict::new(Outcome::Error, vec![error]));
        verdicts.extend(failure.map(|verdict| verdict.signed("input", 1)));
        let report = self.report(line, id, verdicts);
        Ok(Entry { json, result, usage, is_old: false, end: line.end, report })
    }

    fn data<'a>(&'a self, case: &'a Case) -> Option<&'a str> {
        case.json("data").map(RawValue::get).or(self.batch.data.as_deref())
    }

    /// Rows from every release are compared by it, so what it covers can't change.
    fn key(&self, case: &Case) -> String {
        let (setup, args) = ((self.batch.setup)(case), &self.batch.args);
        let more = [args.group_by.as_deref(), args.label.as_deref(), self.data(case)];
        let own = case.values().filter(|(key, _)| *key != "data");
        let own = own.flat_map(|(key, value)| [key, value.get()]);
        let texts = more.map(Option::unwrap_or_default).into_iter().chain(own);
        let digest = Digest::of_parts(texts.map(str::as_bytes).chain([&setup.bytes()[..]]));
        hex::encode(&digest.bytes()[..8])
    }

    fn old_entry(&self, line: &Line, id: Option<&RawValue>, mut json: String) -> Result<Entry> {
        #[derive(Deserialize)]
        struct Old {
            result: Outcome,
            verdicts: Vec<Verdict>,
        }
        let Old { result, mut verdicts } = serde_json::from_str(&json)?;
        if self.batch.progress.no_content {
            verdicts.iter_mut().for_each(Verdict::hide_content);
            let hidden = serde_json::value::to_raw_value(&verdicts)?;
            let mut row: IndexMap<String, &RawValue> = serde_json::from_str(&json)?;
            row.insert("verdicts".into(), &hidden);
            row.entry("answer".into()).and_modify(|answer| *answer = RawValue::NULL);
            json = serde_json::to_string(&row)?;
        }
        let (json, report) =
            (console::inert_json(json.trim_end()), self.report(line, id, verdicts));
        let json = json.into_owned() + "\n";
        Ok(Entry { json, result, usage: Usage::default(), is_old: true, end: line.end, report })
    }

    fn report(
        &self,
        line: &Line,
        id: Option<&RawValue>,
        verdicts: Vec<Verdict>,
    ) -> Option<junit::Case> {
        self.batch.with_report.then(|| {
            let name = id.map_or_else(
                || format!("line {}", line.number),
                |id| serde_json::from_str(id.get()).unwrap_or_else(|_| id.to_string()),
            );
            junit::Case { name, verdicts }
        })
    }

    /// What `flag` names in the case.
    fn value<'a>(
        &self,
        flag: &str,
        path: &str,
        data: Option<&'a str>,
        case: &'a Case,
    ) -> Option<&'a RawValue> {
        let in_data = || case::look_up(data?, path.strip_prefix("data.").unwrap_or(path));
        let found = in_data().or(case.json(path));
        if found.is_none() {
            self.warn(format!("some cases have no `{path}` for {flag}"));
        }
        found
    }

    fn warn_of_key(&self, key: &str) {
        let keys: Vec<_> = self.batch.keys.iter().map(|key| format!("`{key}`")).collect();
        let (last, others) = keys.split_last().expect("a line has keys");
        let hint = match key {
            "graders" | "rubric" => "`grade --case-graders` reads it",
            _ => "with --map, other keys become data",
        };
        self.warn(format!(
            "ignored the key `{}`; a line has {} and {last}, and {hint}",
            text::one_line(key, 80),
            others.join(", ")
        ));
    }

    fn warn(&self, message: String) {
        self.batch.progress.warn(Finding::warning(FindingCode::UnknownKey, message));
    }
}
