//! `grader test`.

use super::{module, released_grader};
use crate::support::Project;

fn with_released_grader(cases: &str) -> Project {
    let project = Project::new(&[("cases.yaml", cases), ("one/CHANGELOG.md", "## 1.20\n")]);
    project.write("grader.wasm", released_grader());
    project
}

#[test]
fn each_difference_is_shown_with_its_line() {
    let project = with_released_grader(
        "cases:
  - {name: right, answer: 1.20, dir: one, expect: pass}
  - name: wrong
    answer: '3'
    dir: one
    expect: pass
    expect_reasons: other words
    expect_criterion: heading
    expect_score: 0.5
",
    );
    project
        .run(&["grader", "test"])
        .exits(1)
        .says("ok      right")
        .says("FAILED  wrong (cases.yaml:3)")
        .says("expected pass, got fail")
        .says(r#"expected a reason with "other words""#)
        .says(r#"expected the criterion "heading", got none"#)
        .says("expected the score 0.5, got none")
        .says("CHANGELOG.md has no heading `## 3`")
        .says("2 cases: 1 ok, 1 failed")
        .never_says("empty submission");
    let json = project.run(&["grader", "test", "--json"]).exits(1).json();
    assert_eq!([&json["ok"], &json["cases"][0]["ok"]], [false, true]);
    project.run(&["grader", "test", "--no-content"]).exits(1).never_says("has no heading");
}

#[test]
fn cases_saved_on_windows_read_the_same() {
    let cases = "\u{feff}cases:\r\n  - name: a\r\n    answer: |\r\n      1.20\r\n    dir: one\r\n    expect: pass\r\n";
    with_released_grader(cases).run(&["grader", "test"]).exits(0).says("1 case: 1 ok");
}

#[test]
fn bad_cases_are_refused_with_their_line() {
    for (cases, message) in [
        ("", "has no `cases`"),
        ("cases: []", "has no `cases`"),
        ("cases:\n- {name: a, expects: pass}", "cases.yaml:2: unknown key `expects`"),
        ("cases:\n- {name: a}", "expect"),
        ("cases:\n- {name: a, dir: two, expect: fail}", "cases.yaml:2: cannot find `two`"),
        ("cases:\n- {name: a, dir: ../home, expect: fail}", "which a case may not"),
        ("cases:\n- {name: a, answer: x, answer_file: cases.yaml, expect: fail}", "keep one"),
    ] {
        with_released_grader(cases).run(&["grader", "test"]).exits(2).says(message);
    }
}

#[test]
fn a_grader_that_passes_an_empty_submission_gets_a_warning() {
    let project = Project::new(&[("cases.yaml", "cases: [{name: a, answer: fine, expect: pass}]")]);
    let test = |grader| project.run(&["grader", "test", "--grader", grader]).exits(0);
    test("text:{not_contains: TODO}").says("warning: the grader passes an empty submission");
    test("text:{contains: fine}").never_says("warning");
}

#[test]
fn a_trap_shows_a_backtrace_and_verbose_shows_the_guests_output() {
    let project = Project::new(&[("cases.yaml", "cases: [{name: a, expect: pass}]")]);
    let definitions = r#"
        (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (data (i32.const 0) "\08\00\00\00\0a\00\00\00so far ok\n")
        (func $parse_heading unreachable)"#;
    let body = "(drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 32)))
        (call $parse_heading)";
    project.write("grader.wasm", module(definitions, body));
    let run = project.run(&["grader", "test"]).exits(1).says("expected pass, got error");
    run.says("parse_heading").says("main").never_says("so far ok");
    project.run(&["grader", "test", "-v"]).exits(1).says("so far ok");
}

#[test]
fn a_case_can_hold_changes_a_command_and_data() {
    let project = Project::new(&[
        ("old/kept.txt", "same\n"),
        ("old/edited.txt", "a\n"),
        ("old/gone.txt", "a\n"),
        ("new/kept.txt", "same\n"),
        ("new/edited.txt", "a\nTODO\n"),
        ("new/added.txt", "a\n"),
        (
            "changes.yaml",
            "cases:
  - {name: three files, before: old, dir: new, options: {max_files: 3}, expect: pass}
  - {name: not two, before: old, dir: new, options: {max_files: 2}, expect: fail}
  - {name: lines, before: old, dir: new, options: {not_added: TODO}, expect: fail, expect_reasons: edited.txt}
  - {name: no changes, dir: new, options: {not_added: TODO}, expect: pass}",
        ),
        ("verify.sh", "echo \"$OUTCOME_EXIT_CODE $(cat \"$OUTCOME_ANSWER_FILE\") $OUTCOME_DATA\"; exit 1"),
        (
            "cases.yaml",
            r#"cases:
  - {name: a, command: {exit_code: 3, stdout: hi}, data: {n: 1}, expect: fail, expect_reasons: '3 hi {"n":1}'}"#,
        ),
    ]);
    project
        .run(&["grader", "test", "changes.yaml", "--grader", "changes:{max_lines: 99}"])
        .exits(0);
    project.run(&["grader", "test"]).exits(0);
}

#[test]
fn grants_come_from_flags_and_not_from_the_projects_file() {
    let project = Project::new(&[
        ("verify.sh", "git --version\n"),
        ("cases.yaml", "cases: [{name: a, expect: pass, expect_reasons: git version}]"),
        ("outcome-loop.yaml", "allow_exec: [git]\n"),
    ]);
    project.run(&["grader", "test"]).exits(1).says("ignored `allow_exec`").says("--allow-exec git");
    project.run(&["grader", "test", "--allow-exec", "git"]).exits(0);
    project.run(&["grader", "test", "--config", "outcome-loop.yaml"]).exits(0);
}

#[test]
fn a_source_that_is_newer_than_the_build_gets_a_warning() {
    let project = with_released_grader("cases: [{name: a, expect: fail}]");
    project.write("src/lib.rs", "");
    project.sh("touch -t 202001010000 grader.wasm");
    project.run(&["grader", "test"]).exits(0).says("src/lib.rs is newer than grader.wasm");
}
