//! The committed components of `text`, `json` and `changes`. Their rules have unit tests too.

use serde_json::{Value, json};

use super::{assert_error, reasons};
use crate::support::{Project, Run};

fn check(project: &Project, grader: &str) -> Run {
    project.run(&["grade", "--json", "--grader", grader])
}

fn check_answer(grader: &str, answer: &str) -> Run {
    let project = Project::new(&[("answer", answer)]);
    project.run(&["grade", "--json", "--answer", "answer", "--grader", grader])
}

#[track_caller]
fn assert_missed(run: Run, criterion: &str, reason: &str) {
    let run = run.exits(1);
    assert_eq!(run.json()["verdicts"][0]["criterion"], criterion, "{}", run.all());
    assert!(reasons(&run).contains(reason), "no {reason:?} in:\n{}", reasons(&run));
}

/// Each case is an answer, its data, and `pass`, `error` or the criterion that it misses.
#[track_caller]
fn assert_batch(grader: &str, cases: &[(&str, Value, &str)]) {
    let line = |(answer, data, _): &(&str, Value, &str)| {
        json!({"answer": answer, "data": data}).to_string() + "\n"
    };
    let lines: String = cases.iter().map(line).collect();
    let project = Project::new(&[("cases", &lines)]);
    let run = project.run(&["grade", "--batch", "cases", "--grader", grader]);
    let rows = run.json_lines();
    assert_eq!(rows.len(), cases.len(), "{}", run.all());
    for (row, (answer, _, expected)) in rows.iter().zip(cases) {
        let failed = row["result"] == "fail";
        let found = if failed { &row["verdicts"][0]["criterion"] } else { &row["result"] };
        assert_eq!(found.as_str(), Some(*expected), "{answer}: {row}");
    }
}

#[test]
fn the_last_stated_number_is_compared_with_the_data() {
    let long = json!({"gold": "123456789012345678901234567890"});
    assert_batch(
        "text:{extract: 'A: *(.*)', number: {from_data: gold}}",
        &[
            ("A: 7\nNo, 2 * 617.\nA: **$1,234.**", json!({"gold": 1234}), "pass"),
            ("A: 18\nA: 19", json!({"gold": "18"}), "number"),
            ("A: 3/4", json!({"gold": 3}), "number"),
            ("18", json!({"gold": 18}), "extract"),
            ("A: 123456789012345678901234567890", long.clone(), "pass"),
            ("A: 123456789012345678901234567891", long, "number"),
            ("A: 18", json!({"gold": "many"}), "error"),
        ],
    );
    assert_batch(
        "text:{number: 1, tolerance: 0.1, contains_any: [kg, kilo]}",
        &[
            ("1.1 kilos", json!({}), "pass"),
            ("1.11 kg", json!({}), "number"),
            ("1 lb", json!({}), "contains_any"),
        ],
    );
}

#[test]
fn json_is_found_in_prose_and_checked_by_path() {
    let data = || json!({"tag": "a"});
    assert_batch(
        "json:{extract: true, schema: {type: object}, values: {'user.tags[0]': {from_data: tag}}}",
        &[
            ("Sure:\n```json\n{\"user\": {\"tags\": [\"a\"]}}\n```\nSee [1].", data(), "pass"),
            (r#"{"user": {"tags": ["a"]}}, or rather {"user": {}}"#, data(), "values"),
            (r#"Cut off: [{"user": {"tags": ["a"]}},"#, data(), "json"),
            ("It is [1, 2].", data(), "schema"),
            ("{}", json!({}), "error"),
        ],
    );
}

#[test]
fn each_text_option_says_what_was_expected_and_found() {
    for (option, value, good, bad, reason) in [
        ("contains", "[red, blue]", "blue, red", "red", r#"to contain "blue", found "red""#),
        ("not_contains", "TODO", "done", "a\nb TODO", r#"found "TODO" at 2:3"#),
        (
            "matches",
            r#""^The answer is \\d+""#,
            "The answer is 42",
            "42",
            r"match /^The answer is \d+/",
        ),
        ("not_matches", r"'\d+'", "none", "é 12", r#"found "12" at 1:3"#),
        ("equals", "42", " 42\n", "43", "they differ at 1:2"),
        ("min_words", "2", "a\nb", "a", "at least 2 words in the answer, found 1"),
        ("max_words", "2", "a b", "a b c", "at most 2 words in the answer, found 3"),
    ] {
        let grader = format!("text:{{{option}: {value}}}");
        check_answer(&grader, good).exits(0);
        assert_missed(check_answer(&grader, bad), option, reason);
    }
    check_answer("text:{equals: été}", "ÉTÉ").exits(1);
    check_answer("text:{equals: été, ignore_case: true}", "ÉTÉ").exits(0);
}

#[test]
fn an_unknown_option_or_none_is_refused() {
    for name in ["text", "json", "changes", "junit"] {
        for grader in [name.to_owned(), format!("{name}:"), format!("{name}:{{}}")] {
            check_answer(&grader, "").exits(2).says("needs a mapping with some of these options");
        }
        check_answer(&format!("{name}:{{colour: red}}"), "").exits(2).says("no option `colour`");
    }
    check_answer("text:{max_word: 5}", "").exits(2).says("the nearest is `max_words`");
}

#[test]
fn an_unusable_value_is_an_error_that_names_its_option() {
    for (grader, cause) in [
        ("text:{matches: '('}", "`matches`"),
        ("text:{max_words: many}", "`max_words`"),
        ("text:{not_contains: []}", "`not_contains`"),
        ("text:{contains: }", "`contains`"),
        ("text:{ignore_case: true}", "`ignore_case`"),
        ("json:{schema: {type: wrong}}", "`schema`"),
        ("json:{schema: {$ref: other.json}}", "`schema`"),
        ("changes:{not_added: '['}", "`not_added`"),
    ] {
        assert_error(check_answer(grader, "{}"), cause);
    }
}

#[test]
fn an_option_can_come_from_the_cases_data() {
    let project = Project::new(&[("answer", "Lima")]);
    let grade = |data| {
        let grader = "text:{equals: {from_data: capitals.1}}";
        project.run(&["grade", "--json", "--answer", "answer", "--grader", grader, "--data", data])
    };
    grade(r#"{"capitals": ["Quito", "Lima"]}"#).exits(0);
    grade(r#"{"capitals": ["Lima", "Quito"]}"#).exits(1);
    assert_error(grade("{}"), "capitals.1");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let project = Project::new(&[("clean", "a\nb\n"), ("windows", "\u{feff}a\r\nb\r\n")]);
    project.write("utf-16", b"\xff\xfea\0\r\0\n\0b\0");
    for file in ["clean", "windows", "utf-16"] {
        check(&project, &format!(r#"text:{{file: {file}, equals: "a\nb"}}"#)).exits(0);
        check(&project, &format!("text:{{file: {file}, not_contains: b}}")).exits(1).says("at 2:1");
    }
}

#[test]
fn a_file_that_cannot_be_read_never_passes_a_ban() {
    let project = Project::new(&[("folder/file", ""), ("../outside", "")]);
    project.write("latin-1", b"\xe9");
    project.sh("mkfifo pipe; ln -s ../outside link");
    let ban = |file| check(&project, &format!("text:{{file: {file}, not_contains: TODO}}"));
    assert_missed(ban("absent"), "file", "does not exist");
    assert_missed(ban("latin-1"), "file", "to be text");
    for file in ["folder", "pipe", "link", "../outside"] {
        assert_error(ban(file), file);
    }
    let hidden = "{text: {file: folder/file, not_contains: TODO}, files: none}";
    assert_error(check(&project, hidden), "no access");
}

#[test]
fn json_must_parse_and_fit_its_schema() {
    let grader = "json:{schema: {type: object, required: [name], properties: {age: {minimum: 0}}}}";
    check_answer(grader, "\u{feff}{\"name\": \"A\"}\r\n").exits(0);
    assert_missed(check_answer(grader, "{\n\"name\": A}"), "json", "at 2:9");
    assert_missed(check_answer(grader, "{}"), "schema", "name");
    assert_missed(check_answer(grader, r#"{"name": "A", "age": -1}"#), "schema", "/age");
}

#[test]
fn a_schema_file_is_pinned_with_its_grader() {
    let project = Project::in_git(&[("schema.json", r#"{"type": "array"}"#), ("out.json", "{}")]);
    let grader = "json:{file: out.json, schema: schema.json}";
    assert_missed(check(&project, grader), "schema", "array");
    let job =
        |agent| project.run(&["true", "--grader", grader, "--agent", agent, "--max-rounds", "2"]);
    assert_ne!(job("command:echo true > schema.json").code, 0);
    job("command:echo [] > out.json").exits(0);
}

#[test]
fn changes_are_those_since_the_last_commit() {
    let project = Project::in_git(&[("src/a.py", "one # noqa\ntwo\n"), ("tests/t.py", "test\n")]);
    project.sh("echo 'three # noqa' >> src/a.py; echo new > src/b.py; rm tests/t.py");
    for (option, good, bad, reason) in [
        ("allowed", "[src, tests]", "src", "tests/t.py was deleted"),
        ("forbidden", "docs", "b.py", "src/b.py was added"),
        ("max_files", "3", "2", "at most 2 changed files, found 3"),
        ("max_lines", "3", "2", "at most 2 added and removed lines, found 3"),
        ("not_added", "one", "noqa", "src/a.py:3"),
    ] {
        check(&project, &format!("changes:{{{option}: {good}}}")).exits(0);
        assert_missed(check(&project, &format!("changes:{{{option}: {bad}}}")), option, reason);
    }
}

#[test]
fn changes_need_a_start_to_compare_with() {
    let project = Project::new(&[("file", "")]);
    assert_error(check(&project, "changes:{max_files: 5}"), "no start to compare with");
}

#[test]
fn in_a_job_the_agent_is_told_which_change_was_too_much() {
    let agent = "if grep -q 'code:2'; then echo fixed > code; else echo 'fixed # noqa' >> code; fi";
    let project = Project::new(&[("code", "broken\n")]);
    let graders = ["--grader", "exit_code", "--grader", "changes:{not_added: noqa}"];
    let job = ["grep -q fixed code", "--json", "--agent", &format!("command:{agent}")];
    assert_eq!(project.run(&[&job[..], &graders].concat()).exits(0).json()["rounds"], 3);
    assert_eq!(project.read("code"), "fixed\n");
}

#[test]
fn in_a_job_the_answer_is_the_commands_stdout() {
    let project = Project::new(&[]);
    let job = |command| project.run(&[command, "--agent", "none", "--grader", "text:{equals: 42}"]);
    job("echo 42; echo noise >&2").exits(0);
    job("echo 42 >&2").exits(1);
}
