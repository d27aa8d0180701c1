//! Grades the current folder and, if there is one, an answer.

use std::path::Path;

use anyhow::{Context, Result};
use console::Style;
use serde_json::json;

use super::{GradeCommand, allow_no_answer};
use crate::cli::Shared;
use crate::grader::MAX_ANSWER;
use crate::input::Input;
use crate::job_end::JobEnd;
use crate::process::Captured;
use crate::record::{Outcome, Verdict};
use crate::report::console::{print, print_json, print_styled, say};
use crate::report::junit::Case;
use crate::{runtime, text};

pub fn run(
    grader: &GradeCommand,
    answer: Option<&Path>,
    shared: &Shared,
) -> Result<(Outcome, Vec<Case>)> {
    let mut submission = grader.defaults.clone();
    submission.lacks_answer = answer.is_none();
    let checks: Vec<_> = grader.grading.checks.iter().collect();
    match answer {
        Some(file) => submission.answer = read_answer(shared.input(file)?, shared)?.into(),
        None => allow_no_answer(&checks, "pass --answer FILE, or `--answer -` for standard input")
            .map_err(JobEnd::blame_input)?,
    }
    let graded = grader.grade(&checks, &submission);
    grader.progress.clear();
    let (verdicts, usage) = graded?;
    let result = Outcome::overall(&verdicts);
    if shared.json {
        let mut output = json!({"result": result, "verdicts": verdicts});
        if usage.calls > 0 {
            output["usage"] = json!(usage);
        }
        print_json(&output);
    } else {
        verdicts.iter().for_each(show);
        for check in &grader.grading.checks[verdicts.len()..] {
            let name = text::one_line(&check.spec.name, 200);
            print(&format!("skip   {name} (a model is asked only once all else has passed)"));
        }
        if usage.calls > 0 {
            say(&usage.to_string());
        }
    }
    Ok((result, vec![Case { name: "grade".into(), verdicts }]))
}

fn read_answer(input: Input, shared: &Shared) -> Result<Captured> {
    let is_file = input.size().is_some();
    let read = move || {
        let bytes =
            text::read_limited(input.open()?, MAX_ANSWER).with_context(|| input.failure())?;
        Ok(Captured::of(text::decode(&bytes, &input.name)?.as_bytes()))
    };
    match is_file {
        true => read(),
        // A pipe or a terminal may never end, and Ctrl-C must still work.
        false => {
            runtime::block_on(&shared.context, async { tokio::task::spawn_blocking(read).await? })
        }
    }
    .map_err(JobEnd::blame_input)
}

fn show(verdict: &Verdict) {
    let style = match verdict.result {
        Outcome::Pass => Style::new().green(),
        Outcome::Fail => Style::new().red(),
        Outcome::Error => Style::new().yellow(),
    };
    let mut heading = format!("{:<6} {}", verdict.result, text::one_line(&verdict.grader, 200));
    if let Some(criterion) = &verdict.criterion {
        heading += &format!("  [{}]", text::one_line(criterion, 200));
    }
    if let Some(score) = verdict.score {
        heading += &format!("  score {score:.2}");
    }
    print_styled(&style, &heading);
    // Indented, so that no reason can pose as another grader's verdict.
    for line in verdict.reasons.iter().flat_map(|reason| reason.lines()) {
        print(&format!("       {line}"));
    }
}
