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

/// Scripts print logs and test reports too, so only an object at the start of a line counts. Of
/// several, the first that fails does.
fn reply_in(output: &str) -> Result<Option<Reply>> {
    static MEANT_TO_FAIL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\{(?:[^{}]*,)?\s*["']?pass(ed)?["']?\s*:\s*["']?(false|False)"#)
            .expect("it is valid")
    });
    if !output.contains('{') {
        return Ok(None);
    }
    let output = text::plain(output.trim_start_matches('\u{feff}'));
    let (mut rest, mut found) = (&*output, None::<Reply>);
    while !rest.is_empty() {
        let mut used = rest.find('\n').map_or(rest.len(), |end| end + 1);
        if rest.starts_with('{') {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter();
            let object: Option<Map<String, Value>> = values.next().and_then(Result::ok);
            if object.is_some() {
                used = values.byte_offset();
            }
            let (object, json) = (object.unwrap_or_default(), &rest[..used]);
            if object.get("pass").is_some_and(Value::is_boolean) {
                // From the text again, where a key that is given twice still shows.
                let reply = serde_json::from_str(json).context("its verdict is malformed")?;
                found = found.filter(|earlier| !earlier.pass).or(Some(reply));
            } else if MEANT_TO_FAIL.is_match(rest) {
                let line = text::one_line(json, 200);
                bail!(r#"its verdict is malformed: {line}; print JSON, as {{"pass": false}}"#);
            } else if let Some(Value::String(error)) = object.get("error")
                && object.len() == 1
                && rest[used..].trim_start().is_empty()
            {
                bail!("{error}");
            }
        }
        rest = &rest[used..];
    }
    Ok(found)
}
