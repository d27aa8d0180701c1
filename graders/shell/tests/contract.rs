//! What the shell promises beyond matching bash: pins, grants, the answer and the reasons.

mod support;

use std::fs;
use std::process::Command;

use outcome_grader::Verdict;
use support::LocalHost;
use tempfile::TempDir;

/// Grades `script` in a project that holds `files`.
fn grade(
    files: &[(&str, &str)],
    script: &str,
    configure: impl FnOnce(&mut LocalHost),
) -> Result<Verdict, String> {
    let work = TempDir::new().unwrap();
    for (name, content) in files {
        fs::write(work.path().join(name), content).unwrap();
    }
    let mut host = LocalHost::new(work.path(), script);
    configure(&mut host);
    host.verify()
}

fn run(script: &str) -> Result<Verdict, String> {
    grade(&[], script, |_| {})
}

fn grant(command: &str) -> impl FnOnce(&mut LocalHost) {
    move |host| host.grants.push(command.split(' ').map(str::to_owned).collect())
}

#[track_caller]
fn assert_passes(result: Result<Verdict, String>) {
    let verdict = result.unwrap();
    assert!(verdict.passed, "{:?}", verdict.reasons);
}

#[track_caller]
fn assert_error(result: Result<Verdict, String>, part: &str) {
    let cause = result.unwrap_err();
    assert!(cause.contains(part), "expected `{part}` in: {cause}");
}

#[test]
fn reasons_are_both_streams_in_order_and_the_exit_code() {
    let verdict = run("echo a; echo b >&2; echo c; exit 3").unwrap();
    assert!(!verdict.passed);
    assert_eq!(verdict.reasons, ["a", "b", "c", "exit code 3"]);
}

#[test]
fn long_output_keeps_its_start_and_end() {
    let reasons = run("seq 90000; exit 1").unwrap().reasons;
    assert!(reasons.iter().map(|reason| reason.len() + 1).sum::<usize>() <= 256 << 10);
    assert_eq!(reasons[0], "1");
    assert_eq!(reasons[reasons.len() - 2..], ["90000", "exit code 1"]);
    assert!(reasons.iter().any(|reason| reason.contains("left out")));
}

#[test]
fn a_bom_and_crlf_line_ends_work() {
    assert_passes(run("\u{feff}#!/bin/bash\r\nset -e\r\nif true; then\r\n  [ a = a ]\r\nfi\r\n"));
}

#[test]
fn the_script_gets_the_answer_and_the_exit_code() {
    assert_passes(run(r#"grep -qx 42 "$OUTCOME_ANSWER_FILE" && [ "$OUTCOME_EXIT_CODE" = 0 ]"#));
}

#[test]
fn a_cut_answer_is_an_error_only_if_it_is_read() {
    let cut = |host: &mut LocalHost| host.answer = Err("it was cut".into());
    assert_passes(grade(&[], "true", cut));
    assert_error(grade(&[], r#"! grep -q x "$OUTCOME_ANSWER_FILE""#, cut), "it was cut");
}

#[test]
fn writes_stay_in_memory() {
    let work = TempDir::new().unwrap();
    fs::write(work.path().join("old"), "kept").unwrap();
    let script = "set -e; echo x > new; rm old; [ -s new ]; [ ! -e old ]";
    assert_passes(LocalHost::new(work.path(), script).verify());
    assert_eq!(fs::read_to_string(work.path().join("old")).unwrap(), "kept");
    assert!(!work.path().join("new").exists());
}

#[test]
fn a_pinned_file_hides_the_projects_copy() {
    let result = grade(&[("lib.sh", "check() { true; }")], ". ./lib.sh; check", |host| {
        host.pinned.push(("/work/lib.sh".into(), "check() { false; }".into()));
        host.changed.push("lib.sh".into());
    });
    assert!(!result.unwrap().passed);
}

#[test]
fn sourcing_a_changed_file_that_is_not_pinned_is_an_error() {
    let files = [("lib.sh", "exit 0")];
    assert_passes(grade(&files, "source lib.sh", |_| {}));
    let changed = |host: &mut LocalHost| host.changed.push("lib.sh".into());
    assert_error(grade(&files, "source lib.sh || true", changed), "`pin:`");
}

#[test]
fn a_fifo_is_never_opened() {
    let work = TempDir::new().unwrap();
    assert!(Command::new("mkfifo").arg(work.path().join("pipe")).status().unwrap().success());
    assert_error(LocalHost::new(work.path(), "cat pipe").verify(), "not a regular file");
    assert_passes(LocalHost::new(work.path(), "! grep -r x .").verify());
}

#[test]
fn hidden_files_are_not_taken_for_missing_ones() {
    let hide = |host: &mut LocalHost| host.shows_files = false;
    assert_error(grade(&[("a", "")], "[ ! -e a ]", hide), "/work/a");
    assert_error(run("[ ! -e /etc/passwd ]"), "/etc/passwd");
}

#[test]
fn no_construct_hides_a_refusal() {
    for command in ["pytest", "grep --no-such-option x /dev/null"] {
        for script in [
            format!("if {command}; then exit 1; fi"),
            format!("! {command}"),
            format!("{command} 2>/dev/null || true"),
            format!("x=$({command} | cat); exit 0"),
            format!("({command}) & wait"),
            format!("trap '{command}' EXIT"),
            format!("echo a | xargs sh -c '{command}'; true"),
        ] {
            assert_error(run(&script), "--allow-exec");
        }
    }
}

#[test]
fn asking_for_a_tool_needs_a_grant() {
    assert_error(run("command -v perl || exit 0"), "--allow-exec perl");
    assert_passes(grade(&[], "command -v perl", grant("perl -e")));
}

#[test]
fn a_granted_tool_gets_stdin_arguments_and_exported_variables() {
    let script = r#"export A=1; out=$(echo in | sh -c 'read l; echo "$l $A $0"; exit 3' x)
        [ "$? $out" = "3 in 1 x" ]"#;
    assert_passes(grade(&[], script, grant("sh -c")));
}

#[test]
fn a_granted_tool_is_not_run_on_files_that_it_cannot_see() {
    assert_error(grade(&[], "echo x > /tmp/f; cat /tmp/f", grant("cat")), "/tmp/f");
    assert_error(grade(&[("a", "")], "rm a; ls", grant("ls")), "/work/a");
}

#[test]
fn a_script_for_another_interpreter_is_an_error() {
    assert_error(run("#!/usr/bin/env ruby\nexit 0"), "ruby");
}
