//! The verdict that a script or command may print as JSON. It can fail work whose exit code would
//! pass, and never the reverse, since the work under test may have printed it.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::record::{Outcome, Verdict};
use crate::spec::yaml::one_or_many;
use crate::text;

#[derive(Deserialize)]
pub struct Reply {
    pub pass: bool,
    score: Option<f64>,
    #[serde(default, deserialize_with = "one_or_many")]
    reasons: Vec<String>,
    criterion: Option<String>,
}

impl Reply {
    pub fn verdict(self, has_exited_0: bool) -> Verdict {
        let Self { pass, score, reasons, criterion } = self;
        Verdict { score, criterion, ..Verdict::decided(pass && has_exited_0, reasons) }
    }
}

/// Adds what `output` says to a verdict that went by the exit code alone.
pub fn amend(by_exit_code: Verdict, output: &str) -> Result<Verdict> {
    let has_exited_0 = by_exit_code.result == Outcome::Pass;
    let reply = match reply_in(output) {
        Ok(Some(reply)) if has_exited_0 || !reply.pass => reply,
        Err(error) if has_exited_0 => return Err(error),
        _ => return Ok(by_exit_code),
    };
    let mut verdict = reply.verdict(has_exited_0);
    if verdict.reasons.is_empty() && verdict.result == Outcome::Fail {
        verdict.reasons = by_exit_code.reasons;
        if verdict.reasons.is_empty() {
            verdict.reasons.push(text::excerpt(output.trim_end(), 64 << 10));
        }
    }
    Ok(verdict)
}

/// Scripts print logs and test reports too, so only an object with a boolean `pass` is a verdict.
/// Of several, the first that fails counts.
fn reply_in(output: &str) -> Result<Option<Reply>> {
    static MEANT_TO_FAIL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)^\{([^{}]*,|[^\n]*[,{])?\s*["']?pass(ed)?["']?\s*:\s*["']?false"#)
            .expect("it is valid")
    });
    if !output.contains('{') {
        return Ok(None);
    }
    let output = text::plain(output);
    let (mut rest, mut found) = (&*output, None::<Reply>);
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        let object: Option<Map<String, Value>> = values.next().and_then(Result::ok);
        let end_of_line = || rest.find('\n').unwrap_or(rest.len());
        let used = if object.is_some() { values.byte_offset() } else { end_of_line() };
        let is_malformed =
            object.as_ref().map_or_else(|| MEANT_TO_FAIL.is_match(rest), is_misspelt);
        let (object, (json, after)) = (object.unwrap_or_default(), rest.split_at(used));
        let is_verdict = object.get("pass").is_some_and(Value::is_boolean);
        if let Some(Value::String(error)) = object.get("error")
            && (is_verdict || (object.len() == 1 && after.trim_start().is_empty()))
            && !error.is_empty()
        {
            bail!("{error}");
        }
        if is_verdict {
            // From the text again, where a key that is given twice still shows.
            let reply = serde_json::from_str(json).context("its verdict is malformed")?;
            found = found.filter(|earlier| !earlier.pass).or(Some(reply));
        } else if is_malformed {
            let line = text::one_line(json, 200);
            bail!(r#"its verdict is malformed: {line}; print JSON, as {{"pass": false}}"#);
        }
        rest = after;
    }
    Ok(found)
}

/// Whether an object may be meant as a verdict that fails. A count of tests is not.
fn is_misspelt(object: &Map<String, Value>) -> bool {
    let is_verdicts = |key: &String| {
        ["pass", "passed", "score", "reasons", "criterion"].contains(&&*key.to_lowercase())
    };
    let has_no_other_key = object.keys().all(is_verdicts);
    let says = |(key, value): (&String, &Value)| match &*key.to_lowercase() {
        "pass" | "passed" => Some(match value {
            Value::Bool(passed) => !passed,
            Value::String(word) => ["false", "no", "fail"].contains(&&*word.to_lowercase()),
            _ => has_no_other_key && (value.is_null() || value == 0),
        }),
        _ => None,
    };
    object.iter().find_map(says).unwrap_or(has_no_other_key && object.contains_key("reasons"))
}
