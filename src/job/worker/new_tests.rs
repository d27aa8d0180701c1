//! A pass with tests that the agent added. Two more runs, in a copy of their own, show that the old
//! tests pass without them, and whether they fail on the starting source.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::Worker;
use super::confirm::Rerun;
use super::test_results::run_reporting;
use crate::grader::CommandRun;
use crate::job::lost_tests::listed;
use crate::job::progress::Earlier;
use crate::job::work_directory;
use crate::record::{
    Changeset, Ending, Finding, FindingCode, Level, Outcome, Results, RoundRule, StepKind, Test,
    TestOutcome, TestRun,
};
use crate::text;
use crate::workspace::Actor;

impl Worker<'_> {
    pub(super) fn check_new_tests(&mut self) -> Result<()> {
        if !self.plan.spec.goal.new_tests || !self.has_passed_so_far() {
            return Ok(());
        }
        let (source, tests) = self.workspace.source_and_new_tests();
        if tests.files().next().is_none() {
            return self.note_tests_in_source();
        }
        let copy = work_directory::copy(self.journal, &mut self.plan, &self.context)
            .context("cannot make the copy in which the old tests run without the new ones")?;
        let own = std::mem::replace(&mut self.workspace, copy);
        let (round, installed_for) = (self.round.clone(), self.installed_for.clone());
        self.workspace.is_frozen = true;
        let checked = self.run_apart(&source, &tests);
        (self.workspace, self.round, self.installed_for) = (own, round, installed_for);
        match checked? {
            Ok(finding) => self.doubts.get_mut().push(finding),
            Err((faults, output)) => {
                self.round.output = output;
                self.fail(RoundRule::NewTests, faults);
            }
        }
        Ok(())
    }

    /// What to report, or why the round fails with the output that shows it.
    fn run_apart(
        &mut self,
        source: &Changeset,
        tests: &Changeset,
    ) -> Result<Result<Finding, (Vec<String>, String)>> {
        let output = self.round.output.clone();
        let without =
            self.run_tests_on(source, "without the new tests", "without-new-tests.log")?;
        let mut faults = Vec::new();
        if let Some(without) = &without {
            faults = self.faults_without_new_tests(without)?;
            self.keep_output(&without.finished.log.text());
        }
        faults.extend(self.round.failures().flat_map(|verdict| verdict.reasons.clone()));
        let Some(without) = without.filter(|_| self.has_passed_so_far() && faults.is_empty())
        else {
            faults.insert(0, "the checks must pass without your new tests too, and did not".into());
            return Ok(Err((faults, self.round.output.clone())));
        };
        let all = self.tests.clone();
        let new = added(&without.tests, &all);
        let unpassed = new.iter().filter(|(_, test)| test.outcome != TestOutcome::Passed);
        let unpassed = unpassed.map(|(_, test)| &test.name).collect();
        if let Some(fault) = listed("these new tests fail or are skipped, and must pass", unpassed)
        {
            return Ok(Err((vec![fault], output)));
        }
        let files = text::list_some(tests.files().map(|(path, _)| path), 5);
        if new.is_empty() && self.has_every_result() {
            let message = format!("no new test ran, although the changes add to {files}");
            return Ok(Ok(Finding::warning(FindingCode::NewTests, message)));
        }
        let name = "the new tests on the starting source";
        let at_start = self.run_tests_on(tests, name, "starting-source.log")?;
        let was_green = self.history.first().and_then(|first| first.command.as_ref());
        let was_green = was_green.is_some_and(|command| command.exit_code == 0);
        Ok(Ok(report(&new, &files, at_start.as_ref(), was_green)))
    }

    /// None if the set-up failed.
    fn run_tests_on(
        &mut self,
        changes: &Changeset,
        name: &str,
        log: &str,
    ) -> Result<Option<Rerun>> {
        let script = self.plan.spec.command_for_tests().context("the tests can't be run again")?;
        self.workspace.switch_to(changes)?;
        self.round.changeset = changes.clone();
        self.forget_builds_and_installs()?;
        self.workspace.reset_repositories()?;
        self.show_changes_to_git()?;
        if !self.set_up()? {
            return Ok(None);
        }
        self.workspace.remove_reports()?;
        let ((finished, tests), reconciled) = self.act(Actor::Command, |worker, child_env| {
            run_reporting(&script, child_env, &mut worker.reporting(child_env), |child| {
                worker.run_step(StepKind::Confirm, name, child, log)
            })
        })?;
        self.fail_if_protected_files_changed("the command", &reconciled);
        Ok(Some(Rerun { finished, tests }))
    }

    fn has_every_result(&self) -> bool {
        self.plan.spec.protection.testing.unread.is_empty()
            && self.tests.values().any(|results| !results.tests.is_empty())
    }

    /// Each test's result decides where it is known, since a coverage gate needs the new tests.
    fn faults_without_new_tests(&mut self, without: &Rerun) -> Result<Vec<String>> {
        let limit = self.plan.spec.limits.step_timeout;
        let mut faults = self.failures_in(without);
        let start = self.tests_at_start()?.into_owned();
        if self.plan.spec.goal.allows_known_failures && !self.plan.spec.goal.implement {
            faults.extend(self.plan.spec.goal.faults(&start, &without.tests));
        }
        let has_not_started = |(runner, now): (&String, &Results)| {
            now.ending == Ending::NotStarted
                && start.get(runner).is_some_and(|start| start.ending != Ending::NotStarted)
        };
        let has_failed = !without.finished.succeeded()
            && self.round.command.as_ref().is_some_and(|command| command.exit_code == 0);
        if has_failed && (!self.has_every_result() || without.tests.iter().any(has_not_started)) {
            faults.push(format!("the command {}", without.finished.ending(limit)));
        }
        faults.extend(self.faults_against(&[start], &without.tests, 1)?);
        if !self.has_every_result() && faults.is_empty() {
            self.run_native_graders(CommandRun::of(
                String::new(),
                without.finished.clone(),
                limit,
            ))?;
        }
        Ok(faults)
    }

    /// They may be what runs the tests.
    fn run_native_graders(&mut self, run: CommandRun) -> Result<()> {
        let blobs = &self.journal.store.blobs;
        let submission =
            self.plan.submission(&self.round, Some(Arc::new(run)), &self.workspace, blobs);
        let checks = self.loaded.checks.iter();
        for check in
            checks.filter(|check| check.spec.runs_natively() && check.spec.reviewer().is_none())
        {
            let verdict = self.run_grader(check, submission.clone())?.verdict;
            if verdict.result != Outcome::Pass {
                let first = format!("`{}` failed", verdict.grader);
                self.fail(RoundRule::NewTests, [vec![first], verdict.reasons].concat());
            }
        }
        Ok(())
    }

    /// Tests that stand among the source can't be taken apart from it.
    fn note_tests_in_source(&mut self) -> Result<()> {
        let start = self.tests_at_start()?;
        let new = added(&start, &self.tests).into_iter().filter(|(_, test)| test.in_source);
        let names: Vec<_> = new.map(|(_, test)| &test.name).collect();
        let finding = if !names.is_empty() && start.values().all(Results::is_whole) {
            let (count, names) = (text::count(names.len(), "new test"), text::list_some(names, 5));
            let message =
                format!("{count} in source files, so not run on the starting source: {names}");
            Finding::info(FindingCode::NewTests, message)
        } else if self.plan.spec.goal.implement && self.has_every_result() {
            Finding::warning(
                FindingCode::NewTests,
                "no test was added, so none shows that the task is done",
            )
        } else {
            return Ok(());
        };
        self.doubts.get_mut().push(finding);
        Ok(())
    }
}

/// The tests of `now` that `before` did not have, each with its runner.
fn added<'r>(before: &TestRun, now: &'r TestRun) -> Vec<(&'r String, &'r Test)> {
    let mut added = Vec::new();
    for (runner, results) in now {
        let earlier = before.get(runner).map(Earlier::new);
        let is_new = |test: &&Test| earlier.as_ref().is_none_or(|it| it.outcome(test).is_none());
        added.extend(results.tests.iter().filter(is_new).map(|test| (runner, test)));
    }
    added
}

fn report(
    new: &[(&String, &Test)],
    files: &str,
    at_start: Option<&Rerun>,
    was_green: bool,
) -> Finding {
    let note = |is_good, ending: &str| {
        let subject = if new.is_empty() {
            "the new tests".into()
        } else {
            text::count(new.len(), "new test")
        };
        let level = if is_good { Level::Info } else { Level::Warning };
        Finding {
            level,
            ..Finding::info(FindingCode::NewTests, format!("{subject} in {files} passed; {ending}"))
        }
    };
    let Some(Rerun { finished, tests }) = at_start else {
        return note(false, "on the starting source, the set-up failed");
    };
    let idle = "so they don't show that anything has changed";
    if new.is_empty() {
        return match (finished.succeeded(), was_green) {
            (true, _) => note(false, &format!("they pass on the starting source too, {idle}")),
            (false, true) => note(true, "they fail on the starting source"),
            (false, false) => note(true, "the starting source fails with or without them"),
        };
    }
    let (mut failed, mut unloaded, mut passed, mut unrun) = (0, 0, Vec::new(), 0);
    for (runner, results) in tests {
        let earlier = Earlier::new(results);
        for (_, test) in new.iter().filter(|(own, _)| *own == runner) {
            match earlier.outcome(test) {
                Some(TestOutcome::Failed) => failed += 1,
                Some(TestOutcome::Passed) => passed.push(&test.name),
                None if !results.broken.is_empty() => unloaded += 1,
                _ => unrun += 1,
            }
        }
    }
    let names = text::list_some(&passed, 5);
    let parts = [
        (failed, "failed".into()),
        (unloaded, "failed to load or build".into()),
        (unrun, "did not run".into()),
        (passed.len(), format!("passed too ({names})")),
    ];
    let parts = parts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> =
        parts.map(|(count, what): &(usize, String)| format!("{count} {what}")).collect();
    let ending = format!("on the starting source, {}", parts.join(", "));
    match passed.len() == new.len() {
        true => note(false, &format!("{ending}, {idle}")),
        false => note(true, &ending),
    }
}
