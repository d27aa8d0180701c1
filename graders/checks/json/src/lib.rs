//! The `json` check: the answer or a file is one JSON value that fits a schema.

mod schema;

use check_common::encoding::{clean, position};
use check_common::{Options, Problems, Subject, quote};
use outcome_grader::{Submission, Verdict};

use schema::Schema;

const OPTIONS: &[&str] = &["schema", "file"];

fn grade(submission: &Submission) -> Result<Verdict, String> {
    let options = Options::of(submission, OPTIONS)?;
    let schema = Schema::new(options.value("schema"), |path| submission.pinned_file(path))
        .map_err(|error| format!("option `schema`: {error}"))?;
    let file = options.path("file")?;
    Subject::judge(submission, file.as_deref(), |subject| {
        Ok(check(subject, &schema)?.into_verdict())
    })
}

fn check(subject: &Subject, schema: &Schema) -> Result<Problems, String> {
    let text = clean(subject.text);
    match serde_json::from_str(&text) {
        Ok(document) => schema.check(subject.name, &document),
        Err(error) => Ok(Problems::one("json", describe_syntax_error(subject.name, &text, &error))),
    }
}

fn describe_syntax_error(name: &str, text: &str, error: &serde_json::Error) -> String {
    let (offset, found) = if error.is_eof() {
        (text.len(), "its end".into())
    } else {
        // The parser counts columns in bytes.
        let line_start: usize =
            text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
        (offset, quote(&text[offset..]))
    };
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or(&message);
    format!("expected {name} to be JSON, found {found} at {}: {cause}", position(text, offset))
}

outcome_grader::grader!(grade, enter_directory: false);

#[cfg(test)]
mod tests {
    use super::*;

    fn reasons(text: &str) -> Vec<String> {
        let schema = Schema::new(None, |_| None).unwrap();
        check(&Subject { name: "a.json", text }, &schema).unwrap().into_verdict().reasons
    }

    #[test]
    fn exactly_one_value_parses() {
        assert!(reasons("\u{feff}{\r\n\"a\": 1}\r\n").is_empty());
        for text in ["", "{} {}", "```json\n{}\n```", "[1,]", "NaN", "\"a\nb\""] {
            assert_eq!(reasons(text).len(), 1, "{text}");
        }
    }

    #[test]
    fn syntax_error_is_located() {
        assert_eq!(
            reasons("{\n\"é\": x}"),
            [r#"expected a.json to be JSON, found "x}" at 2:6: expected value"#]
        );
        assert_eq!(
            reasons("[1"),
            ["expected a.json to be JSON, found its end at 1:3: EOF while parsing a list"]
        );
    }
}
