//! `--against`.

use serde_json::json;

use super::{assert_near, lines, passing, pick, report, row};
use crate::support::Project;

const BOTH: [&str; 3] = ["new.jsonl", "--against", "old.jsonl"];

fn runs(old: &str, new: &str) -> Project {
    Project::new(&[("old.jsonl", old), ("new.jsonl", new)])
}

#[test]
fn two_runs_that_both_pass_everything_differ_in_the_first_round() {
    let run = |at_once: u32| {
        lines((1..=20).map(|line| {
            let rounds = if line <= at_once { 1 } else { 2 };
            row(line, "pass", json!({"rounds": rounds, "cost_usd": 0.01 * f64::from(rounds)}))
        }))
    };
    let project = runs(&run(10), &run(18));
    let text = project.run(&["results", "new.jsonl", "--against", "old.jsonl"]).exits(0).stdout;
    insta::assert_snapshot!("first_round", text);
    let against = &report(&project, &BOTH)["against"];
    assert_eq!(against["pass"]["finding"], "same");
    assert_eq!(against["first_round"]["finding"], "better");
    assert_near(&against["first_round"]["p"], 2.0 / 256.0);
    assert_eq!(against["cost_usd"]["finding"], "better");
}

#[test]
fn a_small_loss_is_noise_and_a_large_one_is_worse() {
    for (passes, finding) in [(15, "within_noise"), (14, "worse")] {
        let report = report(&runs(&passing(20, 20), &passing(passes, 20)), &BOTH);
        let found = pick(&report["against"]["pass"], &["worse", "better", "finding"]);
        assert_eq!(found, json!([20 - passes, 0, finding]));
    }
}

#[test]
fn a_difference_that_errors_made_gets_a_warning() {
    let cut_short = lines((3..=10).map(|line| row(line, "error", json!({}))));
    let project = runs(&(passing(2, 2) + &cut_short), &passing(10, 10));
    project.run(&[&["results"], &BOTH[..]].concat()).exits(0).says("8 cases with an error");
    let project = runs(&passing(2, 10), &passing(10, 10));
    project.run(&[&["results"], &BOTH[..]].concat()).exits(0).never_says("with an error");
}

#[test]
fn cases_are_paired_by_id_and_those_of_one_run_are_left_out_with_a_warning() {
    let moved = [row(1, "fail", json!({"id": "case-3"})), row(9, "pass", json!({}))];
    let project = runs(&passing(3, 3), &lines(moved));
    let run = project.run(&["results", "--against", "old.jsonl", "new.jsonl"]).exits(0);
    let run = run.says("case-3: passed → failed").says("1 case in common");
    run.says("2 cases that only the old run has").says("1 case that only the new run has");
}

#[test]
fn runs_with_no_case_in_common_are_refused() {
    let with_id = |id| lines([row(1, "pass", json!({"id": id}))]);
    let project = runs(&with_id(json!(1)), &with_id(json!("1")));
    let run = project.run(&["results", "new.jsonl", "--against", "old.jsonl"]).exits(2);
    run.says("the old one has the id 1, and the new one the id \"1\"");
}
