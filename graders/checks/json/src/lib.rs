//! The `json` check: the answer or a file is JSON that fits a schema and holds given values.

mod extract;
mod path;
mod schema;
mod values;

use std::ops::Range;

use check_common::encoding::{clean, position};
use check_common::{Options, Problems, Subject, quote};
use outcome_grader::{Submission, Verdict};
use serde_json::Value;

use schema::Schema;
use values::Values;

const OPTIONS: &[&str] = &["schema", "values", "extract", "file"];

fn grade(submission: &Submission) -> Result<Verdict, String> {
    let options = Options::of(submission, OPTIONS)?;
    let schema = Schema::new(options.value("schema"), |path| submission.pinned_file(path))
        .map_err(|error| format!("option `schema`: {error}"))?;
    let values = Values::new(options.mapping("values", || submission.data())?)
        .map_err(|error| format!("option `values`: {error}"))?;
    let extract = options.flag("extract")?;
    let file = options.path("file")?;
    Subject::judge(submission, file.as_deref(), |subject| {
        let document = match parse(subject, extract) {
            Ok(document) => document,
            Err(reason) => return Ok(Problems::one("json", reason).into_verdict()),
        };
        let mut problems = schema.check(subject.name, &document)?;
        values.check(subject.name, &document, &mut problems);
        Ok(problems.into_verdict())
    })
}

/// The error is the reason for a fail.
fn parse(&Subject { name, text }: &Subject, extract: bool) -> Result<Value, String> {
    let text = clean(text);
    let part = if extract {
        extract::last_json(&text)
            .ok_or_else(|| format!("expected {name} to contain JSON, found {}", quote(&text)))?
    } else {
        0..text.len()
    };
    serde_json::from_str(&text[part.clone()]).map_err(|error| {
        let found = describe_syntax_error(&text, part, &error);
        if extract {
            format!("expected the last JSON in {name} to be valid, found {found}")
        } else {
            format!("expected {name} to be JSON, found {found}")
        }
    })
}

/// `error` is about `part`, and the position is given in the whole text.
fn describe_syntax_error(whole: &str, part: Range<usize>, error: &serde_json::Error) -> String {
    let text = &whole[part.clone()];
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
    format!("{found} at {}: {cause}", position(whole, part.start + offset))
}

outcome_grader::grader!(grade, enter_directory: false);

#[cfg(test)]
mod tests {
    use super::*;

    fn reasons(text: &str) -> Vec<String> {
        parse(&Subject { name: "a.json", text }, false).err().into_iter().collect()
    }

    #[test]
    fn an_error_in_extracted_json_is_located_in_the_whole_text() {
        let error = |text| parse(&Subject { name: "a.md", text }, true).unwrap_err();
        assert_eq!(
            error("Hi.\r\nSo é {\"a\": x} it is."),
            r#"expected the last JSON in a.md to be valid, found "x}" at 2:12: expected value"#
        );
        assert_eq!(error("Hi."), r#"expected a.md to contain JSON, found "Hi.""#);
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
