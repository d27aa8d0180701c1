//! `grade --batch`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::guests::module;
use crate::support::{Project, Run, signal};

const EQUALS: &str = "text:{equals: {from_data: expected}}";

fn case(id: impl Into<Value>, answer: &str) -> String {
    json!({"id": id.into(), "answer": answer, "data": {"expected": "yes"}}).to_string() + "\n"
}

fn batch(lines: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let project = Project::new(&[]);
    project.write("cases.jsonl", lines);
    project.run(&[&["grade", "--batch", "cases.jsonl", "--grader", EQUALS], flags].concat())
}

fn column(run: &Run, key: &str) -> Value {
    run.json_lines().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn each_case_gets_a_row_and_the_worst_result_is_the_exit_code() {
    batch(case("a", "yes"), &[]).exits(0).says("graded 1 case: 1 passed, 0 failed, 0 errors");
    let lines = case("a", "yes") + &case(7, "no");
    let run = batch(&lines, &[]).exits(1).says("graded 2 cases: 1 passed, 1 failed, 0 errors");
    assert_eq!(column(&run, "id"), json!(["a", 7]));
    assert_eq!(run.json_lines()[1]["verdicts"][0]["criterion"], "equals");
    let run = batch(lines + r#"{"answer": "no data"}"#, &[]).exits(4);
    assert_eq!(column(&run, "result"), json!(["pass", "fail", "error"]));
}

#[test]
fn rows_keep_their_order_when_the_first_case_ends_last() {
    let lines: String = (0..20).map(|id| case(id, &format!("case-{id}"))).collect();
    let project = Project::new(&[("cases", &lines)]);
    let grader = r#"command:name=$(cat "$OUTCOME_ANSWER_FILE")
        while [ $name = case-0 ] && [ ! -e case-19 ]; do sleep 0.05; done; touch $name"#;
    let run =
        project.run(&["grade", "--batch", "cases", "--jobs", "3", "--grader", grader]).exits(0);
    assert_eq!(column(&run, "id"), (0..20).collect::<Value>());
}

#[test]
fn shards_share_out_every_case_once() {
    let lines: String = (0..8).map(|id| case(id, "yes") + "\n").collect();
    let ids = |shard| column(&batch(&lines, &["--shard", shard]).exits(0), "id");
    assert_eq!(
        [ids("1/3"), ids("2/3"), ids("3/3")],
        [json!([0, 3, 6]), json!([1, 4, 7]), json!([2, 5])]
    );
    assert_eq!(ids("9/9"), json!([]));
    for shard in ["0/3", "4/3", "1/0", "2"] {
        batch(&lines, &["--shard", shard]).exits(2).says("with I from 1 to N");
    }
}

#[test]
fn a_bad_line_is_an_error_row_with_its_number_and_the_rest_go_on() {
    let too_long = case(1, &"a".repeat(17 << 20));
    let too_deep = format!(r#"{{"answer": {}}}"#, "[".repeat(100_000));
    for (line, cause) in [
        (&br#"{"answer": "yes""#[..], "not valid JSON"),
        (br#"{"answer": "yes"} {"answer": "no"}"#, "not valid JSON"),
        (br#"{"answer": "no", "answer": "yes"}"#, "`answer` twice"),
        (br#"["a", "b"]"#, "not a JSON object"),
        (br#"{"answer": 42}"#, "`answer` is not a string"),
        (br#"{"anwser": "yes"}"#, "give the line an `answer`"),
        (b"{\"answer\": \"\xe9\"}", "not UTF-8"),
        (too_long.trim_end().as_bytes(), "limit of 16.0 MiB"),
        (too_deep.as_bytes(), "not valid JSON"),
    ] {
        let good = case(1, "yes").into_bytes();
        let run = batch([&good, &b"\n"[..], line, b"\n", &good].concat(), &[]).exits(4);
        assert_eq!(column(&run, "result"), json!(["pass", "error", "pass"]));
        let error = run.json_lines()[1]["error"].to_string();
        assert!(error.contains("line 3: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_bom_crlf_and_blank_lines_read_like_a_clean_file() {
    let clean = case(1, "yes") + &case(2, "no");
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n \r\n").trim_end());
    let (clean, saved) = (batch(clean, &[]).exits(1), batch(saved, &[]).exits(1));
    for key in ["id", "result", "verdicts"] {
        assert_eq!(column(&saved, key), column(&clean, key));
    }
}

#[test]
fn a_file_with_nothing_to_grade_is_no_pass() {
    batch("\n\n", &[]).exits(2).says("holds no case");
    batch(b"\xff\xfe{\0}\0", &[]).exits(2).says("UTF-16");
    let absent = ["grade", "--batch", "absent.jsonl", "--grader", EQUALS];
    Project::new(&[]).run(&absent).exits(2).says("cannot read absent.jsonl");
}

#[test]
fn ids_come_back_as_written_and_unknown_keys_are_named_once() {
    let line = "{\"id\": 123456789012345678901234567890, \"answer\": \"yes\", \"model\": 1}\n";
    let run = batch(line.repeat(3), &["--data", r#"{"expected": "yes"}"#]).exits(0);
    assert!(run.stdout.starts_with(r#"{"id":123456789012345678901234567890,"#), "{}", run.stdout);
    assert_eq!(run.stderr.matches("ignored the key `model`").count(), 1);
}

#[test]
fn a_cases_folder_must_lie_under_the_current_one() {
    let project = Project::new(&[("a/out", "yes"), ("b/out", "no"), ("../out", "yes")]);
    project.sh("ln -s .. link");
    let folders = ["a", "b", "..", "link", project.base.to_str().unwrap(), "absent", "a/out"];
    project.write("cases", folders.map(|dir| json!({"dir": dir}).to_string()).join("\n"));
    let run =
        project.run(&["grade", "--batch", "cases", "--grader", "text:{file: out, equals: 'yes'}"]);
    let run = run.exits(4).says("lies outside the current folder");
    assert_eq!(
        column(&run, "result"),
        json!(["pass", "fail", "error", "error", "error", "error", "error"])
    );
}

#[test]
fn a_guest_that_traps_in_every_case_gets_every_row() {
    let project = Project::new(&[("cases", &"{}\n".repeat(50))]);
    project.write("g.wasm", module("(call $start)", ""));
    let run = project.run(&["grade", "--batch", "cases", "--grader", "wasm:g.wasm"]).exits(4);
    assert_eq!(run.stdout.matches("stack overflow").count(), 50);
}

#[test]
fn rows_come_while_the_input_is_open_and_ctrl_c_ends_the_wait() {
    let project = Project::new(&[]);
    let mut command = project.command(&["grade", "--batch", "-", "--grader", EQUALS]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines();
    for (answer, result) in [("yes", "pass"), ("no", "fail")] {
        input.write_all(case(1, answer).as_bytes()).unwrap();
        assert_eq!(rows.next().unwrap().unwrap().parse::<Value>().unwrap()["result"], result);
    }
    signal(&child, Signal::INT);
    Run::wait(child).exits(130);
}

#[test]
fn rows_that_cannot_be_written_are_an_error() {
    let project = Project::new(&[("cases", &case(1, "yes"))]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command(&["grade", "--batch", "cases", "--grader", EQUALS]);
    Run::from(command.stdout(writer).output().unwrap()).exits(4).says("cannot write the results");
}

#[test]
fn a_junit_report_has_each_case() {
    let project = Project::new(&[("cases", &(case("good", "yes") + &case("bad", "no") + "oops"))]);
    project.run(&["grade", "--batch", "cases", "--grader", EQUALS, "--junit", "out.xml"]).exits(4);
    let report = project.read("out.xml");
    for part in [r#"tests="3""#, r#"failures="1""#, r#"errors="1""#, "good", "bad", "line 3"] {
        assert!(report.contains(part), "no {part} in {report}");
    }
}

#[test]
fn no_case_leaves_a_trace_in_the_next() {
    let project = Project::new(&[]);
    let long = "word ".repeat(1 << 20);
    let answers = ["yes", "no", &long, "yes", "", "yes"];
    let case = |answer: &&str| format!("{}\n", serde_json::json!({"answer": answer}));
    project.write("cases", answers.iter().map(case).collect::<String>());
    let grader = "text:{matches: '^yes$'}";
    let rows = project.run(&["grade", "--grader", grader, "--batch", "cases", "--jobs", "1"]);
    let passed: Vec<_> = rows.json_lines().iter().map(|row| row["result"] == "pass").collect();
    assert_eq!(passed, answers.map(|answer| answer == "yes"));
}
