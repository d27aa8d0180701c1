//! Typed access to a check's options, with `{from_data: key}` resolved.

use outcome_grader::Submission;
use serde_json::{Map, Value};

use crate::{quote, shorten};

const FROM_DATA: &str = "from_data";

/// A check's options. Every error names the option at fault.
#[derive(Debug)]
pub struct Options(Map<String, Value>);

impl Options {
    /// Reads the submission's options, which must be one or more of `known`.
    pub fn of(submission: &Submission, known: &[&str]) -> Result<Self, String> {
        Self::parse(&submission.options(), || submission.data(), known)
    }

    /// Parses options from JSON. `data` is called only if an option refers to it.
    pub fn parse(
        json: &str,
        data: impl FnOnce() -> String,
        known: &[&str],
    ) -> Result<Self, String> {
        let mut options = match serde_json::from_str(json) {
            Ok(Value::Object(options)) => options,
            _ => {
                return Err(format!("expected a mapping of options, found {}", quote(json)));
            }
        };
        if options.is_empty() {
            return Err(format!("no options; choose from: {}", known.join(", ")));
        }
        if let Some(name) = options.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(format!(
                "unknown option `{}`; choose from: {}",
                shorten(name, 80),
                known.join(", ")
            ));
        }
        if options.values().any(refers_to_data) {
            let data = parse_data(&data())?;
            for (name, value) in &mut options {
                resolve(value, &data).map_err(|error| format!("option `{name}`: {error}"))?;
            }
        }
        Ok(Self(options))
    }

    /// The option's value, whatever its type.
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// A string, or a number as it is written.
    pub fn text(&self, name: &str) -> Result<Option<String>, String> {
        self.typed(name, "text", as_text)
    }

    /// The same, for an option that the caller goes on to read as a number.
    pub fn number_text(&self, name: &str) -> Result<Option<String>, String> {
        self.typed(name, "a number", as_text)
    }

    /// Text that is not empty.
    pub fn path(&self, name: &str) -> Result<Option<String>, String> {
        self.typed(name, "a path", as_filled_text)
    }

    /// One text or a list of them; an empty result means that the option is absent.
    /// An empty list or text is refused, because it would check nothing.
    pub fn texts(&self, name: &str) -> Result<Vec<String>, String> {
        let items = match self.value(name) {
            None => return Ok(Vec::new()),
            Some(Value::Array(items)) if !items.is_empty() => items.as_slice(),
            Some(single) => std::slice::from_ref(single),
        };
        items
            .iter()
            .map(|item| {
                as_filled_text(item).ok_or_else(|| {
                    wrong_type(name, "non-empty text or a non-empty list of it", item)
                })
            })
            .collect()
    }

    /// A mapping whose values may refer to the data at any depth; an empty result means that the
    /// option is absent. Other options are not searched so, since a schema may name any key.
    pub fn mapping(
        &self,
        name: &str,
        data: impl FnOnce() -> String,
    ) -> Result<Map<String, Value>, String> {
        let filled = |value: &Value| value.as_object().filter(|it| !it.is_empty()).cloned();
        let mut mapping = self.typed(name, "a non-empty mapping", filled)?.unwrap_or_default();
        if mapping.values().any(holds_reference) {
            let data = parse_data(&data())?;
            for value in mapping.values_mut() {
                resolve_all(value, &data).map_err(|error| format!("option `{name}`: {error}"))?;
            }
        }
        Ok(mapping)
    }

    /// A whole number from 0.
    pub fn count(&self, name: &str) -> Result<Option<u64>, String> {
        self.typed(name, "a whole number from 0", Value::as_u64)
    }

    /// A boolean that is false by default.
    pub fn flag(&self, name: &str) -> Result<bool, String> {
        Ok(self.typed(name, "true or false", Value::as_bool)? == Some(true))
    }

    fn typed<T>(
        &self,
        name: &str,
        expected: &str,
        convert: fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        self.value(name)
            .map(|value| convert(value).ok_or_else(|| wrong_type(name, expected, value)))
            .transpose()
    }
}

fn wrong_type(name: &str, expected: &str, found: &Value) -> String {
    format!("option `{name}`: expected {expected}, found {}", shorten(&found.to_string(), 80))
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn as_filled_text(value: &Value) -> Option<String> {
    as_text(value).filter(|text| !text.is_empty())
}

fn parse_data(json: &str) -> Result<Value, String> {
    serde_json::from_str(json).map_err(|error| format!("the data is not JSON: {error}"))
}

fn holds_reference(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_reference),
        Value::Object(members) => {
            members.contains_key(FROM_DATA) || members.values().any(holds_reference)
        }
        _ => false,
    }
}

/// Replaces the references at any depth. Unlike `resolve`, it keeps a list within a list.
fn resolve_all(value: &mut Value, data: &Value) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| resolve_all(item, data)),
        Value::Object(members) if !members.contains_key(FROM_DATA) => {
            members.values_mut().try_for_each(|member| resolve_all(member, data))
        }
        _ => resolve(value, data),
    }
}

fn refers_to_data(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(refers_to_data),
        other => other.get(FROM_DATA).is_some(),
    }
}

/// Replaces a reference, or the references in a list. A list within a list is spliced in.
fn resolve(value: &mut Value, data: &Value) -> Result<(), String> {
    if let Value::Array(items) = value {
        for item in std::mem::take(items) {
            match referenced(&item, data)? {
                Some(Value::Array(found)) if !found.is_empty() => items.extend_from_slice(found),
                Some(found) => items.push(found.clone()),
                None => items.push(item),
            }
        }
    } else if let Some(found) = referenced(value, data)? {
        *value = found.clone();
    }
    Ok(())
}

/// What `value` refers to, or `None` if it is no reference.
fn referenced<'a>(value: &Value, data: &'a Value) -> Result<Option<&'a Value>, String> {
    let Some(mapping) = value.as_object().filter(|mapping| mapping.contains_key(FROM_DATA)) else {
        return Ok(None);
    };
    let key = as_text(&mapping[FROM_DATA])
        .filter(|_| mapping.len() == 1)
        .ok_or("expected `{from_data: KEY}` with nothing beside it")?;
    look_up(data, &key).map(Some).ok_or_else(|| format!("the data has no key `{key}`"))
}

/// A key that holds dots itself wins over a path.
fn look_up<'a>(data: &'a Value, key: &str) -> Option<&'a Value> {
    data.get(key).or_else(|| {
        key.split('.').try_fold(data, |parent, step| match parent {
            Value::Array(items) => items.get(step.parse::<usize>().ok()?),
            other => other.get(step),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Result<Options, String> {
        let data = r#"{"n": 42, "a": {"b": ["x", "y"]}, "a.c": "dotted", "none": [], "nil": null}"#;
        Options::parse(json, || data.into(), &["words", "limit"])
    }

    fn words(value: &str) -> Result<Vec<String>, String> {
        parse(&format!(r#"{{"words": {value}}}"#))?.texts("words")
    }

    #[test]
    fn unknown_or_absent_options_are_errors() {
        assert!(parse(r#"{"word": 1}"#).unwrap_err().contains("unknown option `word`"));
        assert!(parse("{}").unwrap_err().contains("no options"));
        assert!(parse("[]").unwrap_err().contains("expected a mapping"));
    }

    #[test]
    fn values_and_list_items_come_from_the_data() {
        assert_eq!(words(r#"{"from_data": "n"}"#).unwrap(), ["42"]);
        assert_eq!(words(r#"{"from_data": "a.b.1"}"#).unwrap(), ["y"]);
        assert_eq!(words(r#"{"from_data": "a.c"}"#).unwrap(), ["dotted"]);
        assert_eq!(words(r#"[1.5, {"from_data": "a.b"}]"#).unwrap(), ["1.5", "x", "y"]);
    }

    #[test]
    fn only_a_mapping_that_is_asked_for_is_resolved_inside() {
        let options = parse(r#"{"words": {"a": [{"b": {"from_data": "n"}}, {"from_data": "n"}]}}"#);
        let options = options.unwrap();
        let mapping = |data: &str| options.mapping("words", || data.into());
        assert_eq!(mapping(r#"{"n": [1]}"#).unwrap()["a"], serde_json::json!([{"b": [1]}, [1]]));
        assert_eq!(mapping("{}").unwrap_err(), "option `words`: the data has no key `n`");
        assert_eq!(options.value("words").unwrap()["a"][1]["from_data"], "n");
        assert!(parse(r#"{"words": {}}"#).unwrap().mapping("words", String::new).is_err());
    }

    #[test]
    fn missing_data_key_is_named() {
        assert_eq!(
            words(r#"{"from_data": "a.z"}"#).unwrap_err(),
            "option `words`: the data has no key `a.z`"
        );
    }

    #[test]
    fn value_that_would_check_nothing_is_an_error() {
        for value in [
            "[]",
            r#""""#,
            "null",
            "true",
            "{}",
            r#"[["x"]]"#,
            r#"{"from_data": "nil"}"#,
            r#"["x", {"from_data": "none"}]"#,
            r#"{"from_data": "n", "or": 1}"#,
        ] {
            assert!(words(value).unwrap_err().starts_with("option `words`"), "{value}");
        }
    }

    #[test]
    fn count_is_a_whole_number() {
        let limit = |value| parse(&format!(r#"{{"limit": {value}}}"#))?.count("limit");
        assert_eq!(limit("0"), Ok(Some(0)));
        for value in ["-1", "1.5", r#""3""#] {
            assert!(limit(value).unwrap_err().starts_with("option `limit`"), "{value}");
        }
    }
}
