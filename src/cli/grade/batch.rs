//! Grades each case of a batch.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::case_graders::CaseGraders;
use super::{Args, GradeCommand};
use crate::cli::batch::{self, Batch, Case, Done};
use crate::digest::Digest;
use crate::grading::Check;
use crate::process::Captured;
use crate::record::Outcome;
use crate::spec::GraderKind;

const KEYS: [&str; 7] = ["id", "task", "answer", "data", "dir", "graders", "rubric"];

pub fn of(
    grader: GradeCommand,
    case_graders: Option<CaseGraders>,
    threads: u16,
    args: &Args,
) -> Result<Batch> {
    // A grader that doesn't compile is one error, not one for each line.
    for check in &grader.grading.checks {
        check.require_ready(&grader.grading.context)?;
    }
    let graders: Vec<_> = grader.grading.checks.iter().map(|check| check.spec.digest()).collect();
    let shared = Digest::of_json(&(graders, &grader.defaults.rubric, &grader.defaults.task));
    let keys = if case_graders.is_some() { &KEYS } else { &KEYS[..5] };
    let (progress, grader) = (grader.progress.clone(), Arc::new((grader, case_graders)));
    let for_setup = grader.clone();
    let setup = move |case: &Case| match &for_setup.1 {
        Some(own) => {
            let checks = own.load(case, &for_setup.0).unwrap_or_default();
            let own: Vec<_> = checks.iter().map(|check| check.spec.digest()).collect();
            Digest::of_json(&(shared, own))
        }
        None => shared,
    };
    Ok(Batch {
        args: args.cases.clone(),
        keys,
        data: args.data.as_ref().map(ToString::to_string),
        setup: Box::new(setup),
        threads,
        repeat: None,
        with_report: args.junit.is_some(),
        progress,
        work: Box::new(move |case, data| grader.0.grade_case(case, data, grader.1.as_ref())),
    })
}

impl GradeCommand {
    fn grade_case(
        &self,
        case: &Case,
        data: Option<&str>,
        own: Option<&CaseGraders>,
    ) -> Result<Done> {
        let mut submission = match case.directory(&self.directory)? {
            Some(directory) => self.grading.submission(&directory),
            None => self.defaults.clone(),
        };
        submission.task = case.text("task")?.map_or_else(|| self.defaults.task.clone(), Arc::from);
        submission.rubric = case.text("rubric")?.map_or(submission.rubric, Arc::from);
        submission.data = data.map(Arc::from);

        let own = own.map(|own| own.load(case, self)).transpose()?;
        let own = own.iter().flatten().map(|check| &**check);
        let mut checks: Vec<&Check> = self.grading.checks.iter().chain(own).collect();
        checks.sort_by_key(|check| check.spec.uses_model());
        ensure!(!checks.is_empty(), "it has no `graders`, and no --grader stands in for them");
        let is_judge = |check: &&Check| matches!(check.spec.kind, GraderKind::Judge { .. });
        ensure!(
            !checks.iter().any(is_judge) || !submission.rubric.trim().is_empty(),
            "a judge needs a rubric; give the line a `rubric`, or pass --rubric"
        );
        let answer = case.text("answer")?;
        ensure!(
            answer.is_some() || !case.is_mapped || case.json("dir").is_some(),
            "it has no `answer`; use --map answer=COLUMN"
        );
        submission.lacks_answer = answer.is_none();
        match answer {
            Some(answer) => submission.answer = Captured::of(answer.as_bytes()).into(),
            None => super::allow_no_answer(&checks, "give the line an `answer`, or use --map")?,
        }

        let (verdicts, usage) = self.grade(&checks, &submission)?;
        let weights = checks.iter().map(|check| check.spec.weight);
        let score =
            batch::score(weights.enumerate().map(|(at, weight)| (weight, verdicts.get(at))));
        let result = Outcome::overall(&verdicts);
        Ok(Done { result, score, verdicts, error: None, usage, job: None })
    }
}
