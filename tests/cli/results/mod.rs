//! `outcome-loop results`.

mod comparing;
mod figures;
mod merging;
mod page;
mod scipy;

use serde_json::{Value, json};

use crate::support::Project;

/// The row of the case `case-LINE`, with the fields of `more` put over it.
fn row(line: u32, result: &str, more: Value) -> Value {
    let mut row = json!({
        "id": format!("case-{line}"),
        "line": line,
        "result": result,
        "verdicts": [verdict("check", result)],
    });
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row
}

fn verdict(grader: &str, result: &str) -> Value {
    json!({"round": 1, "grader": grader, "result": result, "reasons": []})
}

fn result(passed: bool) -> &'static str {
    if passed { "pass" } else { "fail" }
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

/// A run in which the first `passes` of the cases pass.
fn passing(passes: u32, cases: u32) -> String {
    lines((1..=cases).map(|line| row(line, result(line <= passes), json!({}))))
}

/// What `results --json` prints.
#[track_caller]
fn report(project: &Project, arguments: &[&str]) -> Value {
    project.run(&[&["results", "--json"], arguments].concat()).exits(0).json()
}

/// The values of some keys, as an array.
fn pick(object: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| object[*key].clone()).collect()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-9, "{found} is not {expected}");
}

/// Twelve tasks in two groups, each tried three times, with all that a row can hold.
fn full_run() -> String {
    let attempt = |line: u32, attempt: u32| {
        let passed = line + attempt < 11;
        let mut judge = verdict("judge", result(passed));
        if !passed {
            judge["criterion"] = json!(if line == 12 { "Is brief" } else { "Cites a source" });
            judge["reasons"] = json!(["SECRET-reason"]);
        }
        let mut more = json!({
            "group": if line <= 6 { "easy" } else { "hard" },
            "attempt": attempt,
            "verdicts": [verdict("format", "pass"), judge],
            "rounds": if line <= 4 { 1 } else { 3 },
            "score": if passed { 1.0 } else { 0.5 },
            "cost_usd": 0.01,
            "label": line <= 8,
            "answer": "SECRET-answer",
        });
        if (line, attempt) == (12, 3) {
            more["verdicts"] = json!([]);
            more["score"] = Value::Null;
            more["error"] = json!("SECRET-error");
            return row(line, "error", more);
        }
        row(line, result(passed), more)
    };
    lines((1..=12).flat_map(|line| (1..=3).map(move |number| attempt(line, number))))
}
