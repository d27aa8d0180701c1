//! The `text` check: what the answer or a file must and must not say.

mod case;
mod decimal;
mod escapes;
mod number;
mod numerals;
mod pattern;
mod rules;

use check_common::{Options, Subject};
use outcome_grader::{Submission, Verdict};

use rules::Rules;

const OPTIONS: &[&str] = &[
    "contains",
    "contains_any",
    "not_contains",
    "matches",
    "not_matches",
    "equals",
    "number",
    "tolerance",
    "min_words",
    "max_words",
    "extract",
    "ignore_case",
    "file",
];

fn grade(submission: &Submission) -> Result<Verdict, String> {
    let options = Options::of(submission, OPTIONS)?;
    let rules = Rules::new(&options)?;
    let file = options.path("file")?;
    Subject::judge(submission, file.as_deref(), |subject| rules.check(subject))
}

outcome_grader::grader!(grade, enter_directory: false);
