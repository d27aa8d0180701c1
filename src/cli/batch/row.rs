//! The line that a batch prints for one attempt at one case.

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::record::{Outcome, Status, Usage, Verdict};
use crate::text;

#[derive(Serialize)]
pub struct Row<'a> {
    pub id: Option<&'a RawValue>,
    pub line: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
    #[serde(flatten)]
    pub done: &'a Done,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<bool>,
    /// Stands for the case and what it was held to, so that `--resume` can tell if either changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<&'a str>,
}

/// What a command made of a case.
#[derive(Serialize)]
pub struct Done {
    pub result: Outcome,
    pub verdicts: Vec<Verdict>,
    pub score: Option<f64>,
    /// Why the line could not be graded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Left out unless every call had a price.
    #[serde(rename = "cost_usd", serialize_with = "cost", skip_serializing_if = "has_no_cost")]
    pub usage: Usage,
    #[serde(flatten)]
    pub job: Option<Job>,
}

#[derive(Serialize)]
pub struct Job {
    pub job: String,
    pub status: Status,
    pub rounds: u32,
    pub answer: Option<String>,
}

fn has_no_cost(usage: &Usage) -> bool {
    usage.cost_usd.is_none()
}

fn cost<S: serde::Serializer>(usage: &Usage, serializer: S) -> Result<S::Ok, S::Error> {
    usage.cost_usd.serialize(serializer)
}

impl Done {
    pub fn error(message: String) -> Self {
        let (verdicts, usage) = Default::default();
        Self {
            result: Outcome::Error,
            score: None,
            verdicts,
            error: Some(message),
            usage,
            job: None,
        }
    }
}

/// The mean of the verdicts' scores, by their graders' weights. A verdict without a score counts as
/// 1 or 0, and so does a grader that was skipped, as 0.
pub fn score<'a>(graded: impl Iterator<Item = (Option<f64>, Option<&'a Verdict>)>) -> Option<f64> {
    let (mut sum, mut total) = (0.0, 0.0);
    for (weight, verdict) in graded {
        let score = match verdict.map(|verdict| (verdict.result, verdict.score)) {
            Some((Outcome::Error, _)) => return None,
            Some((result, score)) => score.unwrap_or(f64::from(result == Outcome::Pass)),
            None => 0.0,
        };
        let weight = weight.unwrap_or(1.0);
        (sum, total) = (sum + weight * score, total + weight);
    }
    Some(sum / total).filter(|score| score.is_finite())
}

/// A label as programs and spreadsheets write it. None if the case has none.
pub fn label(value: &RawValue) -> Result<Option<bool>> {
    Ok(Some(match &*value.get().trim_matches('"').trim().to_lowercase() {
        "true" | "1" | "1.0" | "yes" | "pass" => true,
        "false" | "0" | "0.0" | "no" | "fail" => false,
        "" | "null" => return Ok(None),
        _ => bail!("its label is {}; make it true or false", text::one_line(value.get(), 80)),
    }))
}
