//! What a grader says of itself, and graders that are one file.

use serde_json::json;

use super::module;
use crate::support::Project;

const LIMITED: &str = "// /// manifest
// description: The answer is short.
// options: {properties: {limit: {type: integer, description: In letters}}}
// data: {required: [gold]}
// ///
export const grade = ({answer, options}) => answer.length <= options.limit
";

#[test]
fn options_and_data_are_held_to_the_manifest() {
    let project = Project::new(&[("g.js", LIMITED), ("answer", "abc")]);
    let grade = |options, data| {
        let case = ["--answer", "answer", "--options", options, "--data", data];
        project.run(&[&["grade", "--grader", "js:g.js"], &case[..]].concat())
    };
    let gold = r#"{"gold": 1}"#;
    grade(r#"{"limit": 3, "min_score": 1}"#, gold).exits(0);
    grade(r#"{"limt": 3}"#, gold).exits(2).says("no option `limt`; the nearest is `limit`");
    grade(r#"{"limit": "3"}"#, gold).exits(2).says("refuses the options").says("limit");
    grade(r#"{"limit": 3}"#, "{}").exits(4).says("refuses the data").says("gold");
    for (from, to, cause) in [
        ("// ///\n", "", "has no end"),
        ("// data:", "// date:", "its manifest:4"),
        ("// /// manifest", "/// Manifest:\n// x: 1", "unknown key `x`"),
        ("{required: [gold]}", "{gold: string}", "must be a JSON Schema"),
    ] {
        project.write("g.js", LIMITED.replace(from, to));
        grade("{}", gold).exits(2).says(cause);
    }
}

#[test]
fn inspect_starts_with_the_manifest_and_lists_imports_on_request() {
    let project = Project::new(&[("g.js", LIMITED)]);
    let run = project.run(&["grader", "inspect", "g.js"]).exits(0);
    assert!(run.stdout.starts_with("purpose    The answer is short.\n"), "{}", run.stdout);
    run.says("limit (integer, optional): In letters").says("a JavaScript function");

    let import = r#"(import "wasi_snapshot_preview1" "sched_yield" (func (result i32)))"#;
    let section = r#"(@custom "outcome-manifest" "description: It yields.")"#;
    project.write("g.wasm", module(&format!("{import} {section}"), ""));
    project.run(&["grader", "inspect", "g.wasm"]).says("It yields.").never_says("sched_yield");
    project.run(&["grader", "inspect", "g.wasm", "-v"]).says("sched_yield");
}

#[test]
fn add_records_options_and_compiles() {
    let project = Project::new(&[]);
    let cache = project.base.join("own-cache").display().to_string();
    let project = project.with_env("OUTCOME_LOOP_CACHE", cache);
    project.write("g.wasm", module("", ""));
    let add = ["grader", "add", "tone", "g.wasm", "--options", r#"{"formal": true}"#, "--json"];
    assert_eq!(project.run(&add).exits(0).json()["definition"]["options"], json!({"formal": true}));
    project.run(&["grade", "--grader", "tone"]).exits(0).never_says("compiling");
}

#[test]
fn a_new_function_is_tested_and_added_without_a_build() {
    let project = Project::new(&[("answer", "Paris")]);
    project.run(&["grader", "new", "exact"]).exits(2).says("exact.py or exact.js");
    project.run(&["grader", "new", "exact.js"]).exits(0).says("grader test exact.js");
    project.run(&["grader", "new", "exact.py"]).exits(2).says("exact.cases.yaml is already there");
    project.run(&["grader", "test", "exact.js"]).exits(0).says("2 ok");
    // Configurations could use this name before it was a kind.
    project.run(&["grader", "add", "js", "exact.js"]).exits(0).says("js: exact.js");
    let grade = ["grade", "--grader", "js", "--data", r#"{"expected": "Paris"}"#];
    project.run(&[&grade[..], &["--answer", "answer"]].concat()).exits(0);
    project.run(&grade).exits(4).says("pass --answer");
}

#[test]
#[ignore = "needs componentize-py"]
fn the_python_function_of_grader_new_passes_its_cases() {
    let project = Project::new(&[]);
    project.run(&["grader", "new", "exact.py"]).exits(0);
    project.run(&["grader", "test", "exact.py"]).exits(0).says("2 ok");
}
