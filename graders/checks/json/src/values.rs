//! The option `values`: what a document must hold at each path.

use check_common::{Problems, shorten};
use serde_json::{Map, Number, Value};

use crate::path::Path;

#[derive(Debug)]
pub struct Values(Vec<Expected>);

#[derive(Debug)]
struct Expected {
    name: String,
    path: Path,
    value: Value,
}

impl Values {
    pub fn new(entries: Map<String, Value>) -> Result<Self, String> {
        let expect = |(source, value): (String, Value)| {
            let name = shorten(&source, 200).into_owned();
            let path = Path::parse(&source).ok_or_else(|| {
                format!("expected a path such as `user.tags[0]` or `[\"a.b\"]`, found `{name}`")
            })?;
            if has_rounded_number(&value) {
                return Err(format!(
                    "a number at `{name}` is too large to compare exactly; \
                     use `text` with `extract` and `number`"
                ));
            }
            Ok(Expected { name, path, value })
        };
        entries.into_iter().map(expect).collect::<Result<_, _>>().map(Self)
    }

    /// Adds the differences in `document`, which reasons call `subject`.
    pub fn check(&self, subject: &str, document: &Value, problems: &mut Problems) {
        let show = |value: &Value| shorten(&value.to_string(), 200).into_owned();
        for Expected { name, path, value } in &self.0 {
            let found = path.find(document);
            if !found.is_some_and(|found| equal(found, value)) {
                let found = found.map_or("nothing there".into(), show);
                let reason =
                    format!("expected {subject} to have {} at {name}, found {found}", show(value));
                problems.add("values", reason);
            }
        }
    }
}

/// An integer beyond 64 bits is read as a float, which its neighbours would equal too.
fn has_rounded_number(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_rounded_number),
        Value::Object(members) => members.values().any(has_rounded_number),
        Value::Number(number) if number.is_f64() || number.as_i64() == Some(i64::MIN) => {
            number.as_f64().is_some_and(|float| float.abs() >= i64::MAX as f64)
        }
        _ => false,
    }
}

/// Unlike `==`, this takes `1.0` for `1`.
fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            a == b || integer(a).is_some_and(|a| Some(a) == integer(b))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => a == b,
    }
}

fn integer(number: &Number) -> Option<i128> {
    let whole = || number.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i128);
    number.as_i128().or_else(whole)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn values(entries: Value) -> Result<Values, String> {
        Values::new(serde_json::from_value(entries).unwrap())
    }

    fn reasons(entries: Value, document: &Value) -> Vec<String> {
        let mut problems = Problems::default();
        values(entries).unwrap().check("a.json", document, &mut problems);
        problems.into_verdict().reasons
    }

    #[test]
    fn values_are_compared_whole_and_by_type() {
        for (expected, good, bad) in [
            (json!(1), json!(1.0), json!("1")),
            (json!(0.5), json!(0.5), json!(0)),
            (json!(9007199254740993u64), json!(9007199254740993u64), json!(9007199254740992.0)),
            (json!(null), json!(null), json!(false)),
            (json!([1, 2]), json!([1.0, 2]), json!([2, 1])),
            (json!([1]), json!([1]), json!([1, 2])),
            (json!({"a": 1}), json!({"a": 1.0}), json!({"a": 1, "b": 2})),
        ] {
            assert!(reasons(json!({"$": expected}), &good).is_empty(), "{good}");
            assert_eq!(reasons(json!({"$": expected}), &bad).len(), 1, "{bad}");
        }
    }

    #[test]
    fn a_missing_value_is_not_null() {
        assert_eq!(
            reasons(json!({"a[0]": "x", "b": null}), &json!({"a": ["y"]})),
            [
                r#"expected a.json to have "x" at a[0], found "y""#,
                "expected a.json to have null at b, found nothing there"
            ]
        );
    }

    #[test]
    fn a_bad_path_or_a_rounded_number_is_an_error() {
        assert!(values(json!({"a[*]": 1})).unwrap_err().contains("`a[*]`"));
        assert!(values(json!({"a": [1e20]})).unwrap_err().contains("too large"));
    }
}
