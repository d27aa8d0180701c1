//! Loads a JSON Schema and words its violations.

use check_common::encoding::{clean, decode};
use check_common::{Problems, shorten};
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

/// Holds no validator if every value fits.
#[derive(Debug)]
pub struct Schema(Option<Validator>);

impl Schema {
    /// `option` is the schema itself, or the path under which `pinned_file` has it.
    pub fn new(
        option: Option<&Value>,
        pinned_file: impl FnOnce(&str) -> Option<Vec<u8>>,
    ) -> Result<Self, String> {
        match option {
            None => Ok(Self(None)),
            Some(Value::String(path)) => {
                let bytes = pinned_file(path)
                    .ok_or_else(|| format!("{} is not a pinned file", shorten(path, 200)))?;
                let text = decode(&bytes).map_err(|found| format!("{path} has {found}"))?;
                let schema = serde_json::from_str(&clean(&text))
                    .map_err(|error| format!("{path} is not JSON: {error}"))?;
                Self::compile(&schema)
            }
            Some(schema) => Self::compile(schema),
        }
    }

    fn compile(schema: &Value) -> Result<Self, String> {
        match schema {
            Value::Bool(true) => Ok(Self(None)),
            Value::Object(keywords) if keywords.is_empty() => Ok(Self(None)),
            Value::Bool(false) | Value::Object(_) => jsonschema::options()
                .offline()
                .should_validate_formats(true)
                .build(schema)
                .map(|validator| Self(Some(validator)))
                .map_err(|error| match error.kind() {
                    ValidationErrorKind::Referencing(_) => {
                        format!(
                            "only standard drafts and references within the schema work: {error}"
                        )
                    }
                    _ => format!("invalid at {}: {}", pointer(&error), describe(&error)),
                }),
            other => Err(format!(
                "expected a mapping, true or false, found {}",
                shorten(&other.to_string(), 80)
            )),
        }
    }

    /// The violations in `document`, which reasons call `name`.
    pub fn check(&self, name: &str, document: &Value) -> Result<Problems, String> {
        let mut problems = Problems::default();
        for error in self.0.iter().flat_map(|validator| validator.iter_errors(document)) {
            let reason = format!(
                "{name} at {}: {} (schema: #{})",
                pointer(&error),
                describe(&error),
                error.schema_path()
            );
            if matches!(error.kind(), ValidationErrorKind::BacktrackLimitExceeded { .. }) {
                return Err(format!("cannot check {reason}"));
            }
            problems.add("schema", reason);
        }
        Ok(problems)
    }
}

fn pointer(error: &ValidationError) -> String {
    match error.instance_path().as_str() {
        "" => "the top level".into(),
        path => shorten(path, 200).into_owned(),
    }
}

/// The message, with the offending value cut short so that what was expected stays in view.
fn describe(error: &ValidationError) -> String {
    let found = error.instance().to_string();
    let found = shorten(&found, 120);
    let message = error.masked_with(&*found).to_string();
    match error.kind() {
        ValidationErrorKind::Constant { .. } => format!("{message}, found {found}"),
        _ => message,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn load(option: &Value) -> Result<Schema, String> {
        Schema::new(Some(option), |path| {
            (path == "/pinned/s.json").then(|| "\u{feff}{\"type\": \"array\"}\r\n".into())
        })
    }

    fn reasons(schema: &Value, document: &Value) -> Vec<String> {
        load(schema).unwrap().check("a.json", document).unwrap().into_verdict().reasons
    }

    #[test]
    fn violation_names_pointer_value_and_expectation() {
        let schema = json!({"properties": {"ids": {"items": {"$ref": "#/$defs/id"}}}, "$defs": {"id": {"type": "integer"}}});
        assert!(reasons(&schema, &json!({"ids": [1]})).is_empty());
        assert_eq!(
            reasons(&schema, &json!({"ids": [1, "x"]})),
            [r#"a.json at /ids/1: "x" is not of type "integer" (schema: #/$defs/id/type)"#]
        );
    }

    #[test]
    fn long_value_does_not_crowd_out_the_expectation() {
        let reasons = reasons(&json!({"type": "integer"}), &json!("x".repeat(9000)));
        assert!(reasons[0].len() < 300 && reasons[0].contains("integer"));
    }

    #[test]
    fn keywords_tell_good_from_bad() {
        for (schema, good, bad) in [
            (json!({"format": "date"}), json!("2024-02-29"), json!("2023-02-29")),
            (json!({"format": "email"}), json!("a@example.com"), json!("a")),
            (json!({"format": "idn-hostname"}), json!("bücher.example"), json!("-a b")),
            (json!({"multipleOf": 0.01}), json!(19.99), json!(19.999)),
            (json!({"pattern": "^(?!x)"}), json!("a"), json!("x")),
            (
                json!({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"const": 1}]}),
                json!([1]),
                json!([2]),
            ),
            (json!("/pinned/s.json"), json!([]), json!({})),
        ] {
            assert!(reasons(&schema, &good).is_empty(), "{schema}");
            assert_eq!(reasons(&schema, &bad).len(), 1, "{schema}");
        }
    }

    #[test]
    fn trivial_schemas_accept_all_or_nothing() {
        assert!(reasons(&json!(true), &json!(1)).is_empty());
        assert!(reasons(&json!({}), &json!(1)).is_empty());
        assert_eq!(reasons(&json!(false), &json!(1)).len(), 1);
    }

    #[test]
    fn reference_out_of_the_schema_is_an_error() {
        for target in
            ["https://schemas.invalid/s.json", "file:///work/s.json", "s.json", "#/missing"]
        {
            assert!(
                load(&json!({"$ref": target})).unwrap_err().contains("within the schema"),
                "{target}"
            );
        }
    }

    #[test]
    fn unusable_schema_is_an_error() {
        for schema in [
            json!({"type": "strnig"}),
            json!({"pattern": "("}),
            json!([]),
            json!(null),
            json!("other.json"),
        ] {
            assert!(load(&schema).is_err(), "{schema}");
        }
    }
}
