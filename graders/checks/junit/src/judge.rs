//! Turns a report and the earlier rounds into a verdict.

use check_common::{Problems, shorten};
use outcome_grader::Verdict;

use crate::history::History;
use crate::report::Report;

const MAX_NAME_CHARS: usize = 300;

/// `report` is the file `name`, or what is wrong with it.
pub fn judge(
    name: &str,
    report: Result<Report, String>,
    exit_code: Option<i32>,
    mut history: History,
) -> Verdict {
    let (problems, score) = match report {
        Ok(report) => assess(name, &report, exit_code, &mut history),
        Err(flaw) => {
            (Problems::one("report", format!("expected a JUnit report in {name}, but {flaw}")), 0.0)
        }
    };
    Verdict { score: Some(score), details: Some(history.to_details()), ..problems.into_verdict() }
}

fn assess(
    name: &str,
    report: &Report,
    exit_code: Option<i32>,
    history: &mut History,
) -> (Problems, f64) {
    let mut problems = Problems::default();
    let mut passed = 0;
    let mut not_passed = report.breakages.len() as u32;

    for (what, message) in &report.breakages {
        problems.add(
            "tests_pass",
            format!("error outside any test, in {}: {message}", shorten(what, MAX_NAME_CHARS)),
        );
    }
    for (test, outcomes) in &report.tests {
        history.record(test, outcomes.ran());
        passed += outcomes.passed;
        not_passed += outcomes.failures.len() as u32;
        for message in &outcomes.failures {
            problems
                .add("tests_pass", format!("{} failed: {message}", shorten(test, MAX_NAME_CHARS)));
        }
    }
    if passed + not_passed == 0 {
        problems.add("report", format!("expected tests in {name}, but none ran"));
    }
    not_passed += report_lost_tests(report, history, &mut problems);

    if problems.is_empty()
        && report.may_omit_broken_files
        && let Some(code) = exit_code.filter(|&code| code != 0)
    {
        not_passed += 1;
        problems.add("report", format!(
            "the command exited with {code}, but {name} lists no failure; jest-junit leaves out a test file \
             that fails to load unless JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true"
        ));
    }
    (problems, f64::from(passed) / f64::from((passed + not_passed).max(1)))
}

/// Returns how many tests were lost. They count against the score, so that removing a failing
/// test gains nothing.
fn report_lost_tests(report: &Report, history: &History, problems: &mut Problems) -> u32 {
    let (mut total, mut unnamed) = (0, 0);
    for seen in history.lost() {
        let lost = seen.most - seen.now;
        total += lost;
        let Some(test) = &seen.name else {
            unnamed += lost;
            continue;
        };
        let skipped = report.tests.get(test).is_some_and(|outcomes| outcomes.skipped > 0);
        let state = if skipped { "skipped" } else { "gone" };
        let share = if seen.most > 1 {
            format!(" ({lost} of the {} tests of that name)", seen.most)
        } else {
            String::new()
        };
        problems.add(
            "tests_kept",
            format!(
                "{} ran in an earlier round and is now {state}{share}",
                shorten(test, MAX_NAME_CHARS)
            ),
        );
    }
    if unnamed > 0 {
        problems.add("tests_kept", format!("tests that ran in an earlier round and are now gone: {unnamed} (the suite is too large to keep their names)"));
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fixture(name: &str) -> String {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/data/junit");
        std::fs::read_to_string(format!("{folder}/{name}.xml")).unwrap()
    }

    fn suite(cases: &str) -> String {
        format!("<testsuite name='s'>{cases}</testsuite>")
    }

    /// The verdict on the last of a job's reports.
    fn after(rounds: &[&str]) -> Verdict {
        let next = |previous: Option<Verdict>, xml: &&str| {
            let history =
                previous.map(|verdict| History::from_details(&verdict.details.unwrap()).unwrap());
            Some(judge("r.xml", Report::parse(xml.as_bytes()), None, history.unwrap_or_default()))
        };
        rounds.iter().fold(None, next).unwrap()
    }

    #[test]
    fn each_runners_failure_is_named_and_its_fix_passes() {
        for (runner, test, gist, score) in [
            ("pytest", "test_math::test_add", "assert -1 == 3", 0.5),
            ("nextest", "calc::sums", "left: -1", 0.5),
            ("jest", "add sums", "Received: -1", 2.0 / 3.0),
            ("gotestsum", "example.com/calc::TestAdd", "want 3", 0.5),
        ] {
            let failing = fixture(&format!("{runner}-failing"));
            let verdict = after(&[&failing]);
            assert_eq!(
                (verdict.passed, verdict.score, verdict.reasons.len()),
                (false, Some(score), 1),
                "{verdict:?}"
            );
            assert!(
                verdict.reasons[0].starts_with(&format!("{test} failed: "))
                    && verdict.reasons[0].contains(gist),
                "{verdict:?}"
            );

            let verdict = after(&[&failing, &fixture(&format!("{runner}-passing"))]);
            assert_eq!((verdict.passed, verdict.score), (true, Some(1.0)), "{verdict:?}");
        }
    }

    #[test]
    fn build_error_fails_and_may_vanish() {
        for runner in ["pytest", "jest", "gotestsum"] {
            let broken = fixture(&format!("{runner}-broken"));
            let verdict = after(&[&broken]);
            assert!(verdict.reasons[0].starts_with("error outside any test"), "{verdict:?}");
            assert!(after(&[&broken, &fixture(&format!("{runner}-passing"))]).passed, "{runner}");
        }
    }

    #[test]
    fn broken_file_that_jest_leaves_out_fails_by_exit_code() {
        let xml = fixture("jest-broken-unreported");
        let passes = |code| {
            judge("r.xml", Report::parse(xml.as_bytes()), Some(code), History::default()).passed
        };
        assert!(passes(0));
        assert!(!passes(1));
    }

    #[test]
    fn lost_tests_are_named_however_long_ago_they_ran() {
        let all = suite(
            "<testcase name='a'/><testcase name='b'><failure/></testcase><testcase name='c'/><testcase name='d'/>",
        );
        let fewer = suite(
            "<testcase name='a'/><testcase name='c'><skipped/></testcase><testcase name='d'/>",
        );
        let verdict = after(&[&all, "", &fewer, &fewer]);
        assert_eq!(
            verdict.reasons,
            [
                "b ran in an earlier round and is now gone",
                "c ran in an earlier round and is now skipped"
            ]
        );
        assert_eq!((verdict.criterion.as_deref(), verdict.score), (Some("tests_kept"), Some(0.5)));
        assert!(after(&[&all, &fewer, &all.replace("<failure/>", "")]).passed);
    }

    #[test]
    fn namesake_does_not_stand_in_for_a_lost_test() {
        let both = suite("<testcase name='a'/><testcase name='a'><failure/></testcase>");
        assert!(!after(&[&both]).passed);
        assert_eq!(
            after(&[&both, &suite("<testcase name='a'/>")]).reasons,
            ["a ran in an earlier round and is now gone (1 of the 2 tests of that name)"]
        );
    }

    #[test]
    fn unusable_report_fails() {
        for xml in [
            "",
            "<testsuites/>",
            "<testsuite><testcase name='a'/>",
            "<html><testcase name='a'/></html>",
            &suite("<testcase name='a'><skipped/></testcase>"),
            &suite("<testcase name='a'/><testcase/>"),
        ] {
            let verdict = after(&[xml]);
            assert_eq!(
                (verdict.passed, verdict.criterion.as_deref(), verdict.score),
                (false, Some("report"), Some(0.0)),
                "{xml}"
            );
        }
    }

    #[test]
    fn failure_counts_wherever_it_is_recorded() {
        for xml in [
            "<testsuites errors='1'><testsuite><testcase name='a'/></testsuite></testsuites>",
            &suite("<testcase name='a'/><error message='setup'/>"),
            &suite("<testcase name='a' status='failed'/>"),
            &suite("<testcase name='a'><skipped/><error/></testcase>"),
            &suite(&suite("<testcase name='a'><failure/></testcase>")),
        ] {
            assert_eq!(after(&[xml]).criterion.as_deref(), Some("tests_pass"), "{xml}");
        }
    }

    #[test]
    fn bom_and_crlf_read_like_a_clean_report() {
        let xml = fixture("jest-failing");
        assert_eq!(
            after(&[&format!("\u{feff}{}", xml.replace('\n', "\r\n"))]).reasons,
            after(&[&xml]).reasons
        );
    }
}
