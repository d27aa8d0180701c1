//! A case's data in a template, such as `{{data.gold}}`.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;
use serde_json::Value;

static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{ *data\.([^{}\n]+?) *\}\}").expect("it is valid"));

/// Puts `write(value)` in each place. What it writes is not searched again.
pub fn fill(
    template: &str,
    data: Option<&str>,
    mut write: impl FnMut(String) -> String,
) -> Result<String> {
    if !template.contains("{{") {
        return Ok(template.to_owned());
    }
    let data: Value = data.unwrap_or("{}").parse()?;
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

/// Other tools write `{{gold}}` or `{{item.gold}}`. Here a judge would get that as it is, and judge
/// without the value.
pub fn refuse_other_spellings(template: &str, data: Option<&str>) -> Result<()> {
    let Some(data) = data.filter(|_| template.contains("{{")) else { return Ok(()) };
    let data: Value = data.parse()?;
    for (place, _) in template.split("{{").skip(1).filter_map(|rest| rest.split_once("}}")) {
        let place = place.trim();
        let last = place.trim_end_matches(['"', '\'', ']']).rsplit(['.', '"', '\'']).next();
        let key = [place].into_iter().chain(last).find(|key| data.get(key).is_some());
        if let Some(key) = key.filter(|_| !place.starts_with("data.")) {
            bail!("write `{{{{data.{key}}}}}` for `{{{{{place}}}}}`");
        }
    }
    Ok(())
}

/// Dots lead inside, but a key that holds dots itself wins.
fn look_up<'a>(data: &'a Value, key: &str) -> Option<&'a Value> {
    let step = |parent: &'a Value, name: &str| match parent {
        Value::Array(items) => items.get(name.parse::<usize>().ok()?),
        other => other.get(name),
    };
    data.get(key).or_else(|| key.split('.').try_fold(data, step))
}
