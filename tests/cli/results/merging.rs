//! Shards, resumed runs, and files as users save them.

use serde_json::json;

use super::{lines, passing, pick, report, row};
use crate::support::{BINARY, Project};

const COUNTS: [&str; 4] = ["attempts", "passed", "errors", "replaced_errors"];

#[test]
fn the_shards_of_a_batch_add_up_to_the_whole() {
    let case = |id: u32| json!({"id": id, "answer": if id <= 5 { "yes" } else { "no" }});
    let project = Project::new(&[("cases.jsonl", &lines((1..=7).map(case)))]);
    let grade = ["grade", "--batch", "cases.jsonl", "--grader", "text:{equals: \"yes\"}"];
    for (file, shard) in [("all.jsonl", "1/1"), ("a.jsonl", "1/2"), ("b.jsonl", "2/2")] {
        let run = project.run(&[&grade[..], &["--shard", shard]].concat()).exits(1);
        project.write(file, run.stdout);
    }
    let whole = project.run(&["results", "all.jsonl"]).exits(0).says("71.4%").says("equals").stdout;
    assert_eq!(project.run(&["results", "b.jsonl", "a.jsonl"]).exits(0).stdout, whole);
    assert_eq!(project.sh(&format!("cat a.jsonl b.jsonl | '{BINARY}' results -")), whole);
    project.run(&["results", "cases.jsonl"]).exits(2).says("give it to `grade --batch`");
}

#[test]
fn a_retry_replaces_its_error_in_any_order_and_from_any_file() {
    let error = lines([row(1, "error", json!({"attempt": 2}))]);
    let retry = lines([row(1, "pass", json!({"attempt": 2}))]);
    let other = lines([row(1, "error", json!({"attempt": 1}))]);
    for [first, second] in [[&error, &retry], [&retry, &error]] {
        let project = Project::new(&[
            ("joined.jsonl", &format!("{first}{other}{second}")),
            ("a.jsonl", first),
            ("b.jsonl", &format!("{other}{second}")),
        ]);
        for files in [&["joined.jsonl"][..], &["a.jsonl", "b.jsonl"]] {
            assert_eq!(pick(&report(&project, files), &COUNTS), json!([2, 1, 1, 1]));
        }
    }
}

#[test]
fn of_two_errors_the_later_is_shown() {
    let rows = ["no budget", "timed out"].map(|error| row(1, "error", json!({"error": error})));
    let run = Project::new(&[("run.jsonl", &lines(rows))]).run(&["results", "run.jsonl"]).exits(0);
    run.says("0 failed, 1 error").says("case-1: timed out").never_says("no budget");
}

#[test]
fn a_mended_line_replaces_the_error_that_had_no_id_but_only_in_its_own_file() {
    let bad = lines([row(1, "error", json!({"id": null, "verdicts": []}))]);
    let mended = lines([row(1, "pass", json!({"group": "a"}))]);
    let project = Project::new(&[
        ("after.jsonl", &format!("{bad}{mended}")),
        ("before.jsonl", &format!("{mended}{bad}")),
        ("bad.jsonl", &bad),
        ("other.jsonl", &mended),
    ]);
    for file in ["after.jsonl", "before.jsonl"] {
        assert_eq!(pick(&report(&project, &[file]), &COUNTS), json!([1, 1, 0, 1]));
    }
    let apart = report(&project, &["bad.jsonl", "other.jsonl"]);
    assert_eq!(pick(&apart, &COUNTS), json!([2, 1, 1, 0]));
}

#[test]
fn a_shard_given_twice_counts_once_and_two_runs_are_not_merged() {
    let shard = passing(2, 3) + &lines([row(4, "error", json!({}))]);
    let project = Project::new(&[("a.jsonl", &shard), ("b.jsonl", &passing(3, 3))]);
    let twice = project.run(&["results", "a.jsonl", "a.jsonl"]).exits(0);
    twice.says("4 cases: 2 passed").says("Left out 4 duplicate rows");
    let mixed = project.run(&["results", "a.jsonl", "b.jsonl"]).exits(2);
    mixed.says("line 3 of a.jsonl and line 3 of b.jsonl").says("--against");
}

#[test]
fn a_pass_of_another_batch_replaces_no_error() {
    let error = lines([row(1, "error", json!({"key": "a"}))]);
    let pass = lines([row(1, "pass", json!({"key": "b"}))]);
    let project = Project::new(&[
        ("error.jsonl", &error),
        ("pass.jsonl", &pass),
        ("resumed.jsonl", &format!("{error}{pass}")),
    ]);
    for [first, second] in [["error.jsonl", "pass.jsonl"], ["pass.jsonl", "error.jsonl"]] {
        project.run(&["results", first, second]).exits(2).says("their cases or checks differ");
    }
    assert_eq!(pick(&report(&project, &["resumed.jsonl"]), &COUNTS), json!([1, 1, 0, 1]));
}

#[test]
fn rows_without_a_line_are_cases_of_their_own() {
    let rows = lines(["pass", "error", "fail"].map(|result| json!({"result": result})));
    let report = report(&Project::new(&[("run.jsonl", &rows)]), &["run.jsonl"]);
    assert_eq!(pick(&report, &["cases", "passed", "errors"]), json!([3, 1, 1]));
}

#[test]
fn an_unfinished_run_is_summed_up_with_a_warning_but_meets_no_minimum() {
    let project = Project::new(&[
        ("whole.jsonl", &passing(3, 3)),
        ("cut.jsonl", &(passing(3, 3) + r#"{"id": "case-4", "li"#)),
        ("empty.jsonl", ""),
        ("one.jsonl", &passing(1, 1)),
    ]);
    let gated = |files: &[&str]| project.run(&[&["results", "--min-pass-rate=1"], files].concat());
    project.run(&["results", "cut.jsonl"]).exits(0).says("3 passed").says("is cut short");
    gated(&["cut.jsonl"]).exits(2).says("finish the run first");
    project.run(&["results", "whole.jsonl", "empty.jsonl"]).exits(0).says("no row in empty.jsonl");
    gated(&["whole.jsonl", "empty.jsonl"]).exits(2).says("run that shard again");
    gated(&["empty.jsonl"]).exits(2).says("no row in empty.jsonl");
    // With one case for two shards, one of them has to be empty.
    gated(&["one.jsonl", "empty.jsonl"]).exits(0);
}

#[test]
fn a_byte_order_mark_crlf_blank_lines_and_unknown_keys_change_nothing() {
    let clean = passing(2, 3);
    let saved = clean.replace('\n', "\r\n\r\n").replace(r#""line""#, r#""note":[],"line""#);
    let project = Project::new(&[
        ("clean.jsonl", &clean),
        ("saved.jsonl", &format!("\u{feff}{}", saved.trim_end())),
    ]);
    let text = |file: &str| project.run(&["results", file]).exits(0).stdout;
    assert_eq!(text("saved.jsonl"), text("clean.jsonl"));
}

#[test]
fn a_bad_row_is_refused_with_its_place_and_cause() {
    let project = Project::new(&[]);
    for (line, cause) in [
        ("graded 3 cases".to_owned(), "not a JSON object"),
        (r#"{"id": 2, "li"#.to_owned(), "not valid JSON"),
        (row(2, "passed", json!({})).to_string(), "unknown variant `passed`"),
        (row(2, "pass", json!({"score": 7})).to_string(), "not from 0 to 1"),
        (row(2, "pass", json!({"label": "no"})).to_string(), "expected a boolean"),
    ] {
        project.write("run.jsonl", format!("{}{line}\n", passing(1, 1)));
        project.run(&["results", "run.jsonl"]).exits(2).says("line 2 of run.jsonl").says(cause);
    }
    project.write("run.jsonl", b"\xff\xfe{\0");
    project.run(&["results", "run.jsonl"]).exits(2).says("UTF-16");
    project.run(&["results", "gone.jsonl"]).exits(2).says("cannot read gone.jsonl");
}
