//! The figures of one run, and `--min-pass-rate`.

use serde_json::json;

use super::{assert_near, full_run, lines, passing, pick, report, result, row, verdict};
use crate::support::Project;

#[test]
fn the_text_has_rates_groups_graders_criteria_cost_and_labels() {
    let project = Project::new(&[("run.jsonl", &full_run())]);
    let text = project.run(&["results", "run.jsonl"]).exits(0).stdout;
    insta::assert_snapshot!("text", text);
}

#[test]
fn the_json_has_the_same_figures() {
    let report = report(&Project::new(&[("run.jsonl", &full_run())]), &["run.jsonl"]);
    let counts = pick(&report, &["cases", "attempts", "passed", "failed", "errors"]);
    assert_eq!(counts, json!([12, 36, 24, 11, 1]));
    assert_near(&report["pass"]["rate"], 24.0 / 36.0);
    assert_near(&report["first_round"]["rate"], 4.0 / 12.0);
    assert_eq!(pick(&report["pass_at"][1], &["k", "rate"]), json!([3, 0.75]));
    assert_near(&report["cost"]["per_pass_usd"], 0.36 / 24.0);
    assert_eq!(pick(&report["groups"]["listed"][0], &["group", "passed"]), json!(["hard", 6]));
    assert_eq!(pick(&report["graders"][0], &["grader", "failed"]), json!(["judge", 11]));
    let criterion = pick(&report["criteria"][0], &["criterion", "misses"]);
    assert_eq!(criterion, json!(["Cites a source", 9]));
    let false_passes = json!([{"id": "case-9", "group": "hard", "line": 9}]);
    assert_eq!(report["false_passes"]["listed"], false_passes);
}

#[test]
fn a_case_weighs_the_same_however_often_it_was_tried() {
    let often = (1..=9).map(|attempt| row(1, "pass", json!({"attempt": attempt})));
    let rows = lines(often.chain([row(2, "fail", json!({}))]));
    let report = report(&Project::new(&[("run.jsonl", &rows)]), &["run.jsonl"]);
    assert_eq!(pick(&report["pass"], &["rate", "cases"]), json!([0.5, 2]));
    assert_eq!(pick(&report["pass_at"][0], &["k", "cases"]), json!([2, 1]));
}

#[test]
fn an_error_is_no_pass_scores_nothing_and_agrees_with_no_label() {
    let rows = lines([
        row(1, "pass", json!({"score": 1, "label": true})),
        row(2, "error", json!({"label": false})),
    ]);
    let report = report(&Project::new(&[("run.jsonl", &rows)]), &["run.jsonl"]);
    assert_near(&report["pass"]["rate"], 0.5);
    assert_near(&report["mean_score"], 0.5);
    assert_near(&report["agreement"]["agrees"]["rate"], 0.5);
}

#[test]
fn errors_do_not_lower_the_rate_of_false_passes() {
    let labelled =
        |line| row(line, if line == 1 { "pass" } else { "error" }, json!({"label": false}));
    let project = Project::new(&[("run.jsonl", &lines((1..=10).map(labelled)))]);
    let run = project.run(&["results", "run.jsonl"]).exits(0);
    run.says("Of 1 labelled false that got a verdict, 1 passed: 100.0%");
}

#[test]
fn failures_that_share_an_id_do_not_meet_the_minimum() {
    let failures = lines((10..20).map(|line| row(line, "fail", json!({"id": "x"}))));
    let project = Project::new(&[("run.jsonl", &(passing(9, 9) + &failures))]);
    let run = project.run(&["results", "run.jsonl", "--min-pass-rate", "90%"]).exits(1);
    run.says("47.4%, is below").says("share an id");
}

#[test]
fn only_the_last_round_counts_for_a_grader() {
    let mut last = verdict("check", "pass");
    last["round"] = json!(2);
    let more = json!({"rounds": 2, "verdicts": [verdict("check", "fail"), last]});
    let project = Project::new(&[("run.jsonl", &lines([row(1, "pass", more)]))]);
    let report = report(&project, &["run.jsonl"]);
    assert_eq!(pick(&report["graders"][0], &["passed", "failed"]), json!([1, 0]));
    assert_eq!(report["first_round"]["passed"], 0);
}

#[test]
fn the_minimum_sets_the_exit_code_and_is_not_met_by_rounding() {
    let project =
        Project::new(&[("exact.jsonl", &passing(9, 10)), ("near.jsonl", &passing(2249, 2500))]);
    let gated = |file: &str, least: &str| project.run(&["results", file, "--min-pass-rate", least]);
    gated("exact.jsonl", "0.9").exits(0).says("90.0%, meets the minimum of 90%");
    gated("near.jsonl", "90%").exits(1).says("89.96%, is below the minimum of 90%");
    gated("exact.jsonl", "90").exits(2).says("such as 0.9 or 90%");
    let run = project.run(&["results", "exact.jsonl", "--min-pass-rate=1", "--json"]).exits(1);
    assert_eq!(run.json()["min_pass_rate"], json!({"minimum": 1.0, "met": false}));
}

#[test]
fn lists_stay_short_and_say_what_they_leave_out() {
    let rows = (1..=1200).map(|line| row(line, result(line < 1200), json!({"group": line})));
    let project = Project::new(&[("run.jsonl", &lines(rows))]);
    let report = report(&project, &["run.jsonl"]);
    assert_eq!(report["cases"], 1200);
    assert_eq!(report["groups"]["listed"][0]["group"], 1200);
    assert_eq!(report["groups"]["left_out"], 200);
    project.run(&["results", "run.jsonl"]).exits(0).says("and 1180 more");
}

#[test]
fn names_cannot_drive_the_terminal_or_overflow_it() {
    let name = format!("\x1b[2J\n::error::{}", "語".repeat(200));
    let more = json!({"id": name, "group": name, "verdicts": [verdict(&name, "error")]});
    let project = Project::new(&[("run.jsonl", &lines([row(1, "error", more)]))]);
    let run = project.with_env("COLUMNS", 50).run(&["results", "run.jsonl"]).exits(0);
    for line in run.says("語語").never_says("\x1b").never_says("::error").stdout.lines() {
        assert!(console::measure_text_width(line) <= 50, "{line}");
    }
}
