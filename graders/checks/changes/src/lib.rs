//! The `changes` check: which files may change, how much, and what may not be added.

mod globs;
mod lines;
mod rules;
mod versions;

use std::path::Path;

use check_common::Options;
use outcome_grader::{Submission, Verdict};

use rules::Rules;
use versions::Versions;

const OPTIONS: &[&str] = &["allowed", "forbidden", "max_files", "max_lines", "not_added"];

fn grade(submission: &Submission) -> Result<Verdict, String> {
    let rules = Rules::new(&Options::of(submission, OPTIONS)?)?;
    rules.check(&submission.changes()?, |change| {
        Versions::read(Path::new("/work"), change, |path| submission.original_file(path))
    })
}

outcome_grader::grader!(grade, enter_directory: false);
