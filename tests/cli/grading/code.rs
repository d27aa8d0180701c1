//! What the host does for `code:` in any language: it finds the code and the tests.

use serde_json::json;

use crate::support::Project;

const RIGHT: &str = "const add = (a, b) => a + b\n";
const TEST: &str = "assert.equal(add(1, 2), 3)";

#[test]
fn code_is_taken_from_a_reply_and_tests_from_a_text_a_list_or_a_file() {
    let project = Project::new(&[("tests.js", TEST), ("answer", RIGHT)]);
    let cases = [
        (format!("Here:\n```js\n{RIGHT}```\nUse it:\n```js\nadd()\n```"), json!(TEST), "pass"),
        (format!("1. Here:\n   ```JavaScript\n   {RIGHT}   ```"), json!(TEST), "pass"),
        (
            format!("```\n{RIGHT}```\n```text\nIt prints a much longer text.\n```"),
            json!(TEST),
            "pass",
        ),
        (format!("{RIGHT}```\nThat is all."), json!(TEST), "pass"),
        (RIGHT.into(), json!([TEST, "assert.equal(add(1, 1), 3)"]), "fail"),
        (RIGHT.into(), json!(format!("['{TEST}']")), "error"),
        (RIGHT.into(), json!([]), "error"),
        (RIGHT.into(), json!(null), "error"),
    ];
    let line = |(answer, tests, _): &_| json!({"answer": answer, "data": {"t": tests}}).to_string();
    project.write("cases", cases.each_ref().map(line).join("\n"));
    let grader = "code:{language: js, tests: {from_data: t}}";
    let rows = project.run(&["grade", "--batch", "cases", "--grader", grader]).json_lines();
    let results: Vec<_> = rows.iter().map(|row| row["result"].as_str().unwrap()).collect();
    assert_eq!(results, cases.map(|(.., result)| result));

    let grader = "code:{language: js, tests: tests.js}";
    project.run(&["grade", "--answer", "answer", "--grader", grader]).exits(0);
    project.run(&["grade", "--grader", grader]).exits(2).says("--answer");
}
