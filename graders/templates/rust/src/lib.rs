//! Passes if the answer is a version that has a heading in the changelog.

wit_bindgen::generate!({ path: "wit", world: "grader" });

use exports::outcome::grader::check::{Guest, Submission, Verdict};
use serde_json::Value;

struct Grader;

impl Guest for Grader {
    /// `Err` means that grading was impossible. Poor work gets a verdict that does not pass.
    fn grade(submission: Submission) -> Result<Verdict, String> {
        let options: Value =
            serde_json::from_str(&submission.options()).map_err(|error| error.to_string())?;
        let file = match options.get("file") {
            Some(file) => file.as_str().ok_or("the option `file` must be a path")?,
            None => "CHANGELOG.md",
        };
        let problem = find_problem(submission.answer()?.trim(), file);
        Ok(Verdict {
            passed: problem.is_none(),
            reasons: problem.into_iter().collect(),
            score: None,
            criterion: None,
            details: None,
        })
    }
}

fn find_problem(version: &str, file: &str) -> Option<String> {
    if version.is_empty() {
        return Some("the answer is empty; expected a version".into());
    }
    let heading = format!("## {version}");
    match std::fs::read_to_string(format!("/work/{file}")) {
        Ok(text) if text.lines().any(|line| line == heading) => None,
        Ok(_) => Some(format!("{file} has no heading `{heading}`")),
        Err(error) => Some(format!("cannot read {file}: {error}")),
    }
}

export!(Grader);
