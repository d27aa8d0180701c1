//! The `junit` check: the tests in a JUnit XML report pass, and none has gone missing.

mod history;
mod judge;
mod report;

use check_common::{Options, locate, read_regular_file};
use outcome_grader::{Submission, Verdict};

use history::History;
use report::Report;

const OPTIONS: &[&str] = &["report"];

fn grade(submission: &Submission) -> Result<Verdict, String> {
    let name =
        Options::of(submission, OPTIONS)?.path("report")?.ok_or("option `report` is missing")?;
    let history = match submission.previous_details() {
        Some(details) => History::from_details(&details)
            .ok_or("the list of tests from the previous round is damaged")?,
        None => History::default(),
    };
    let report = match read_regular_file(&locate(&submission.directory(), &name)?)? {
        Some(bytes) => Report::parse(&bytes),
        None => Err("it does not exist".into()),
    };
    Ok(judge::judge(&name, report, submission.exit_code(), history))
}

outcome_grader::grader!(grade, enter_directory: false);
