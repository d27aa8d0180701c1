//! Snapshots of what users read: every `--help`, the final reports, `--json` and `--stream`.
//!
//! After a change that is meant, run the tests with `INSTA_UPDATE=always` and read the diff.

use insta::assert_snapshot;
use regex::Regex;

use crate::support::{Project, Run};

const CHECK: &str = "grep -qx good value || { echo \"error: value is $(cat value)\"; exit 1; }";
const FIXER: &str = "command:echo good > value; echo done";

/// What differs from run to run, and what stands for it.
const VARYING: [(&str, &str); 6] = [
    (r"sha256:[0-9a-f]{64}", "[digest]"),
    (r"\b[0-9a-f]{12}\b", "[job]"),
    (r"\d{4}-\d\d-\d\dT[\d:]+Z", "[time]"),
    (r#""(at|duration_ms)": ?\d+"#, r#""$1":0"#),
    (r"\b\d+(\.\d)?m?s\b", "[span]"),
    // Progress depends on the machine's speed and on the compile cache.
    (r#"(?m)^(.*"type":"progress".*|  \| .*|.*compiling the grader.*)\n"#, ""),
];

fn shown(project: &Project, run: &Run) -> String {
    let text = format!("exit {}\n--- stderr\n{}--- stdout\n{}", run.code, run.stderr, run.stdout);
    let text = text.replace(project.base.to_str().unwrap(), "[base]");
    VARYING.iter().fold(text, |text, (pattern, stand_in)| {
        Regex::new(pattern).unwrap().replace_all(&text, *stand_in).into_owned()
    })
}

fn job(flags: &[&str]) -> String {
    let project = Project::in_git(&[("value", "bad\n"), ("golden", "1\n")]);
    shown(&project, &project.run(&[&[CHECK], flags].concat()))
}

#[test]
fn each_ending_in_each_format() {
    let endings: [(&str, &[&str]); 7] = [
        ("passed", &["--agent", FIXER]),
        ("not_applied", &["--agent", FIXER, "--no-apply"]),
        ("no_agent", &["--agent", "none"]),
        ("out_of_rounds", &["--agent", "command:echo worse > value", "--max-rounds", "2"]),
        ("stuck", &["--agent", "command:echo 2 > golden", "--protect", "golden"]),
        ("error", &["--agent", "command:echo broken >&2; exit 9"]),
        ("gave_up", &["--agent", "command:echo GIVE UP: too hard"]),
    ];
    for (ending, flags) in endings {
        for (format, more) in [("text", &[][..]), ("json", &["--json"]), ("stream", &["--stream"])]
        {
            let flags = [flags, more, &["--isolation", "copy"]].concat();
            assert_snapshot!(format!("{ending}_{format}"), job(&flags));
        }
    }
}

#[test]
fn a_job_that_waits_for_its_caller() {
    assert_snapshot!("paused_text", job(&["--agent", "caller"]));
    assert_snapshot!("paused_json", job(&["--agent", "caller", "--json"]));
}

#[test]
fn an_answer_job() {
    let agent = "name: writer\nharness: command:echo draft $OUTCOME_LOOP_ROUND\n\
        outcome: {graders: ['text:{contains: draft 2}'], max_rounds: 3}\n";
    let project = Project::new(&[("agents/writer.yaml", agent)]);
    let run = ["run", "agents/writer.yaml", "Write", "--trust-plugin", "--isolation", "copy"];
    assert_snapshot!("answer_text", shown(&project, &project.run(&run)));
    assert_snapshot!(
        "answer_json",
        shown(&project, &project.run(&[&run[..], &["--json"]].concat()))
    );
}

#[test]
fn grading_once() {
    let project = Project::new(&[("answer", "one two three\n")]);
    let grade = ["grade", "--answer", "answer", "--grader", "text:{max_words: 2}"];
    assert_snapshot!("grade_text", shown(&project, &project.run(&grade)));
    assert_snapshot!(
        "grade_json",
        shown(&project, &project.run(&[&grade[..], &["--json"]].concat()))
    );
}

#[test]
fn every_help() {
    for (words, help) in Project::new(&[]).every_help() {
        assert_snapshot!([vec!["help".to_owned()], words].concat().join("_"), help);
    }
}
