//! `grade` on one answer or folder.

use std::process::Stdio;

use rustix::process::Signal;

use super::guests::{module, printing};
use crate::support::{BINARY, Project, Run, signal};

#[test]
fn every_grader_runs_and_the_worst_result_is_the_exit_code() {
    let project = Project::new(&[]);
    project.write("pass.wasm", printing("", 0));
    project.write("fail.wasm", printing("", 1));
    project.write("error.wasm", module("unreachable", ""));
    for (results, worst, code) in [
        (&["pass", "pass"][..], "pass", 0),
        (&["fail", "pass"], "fail", 1),
        (&["error", "fail", "pass"], "error", 4),
    ] {
        let flags: Vec<_> =
            results.iter().map(|name| format!("--grader=wasm:{name}.wasm")).collect();
        let run = Run::from(project.command(&["grade", "--json"]).args(flags).output().unwrap());
        let json = run.exits(code).json();
        assert_eq!(json["result"], worst);
        let verdicts = json["verdicts"].as_array().unwrap();
        assert_eq!(verdicts.iter().map(|verdict| &verdict["result"]).collect::<Vec<_>>(), results);
    }
}

#[test]
fn grading_leaves_nothing_behind() {
    let project = Project::new(&[("answer", "a")]);
    let files = || project.sh("find .. | sort");
    let before = files();
    project.run(&["grade", "--grader", "text:{contains: a}", "--answer", "answer"]).exits(0);
    assert_eq!(files(), before);
}

#[test]
fn the_answer_can_come_from_a_pipe() {
    let project = Project::new(&[]).with_env("TOOL", BINARY);
    for source in ["--answer - <<< Paris", "--answer <(echo Paris)"] {
        let shown =
            project.sh(&format!("\"$TOOL\" grade --grader 'text:{{equals: Paris}}' {source}"));
        assert_eq!(shown, "pass   text:{equals: Paris}\n");
    }
}

#[test]
fn ctrl_c_ends_the_wait_for_an_answer() {
    let project = Project::new(&[]);
    project.sh("mkfifo pipe");
    let child = project.spawn(&["grade", "--grader", "command:true", "--answer", "pipe"]);
    let _writer = std::fs::File::create(project.root.join("pipe")).unwrap();
    signal(&child, Signal::INT);
    Run::wait(child).exits(130);
}

#[test]
fn an_answer_that_is_missing_or_unreadable_is_refused() {
    let project = Project::new(&[("folder/file", "")]);
    project.write("utf-16", b"\xff\xfea\0");
    project.sh("truncate -s 17M huge");
    let check = ["grade", "--grader", "text:{not_contains: sorry}"];
    project.run(&check).exits(2).says("pass --answer FILE");
    for (answer, cause) in [
        ("absent", "cannot read absent"),
        ("folder", "is a folder"),
        ("utf-16", "not UTF-8"),
        ("huge", "limit of 16.0 MiB"),
    ] {
        project.run(&[&check[..], &["--answer", answer]].concat()).exits(2).says(cause);
    }
}

#[test]
fn bad_usage_says_what_to_do() {
    let project = Project::new(&[]);
    for (flags, remedy) in [
        (&[][..], "name a check with --grader"),
        (&["--grader", "exit_code"], "use `--grader command:CMD`"),
        (&["--grader", "g.wasm"], "did you mean `wasm:g.wasm`"),
        (
            &["--grader", "judge:ollama/m", "--rubric", "r", "--options", "{}"],
            "only WASI graders and commands take --options",
        ),
        (&["--grader", "command:true", "--data", "{a}"], "not JSON"),
        (&["--grader", "command:true", "--shard", "1/2"], "--batch"),
    ] {
        let run = project.run(&[&["grade", "--json"], flags].concat()).exits(2).says(remedy);
        assert_eq!(run.json()["result"], "error");
    }
}

#[test]
fn work_is_the_folder_that_the_user_stands_in() {
    let project =
        Project::in_git(&[("sub/file", "inner"), ("file", "outer"), ("sub/answer", "42")]);
    let grade =
        |grader| project.run(&["-C", "sub", "grade", "--answer", "answer", "--grader", grader]);
    grade("text:{file: file, equals: inner}").exits(0);
    grade("text:{file: ../file, equals: outer}").exits(4);
    grade(r#"command:grep inner file && grep 42 "$OUTCOME_ANSWER_FILE""#).exits(0);
    project.sh("echo changed | tee file sub/file");
    grade("changes:{max_files: 1, max_lines: 2, allowed: /file}").exits(0);
}

#[test]
fn no_content_leaves_the_reasons_out() {
    let project = Project::new(&[("answer", "private words")]);
    let check = ["grade", "--grader", "text:{equals: a}", "--answer", "answer"];
    project.run(&check).exits(1).says("private words");
    project.run(&[&check[..], &["--no-content"]].concat()).exits(1).never_says("private words");
}

#[test]
fn a_closed_stdout_does_not_turn_a_fail_into_a_pass() {
    let project = Project::new(&[]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command(&["grade", "--grader", "command:false"]);
    assert_eq!(command.stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error_unless_its_reader_has_gone() {
    let agent_file = "name: w\nharness: 'command:echo a'\noutcome: {graders: ['command:true']}";
    let project = Project::in_git(&[("w.yaml", agent_file), ("cases", r#"{"answer": "a"}"#)]);
    let to_full_disk = |arguments: &[&str]| {
        let full = std::fs::File::create("/dev/full").unwrap();
        Run::from(project.command(arguments).stdout(full).output().unwrap()).says("No space left")
    };
    for arguments in [
        &["test -e new", "--agent", "command:echo a > new", "--no-apply", "--stream"][..],
        &["job", "diff", "last"],
        &["job", "export", "last"],
        &["job", "list", "--json"],
        &["run", "w.yaml", "task", "--trust-plugin"],
        &["grade", "--grader", "command:true"],
        &["completions", "bash"],
        &["--version"],
    ] {
        to_full_disk(arguments).exits(4);
        let closed = std::io::pipe().unwrap().1;
        Run::from(project.command(arguments).stdout(closed).output().unwrap()).exits(0);
    }
    to_full_disk(&["grade", "--batch", "cases", "--grader", "command:true"]).exits(4);
    to_full_disk(&["grade", "--grader", "command:false"]).exits(1);
}
