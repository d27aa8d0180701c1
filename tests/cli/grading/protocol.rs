//! What plain commands, verify scripts and `command:` graders all read, and may print.

use serde_json::json;

use super::guests::showing_environment;
use super::reasons;
use crate::support::Project;

const KINDS: [&str; 2] = ["verify:check.sh", "command:sh check.sh"];

#[test]
fn each_kind_reads_the_task_the_data_and_the_options() {
    let script = r#"echo "OUTCOME_TASK=$OUTCOME_TASK OUTCOME_DATA=$OUTCOME_DATA OUTCOME_OPTIONS=$OUTCOME_OPTIONS"; exit 1"#;
    let project = Project::new(&[("check.sh", script)]);
    project.write("g.wasm", showing_environment());
    for grader in KINDS.into_iter().chain(["wasm:g.wasm"]) {
        let case = ["--task", "$(add)", "--data", r#"{"n":1}"#, "--options", r#"{"o":2}"#];
        let said =
            reasons(&project.run(&[&["grade", "--json", "--grader", grader], &case[..]].concat()));
        for variable in ["TASK=$(add)", r#"DATA={"n":1}"#, r#"OPTIONS={"o":2}"#] {
            assert!(said.contains(variable), "{grader}: no {variable} in {said}");
        }
    }
}

#[test]
fn a_command_gets_long_data_as_a_file() {
    let project = Project::new(&[]);
    project.write("cases", json!({"data": "x".repeat(200_000)}).to_string());
    let grader = r#"command:echo "$OUTCOME_DATA"; wc -c <"$OUTCOME_DATA_FILE"; false"#;
    let run = project.run(&["grade", "--batch", "cases", "--grader", grader]);
    run.exits(1).says("read $OUTCOME_DATA_FILE").says("200002");
}

#[test]
fn a_printed_verdict_can_fail_but_never_overrule_an_exit_code() {
    let project = Project::new(&[]);
    for (output, exit_code, expected, said) in [
        (r#"{"pass": false}"#, 0, 1, r#"{\"pass\": false}"#),
        (
            "checking\n{\n  \"pass\": false,\n  \"reasons\": [\"too long\"]\n}\ndone",
            0,
            1,
            "[\"too long\"]",
        ),
        ("{\"pass\": false}\n{\"pass\": true}", 0, 1, "fail"),
        (r#"{"pass": true, "score": 0.25}"#, 0, 0, "0.25"),
        (r#"{"pass": true, "score": 1}"#, 3, 1, "code 3"),
        (r#"{"pass": true, "score": 7}"#, 0, 4, "from 0 to 1"),
        (r#"{"passed": false}"#, 0, 4, "malformed"),
        (r#"{"pass": "false"}"#, 0, 4, "malformed"),
        ("{'score': 0, 'pass': False}", 0, 4, "malformed"),
        ("{\n  \"pass\": false,", 0, 4, "malformed"),
        (r#"{"error": "no gold"}"#, 0, 4, "no gold"),
        (r#"{"error": "not found"}"#, 1, 1, "not found"),
        (r#"{"pass": 12, "fail": 0}"#, 0, 0, "pass"),
        (r#"{"score": 0.5}"#, 0, 0, "pass"),
        (r#"  ...{"pass": true} {"pass": false}"#, 0, 1, "fail"),
        (r#"{"pass": 0}"#, 0, 4, "malformed"),
        (r#"{"score": 0, "reasons": ["bad"]}"#, 0, 4, "malformed"),
        ("{'details': {'a': 1}, 'pass': False}", 0, 4, "malformed"),
        (r#"{"pass": true, "error": "no gold"}"#, 0, 4, "no gold"),
        ("{\"error\": \"retrying\"}\nfine", 0, 0, "pass"),
    ] {
        project.write("output", output);
        project.write("check.sh", format!("cat output; exit {exit_code}"));
        for grader in KINDS {
            let run = project.run(&["grade", "--json", "--grader", grader]);
            assert_eq!(run.code, expected, "{grader} with {output}:\n{}", run.all());
            run.says(said);
        }
    }
}

#[test]
fn a_function_is_refused_as_a_script_that_would_pass_anything() {
    for script in [
        "def grade():\n    return False\n",
        "'Call grade(answer).'\ndef grade(answer: str, exit_code):\n    return False\n",
        "def grade(answer): return False\nif __name__ == '__main__': print(grade('x'))\n",
    ] {
        let project = Project::new(&[("g.py", script)]);
        project.run(&["grade", "--grader", "verify:g.py"]).exits(2).says("use `python:g.py`");
        project.run(&["grader", "inspect", "g.py"]).exits(0).says("a Python function");
    }
}

#[test]
fn a_function_of_any_input_that_tries_itself_out_is_no_verify_script() {
    let guest = include_str!("../../../src/grader/wasm/python/outcome_inputs.py");
    let entry = regex::Regex::new(r#"(?m)^    "(\w+)": "#).unwrap();
    let inputs: Vec<_> = entry.captures_iter(guest).map(|found| found[1].to_owned()).collect();
    assert!(inputs.iter().any(|input| input == "rubric"), "{inputs:?}");
    for input in inputs {
        let source = format!("def grade({input}): return False\nprint(grade('x'))\n");
        let run = Project::new(&[("g.py", &source)]).run(&["grade", "--grader", "verify:g.py"]);
        run.exits(2).says("use `python:g.py`");
    }
}
