//! Runs the graders on a round's frozen work, and sums their verdicts up.

use std::sync::Arc;

use anyhow::Result;

use super::Worker;
use crate::grader::{self, CommandRun, Submission};
use crate::grading::{Check, Graded};
use crate::job::fingerprint::{fingerprint, headline};
use crate::record::FindingCode;
use crate::record::{Finding, Outcome, RoundRule, StepKind};
use crate::text;
use crate::workspace::Actor;

const MAX_HEADLINE: usize = 300;

impl Worker<'_> {
    pub(super) fn run_graders(&mut self, run: Option<&Arc<CommandRun>>) -> Result<()> {
        self.round.details =
            self.history.last().map(|last| last.details.clone()).unwrap_or_default();
        self.round.had_derived_files = self.workspace.has_derived_files();
        let submission = self.plan.submission(
            &self.round,
            run.cloned(),
            &self.workspace,
            &self.journal.store.blobs,
        );
        let checks = &self.loaded.checks;
        let (plain, with_models) =
            checks.split_at(checks.partition_point(|check| !check.spec.uses_model()));
        let is_excused = run.map_or(Ok(false), |run| self.check_tests_to_fix(run))?;
        self.run_each(plain, &submission, run, is_excused)?;
        // A round that has failed anyway needs no more reasons, and no model is paid for a false pass.
        if let Some(run) = run.filter(|_| self.round.failures().next().is_none()) {
            self.check_test_results(run.exit_code)?;
            self.check_inline_tests()?;
        }
        self.check_implemented();
        self.run_each(with_models, &submission, run, false)
    }

    /// With `is_excused`, only known failures made the command fail.
    fn run_each(
        &mut self,
        checks: &[Check],
        submission: &Submission,
        run: Option<&Arc<CommandRun>>,
        is_excused: bool,
    ) -> Result<()> {
        for check in checks {
            if !check.is_due(&self.round.verdicts) {
                continue;
            }
            let name = &check.spec.name;
            let previous_details =
                self.round.details.get(name).map(|details| Arc::from(&**details));
            self.journal.start_step(StepKind::Grader, name);
            let mut graded =
                self.run_grader(check, Submission { previous_details, ..submission.clone() })?;
            if let Some(run) =
                run.filter(|_| check.spec.is_exit_code() && graded.verdict.result == Outcome::Fail)
            {
                // Where failures were sorted, the first error in the log may be a known one.
                let log = if self.round.causes.is_empty() { &run.log } else { &self.round.output };
                graded.verdict.reasons.extend(match is_excused {
                    true => Some("only tests that failed at the start have failed".into()),
                    false => headline(log).map(|line| text::plain(&line)),
                });
                graded.verdict.result = if is_excused { Outcome::Pass } else { Outcome::Fail };
            }
            self.round.usage += self.journal.step(check.step(&graded));
            let mut verdict = graded.verdict;
            if verdict.result != Outcome::Pass && check.spec.runs_natively() {
                self.hint_at_writable(&verdict.reasons.join("\n"));
            }
            self.round
                .details
                .extend(verdict.details.take().map(|details| (name.clone(), details)));
            self.round.verdicts.push(verdict);
        }
        Ok(())
    }

    pub(super) fn run_grader(&mut self, check: &Check, submission: Submission) -> Result<Graded> {
        if !check.spec.runs_natively() {
            return check.run(&submission, &self.context);
        }
        // A reviewer would obey the fixer's edits to these.
        let is_reviewer = check.spec.reviewer().is_some();
        let mut ignored = self.workspace.kept.clone();
        let hidden =
            grader::kept_from_reviewer(&check.spec, &submission, ignored.0.keys(), &self.context)?;
        ignored.0.retain(|path, _| hidden.contains(path));
        self.workspace.show_start_of(&hidden)?;
        let (graded, reconciled) = self.act(Actor::Grader, |worker, child_env| {
            check.run(
                &Submission { child_env: Some(child_env.clone()), ..submission },
                &worker.context,
            )
        })?;
        // Repair puts source back, but takes a grader's word on ignored files.
        self.workspace.write_changes(&ignored)?;
        self.workspace.kept.0.extend(ignored.0);
        self.round.kept = self.workspace.kept_in_store();
        let protected = reconciled.restored.iter().map(|(path, _)| path);
        let changed: Vec<_> = reconciled
            .reverted
            .iter()
            .chain(protected)
            .filter(|path| !hidden.contains(path))
            .collect();
        let name = text::one_line(&check.spec.name, 80);
        if !changed.is_empty() {
            let message = format!(
                "the grader `{name}` changed {}, which was undone",
                text::list_some(changed, 5)
            );
            self.journal.add_finding(Finding::warning(FindingCode::GraderChangedSource, message));
        }
        // It ran the agent's code, which may have rewritten the tests as they ran.
        if !is_reviewer {
            self.fail_if_protected_files_changed(&format!("the grader `{name}`"), &reconciled);
        }
        Ok(graded)
    }

    /// Sets the round's result and, unless that is a pass, its headline and fingerprint.
    pub(super) fn judge_round(&mut self, run: Option<&CommandRun>) -> Outcome {
        let result = Outcome::overall(&self.round.verdicts);
        self.round.result = Some(result);
        (self.round.headline, self.round.fingerprint) = (String::new(), None);
        if result != Outcome::Pass {
            self.round.headline = text::one_line(&self.headline(result, run), MAX_HEADLINE);
            self.round.fingerprint = Some(self.fingerprint(run));
        }
        result
    }

    fn headline(&self, result: Outcome, run: Option<&CommandRun>) -> String {
        let Some(verdict) = self.round.failures().find(|verdict| verdict.result == result) else {
            return String::new();
        };
        let spec =
            self.plan.spec.checks.graders.iter().find(|grader| grader.name == verdict.grader);
        let reasons = verdict.reasons.join("\n");
        let found = match spec {
            Some(spec) if spec.is_exit_code() => {
                match run.is_some_and(|run| run.abnormal.is_some()) {
                    true => Some(verdict.reasons.join(": ")),
                    false => verdict.reasons.last().cloned(),
                }
            }
            Some(spec) if spec.uses_model() || result == Outcome::Error => {
                Some(verdict.reasons.join("; "))
            }
            Some(_) => headline(&reasons),
            None if verdict.rule == Some(RoundRule::Setup) => {
                headline(&self.round.output).map(|line| format!("{reasons}: {line}"))
            }
            None if verdict.rule == Some(RoundRule::Goal) && !self.round.causes.is_empty() => {
                let reasons = verdict.reasons.join("; ");
                headline(&self.round.output).map(|line| format!("{reasons}: {line}"))
            }
            None => None,
        };
        let mut lines =
            found.into_iter().chain([verdict.reasons.join("; ")]).chain(verdict.criterion.clone());
        lines
            .find(|line| !line.trim().is_empty())
            .unwrap_or_else(|| format!("{} failed", verdict.grader))
    }

    fn fingerprint(&self, run: Option<&CommandRun>) -> String {
        let mut parts = match run {
            Some(run) => vec![run.stdout.text(), run.stderr.text()],
            None => vec![self.round.output.clone()],
        };
        for verdict in self.round.failures() {
            let is_exit_code = self
                .plan
                .spec
                .checks
                .graders
                .iter()
                .any(|grader| grader.name == verdict.grader && grader.is_exit_code());
            // Its second reason is a line of the output, which is already here in its context.
            let reasons = verdict.reasons.iter().take(if is_exit_code { 1 } else { usize::MAX });
            parts.extend(
                [&verdict.grader].into_iter().chain(reasons).chain(&verdict.criterion).cloned(),
            );
        }
        let layout = &self.workspace.layout;
        let folders = [&layout.work, &layout.project].map(|folder| folder.to_string_lossy());
        let parts: Vec<_> =
            parts.iter().map(|part| self.workspace.scratch().with_plain_tmpdir(part)).collect();
        fingerprint(
            &parts.iter().map(|part| &**part).collect::<Vec<_>>(),
            &folders.each_ref().map(|folder| &**folder),
        )
    }
}
