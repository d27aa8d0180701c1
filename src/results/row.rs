//! One line of results: one attempt at one case.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::record::{Outcome, Verdict};
use crate::text;

const MOST_REASONS: usize = 5;
const REASON_BYTES: usize = 600;
const ANSWER_BYTES: usize = 2000;
const NAME_BYTES: usize = 200;
/// Parts of an id that lie deeper are compared as they were written.
const DEEPEST: usize = 8;

/// An id or a group. It stays as text, so that no long number is rounded.
pub type Json = Box<RawValue>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub id: Option<Json>,
    pub group: Option<Json>,
    /// The rows of the Python package have none, and get their own line's number.
    #[serde(default)]
    pub line: u32,
    /// Stands for the case and what it was held to.
    pub key: Option<String>,
    pub attempt: Option<u32>,
    pub result: Outcome,
    #[serde(default)]
    pub verdicts: Vec<Verdict>,
    pub error: Option<String>,
    pub score: Option<f64>,
    pub label: Option<bool>,
    pub cost_usd: Option<f64>,
    pub job: Option<String>,
    pub status: Option<String>,
    pub rounds: Option<u32>,
    pub answer: Option<String>,
}

impl Row {
    /// Keeps only as much text as a report can show.
    pub fn parse(line: &[u8], with_content: bool) -> Result<Self> {
        // Serde would take an array as the fields in order.
        ensure!(
            line.starts_with(b"{"),
            "it is not a JSON object; give the rows that `grade --batch` or `run --batch` printed"
        );
        let mut row: Self = serde_json::from_slice(line).map_err(|error| explain(line, &error))?;
        let mut scores = row.verdicts.iter().filter_map(|verdict| verdict.score).chain(row.score);
        ensure!(scores.all(|score| (0.0..=1.0).contains(&score)), "a `score` is not from 0 to 1");
        ensure!(row.cost_usd.is_none_or(|cost| cost >= 0.0), "its `cost_usd` is below 0");
        for value in row.id.iter_mut().chain(&mut row.group) {
            *value = RawValue::from_string(one_spelling(value, DEEPEST))?;
        }
        let last_round = row.verdicts.iter().map(|verdict| verdict.round).max();
        row.verdicts.retain(|verdict| Some(verdict.round) == last_round);
        if !with_content {
            row.verdicts.iter_mut().for_each(Verdict::hide_content);
            (row.answer, row.error) = (None, None);
        }
        row.shorten();
        Ok(row)
    }

    fn shorten(&mut self) {
        let is_listed = self.result != Outcome::Pass || self.is_false_pass();
        let answer = self.answer.take().filter(|_| is_listed);
        self.answer = answer.map(|answer| text::excerpt(&answer, ANSWER_BYTES));
        self.error = self.error.take().map(|error| text::excerpt(&error, REASON_BYTES));
        for verdict in &mut self.verdicts {
            let reasons = std::mem::take(&mut verdict.reasons);
            if is_listed {
                let kept = reasons.iter().take(MOST_REASONS);
                verdict.reasons.extend(kept.map(|reason| text::excerpt(reason, REASON_BYTES)));
                if reasons.len() > MOST_REASONS {
                    verdict.reasons.push(format!("[and {} more]", reasons.len() - MOST_REASONS));
                }
            }
            verdict.criterion = verdict.criterion.take().map(|it| text::one_line(&it, NAME_BYTES));
            verdict.files.clear();
        }
    }

    pub fn is_false_pass(&self) -> bool {
        self.result == Outcome::Pass && self.label == Some(false)
    }

    pub fn name(&self) -> CaseName {
        CaseName { id: self.id.clone(), group: self.group.clone(), line: self.line }
    }

    /// Why it did not pass, in one line. It is empty if the row doesn't say.
    pub fn cause(&self) -> String {
        let verdict = self.verdicts.iter().find(|verdict| verdict.result == self.result);
        let cause = self.error.clone().or_else(|| {
            let verdict = verdict?;
            Some(match verdict.reasons.first().or(verdict.criterion.as_ref()) {
                Some(reason) => format!("{}: {reason}", text::one_line(&verdict.grader, 40)),
                None => verdict.grader.clone(),
            })
        });
        text::one_line(&cause.or_else(|| self.status.clone()).unwrap_or_default(), NAME_BYTES)
    }
}

fn explain(line: &[u8], error: &serde_json::Error) -> anyhow::Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let cause = format!("{} at column {}", text::one_line(cause, NAME_BYTES), error.column());
    match serde_json::from_slice::<BTreeMap<String, IgnoredAny>>(line) {
        Ok(keys) if !keys.contains_key("result") => anyhow!(
            "it has no `result`; if this is a file of cases, give it to `grade --batch` or \
             `run --batch`, and give their output to `results`"
        ),
        Ok(_) => anyhow!("it is not a row of a batch: {cause}"),
        Err(_) => anyhow!("it is not valid JSON: {cause}; each row must be whole, on one line"),
    }
}

/// The same text for the same value, whatever its spaces, escapes and order of keys.
fn one_spelling(value: &RawValue, depth: usize) -> String {
    let json = value.get();
    let quoted = |text: String| serde_json::Value::from(text).to_string();
    let respelt = match json.as_bytes().first() {
        Some(b'"') => serde_json::from_str(json).map(quoted),
        Some(b'[') if depth > 0 => serde_json::from_str(json).map(|items: Vec<&RawValue>| {
            let items: Vec<_> = items.iter().map(|item| one_spelling(item, depth - 1)).collect();
            format!("[{}]", items.join(","))
        }),
        Some(b'{') if depth > 0 => serde_json::from_str(json).map(|map: BTreeMap<_, &RawValue>| {
            let pair = |(key, value)| format!("{}:{}", quoted(key), one_spelling(value, depth - 1));
            format!("{{{}}}", map.into_iter().map(pair).collect::<Vec<_>>().join(","))
        }),
        _ => return json.into(),
    };
    // Half a surrogate pair is valid JSON, but no Rust string.
    respelt.unwrap_or_else(|_| json.into())
}

/// An id or a group for people to read: a string loses its quotes.
pub fn readable(value: &RawValue) -> String {
    let string = serde_json::from_str::<String>(value.get()).ok();
    let string = string.map(|string| text::one_line(&string, NAME_BYTES));
    string.filter(|it| !it.is_empty()).unwrap_or_else(|| text::one_line(value.get(), NAME_BYTES))
}

#[derive(Clone, Serialize)]
pub struct CaseName {
    pub id: Option<Json>,
    pub group: Option<Json>,
    pub line: u32,
}

impl CaseName {
    /// With its quotes, since the id `"1"` is not the id `1`.
    pub fn exact(&self) -> String {
        let json = |value: &Json| text::one_line(value.get(), NAME_BYTES);
        let case = match &self.id {
            Some(id) => format!("the id {}", json(id)),
            None => format!("line {} with no id", self.line),
        };
        match &self.group {
            Some(group) => format!("{case} in the group {}", json(group)),
            None => case,
        }
    }
}

impl fmt::Display for CaseName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.id {
            Some(id) => f.write_str(&readable(id))?,
            None => write!(f, "line {}", self.line)?,
        }
        self.group.iter().try_for_each(|group| write!(f, " ({})", readable(group)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_has_one_spelling_and_keeps_every_digit() {
        let written = r#"{"b": [1, "\u0061"], "a": 12345678901234567890123}"#;
        assert_eq!(
            one_spelling(serde_json::from_str(written).unwrap(), DEEPEST),
            r#"{"a":12345678901234567890123,"b":[1,"a"]}"#
        );
    }
}
