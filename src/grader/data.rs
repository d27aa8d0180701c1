//! A case's data in a template, such as `{{data.gold}}`.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;
use serde_json::Value;

use super::Submission;

static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{ *data\.([^{}\n]+?) *\}\}").expect("it is valid"));

/// Puts `write(value)` in each place. What it writes is not searched again.
pub fn fill(
    template: &str,
    submission: &Submission,
    mut write: impl FnMut(String) -> String,
) -> Result<String> {
    if !template.contains("{{") {
        return Ok(template.to_owned());
    }
    let data: Value = submission.data.as_deref().unwrap_or("{}").parse()?;
    let (mut filled, mut end) = (String::new(), 0);
    for found in PLACE.captures_iter(template) {
        let (place, key) = (found.get_match(), &found[1]);
        let value = look_up(&data, key).filter(|value| !value.is_null());
        let value = value.with_context(|| {
            format!("the case's data has no `{key}`; give it with --data, or in the batch")
        })?;
        filled += &template[end..place.start()];
        filled += &write(as_text(value));
        end = place.end();
    }
    Ok(filled + &template[end..])
}

/// A list of texts becomes lines, since as JSON a list of tests would be code that tests nothing.
fn as_text(value: &Value) -> String {
    let lines = value.as_array().and_then(|items| items.iter().map(Value::as_str).collect());
    let text = value.as_str().map(String::from).or(lines.map(|lines: Vec<_>| lines.join("\n")));
    text.unwrap_or_else(|| value.to_string())
}

/// Other tools write `{{gold}}`. Here a judge would get that as it is, and judge without the value.
pub fn refuse_bare_keys(template: &str, submission: &Submission) -> Result<()> {
    let Some(data) = submission.data.as_deref().filter(|_| template.contains("{{")) else {
        return Ok(());
    };
    let data: Value = data.parse()?;
    let mut names =
        template.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0.trim()));
    match names.find(|name| data.get(name).is_some()) {
        Some(key) => bail!("write `{{{{data.{key}}}}}` for `{{{{{key}}}}}`"),
        None => Ok(()),
    }
}

/// Dots lead inside, but a key that holds dots itself wins.
fn look_up<'a>(data: &'a Value, key: &str) -> Option<&'a Value> {
    let step = |parent: &'a Value, name: &str| match parent {
        Value::Array(items) => items.get(name.parse::<usize>().ok()?),
        other => other.get(name),
    };
    data.get(key).or_else(|| key.split('.').try_fold(data, step))
}
