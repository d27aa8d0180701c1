//! Turns what a grader returned into a verdict.

use outcome_grader::Verdict;

use crate::console::show;
use crate::engine::{self, Error, Object, Result, Value};

const KEYS: [&str; 5] = ["pass", "score", "reasons", "criterion", "details"];
const WANTED: &str =
    "return true or false, a score from 0 to 1, or a verdict such as {pass: false, reasons: [...]}";

/// `grader` is what messages call the code that returned `value`.
pub fn from_value(value: &Value, grader: &str, min_score: &Value) -> Result<Verdict> {
    let refuse = |remedy: &str| Error(format!("{grader} returned {}; {remedy}", show(value)));
    if let Some(passed) = value.as_bool() {
        return Ok(Verdict { passed, ..Verdict::pass() });
    }
    if let Some(score) = as_score(value) {
        return from_score(score, min_score);
    }
    match value.as_object() {
        Some(object) if !value.is_array() && !value.is_function() => from_object(object, refuse),
        _ => Err(refuse(WANTED)),
    }
}

fn as_score(value: &Value) -> Option<f64> {
    value.as_number().filter(|score| (0.0..=1.0).contains(score))
}

fn from_score(score: f64, min_score: &Value) -> Result<Verdict> {
    let least = if min_score.is_undefined() { Some(1.0) } else { as_score(min_score) };
    let least = least.ok_or_else(|| {
        format!("the option `min_score` is {}; give a number from 0 to 1", show(min_score))
    })?;
    let verdict = match score >= least {
        true => Verdict::pass(),
        false => Verdict::fail(format!("scored {score}, below {least}")),
    };
    Ok(Verdict { score: Some(score), ..verdict })
}

fn from_object(object: &Object, refuse: impl Fn(&str) -> Error) -> Result<Verdict> {
    let keys: Vec<String> = object.keys().collect::<rquickjs::Result<_>>()?;
    if let Some(key) = keys.iter().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(refuse(&format!("a verdict has no key `{key}`, only {}", KEYS.join(", "))));
    }
    if keys.is_empty() {
        return Err(refuse(WANTED));
    }
    let field = |key: &str| -> Result<Option<Value>> { Ok(object.get(key)?) };
    let passed = field("pass")?.and_then(|pass| pass.as_bool());
    let passed = passed.ok_or_else(|| refuse("`pass` must be true or false"))?;
    let mut verdict = Verdict { passed, ..Verdict::pass() };
    if let Some(score) = field("score")? {
        let score = as_score(&score).ok_or_else(|| refuse("`score` must be from 0 to 1"))?;
        verdict.score = Some(score);
    }
    if let Some(reasons) = field("reasons")? {
        let reasons: Vec<Value> = if reasons.is_array() { reasons.get()? } else { vec![reasons] };
        let texts: Option<_> = reasons.iter().map(engine::text).collect();
        verdict.reasons =
            texts.ok_or_else(|| refuse("`reasons` must be text or a list of text"))?;
    }
    if let Some(criterion) = field("criterion")? {
        let text = engine::text(&criterion).ok_or_else(|| refuse("`criterion` must be text"))?;
        verdict.criterion = Some(text);
    }
    if let Some(details) = field("details")? {
        let not_json = |cause: &str| refuse(&format!("`details` must be JSON{cause}"));
        let json = object.ctx().json_stringify(details);
        let json = json.map_err(|error| not_json(&format!(": {}", Error::from(error).0)))?;
        verdict.details = Some(json.ok_or_else(|| not_json(""))?.to_string()?);
    }
    Ok(verdict)
}
