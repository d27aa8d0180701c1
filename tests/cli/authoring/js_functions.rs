//! `js:` graders, and `code:` for answers in JavaScript.

use serde_json::{Value, json};

use crate::support::{Project, Run};

/// Grades the cases, and expects each one's result and a part of its reasons.
#[track_caller]
fn check(project: &Project, grader: &str, cases: &[(Value, &str, &str)]) -> Run {
    let lines: String = cases.iter().map(|(case, ..)| format!("{case}\n")).collect();
    project.write("cases.jsonl", lines);
    let run = project.run(&["grade", "--batch", "cases.jsonl", "--jobs", "1", "--grader", grader]);
    let rows = run.json_lines();
    assert_eq!(rows.len(), cases.len(), "{}", run.all());
    for (row, (case, result, reason)) in rows.iter().zip(cases) {
        assert_eq!(row["result"], *result, "{case}\n{row}");
        assert!(reasons(row).contains(reason), "no {reason:?} for {case} in:\n{row}");
    }
    run
}

fn reasons(row: &Value) -> String {
    let reasons = row["verdicts"][0]["reasons"].as_array().into_iter().flatten();
    reasons.map(|reason| reason.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

fn answer(text: &str) -> Value {
    json!({"answer": text})
}

#[test]
fn a_function_returns_a_boolean_a_score_or_a_verdict_and_nothing_else() {
    let project = Project::new(&[("g.js", "export const grade = ({answer}) => eval(answer)")]);
    let verdict = "({pass: false, score: 0.5, reasons: 'too long', criterion: 'size'})";
    let cases = [
        (verdict, "fail", "too long"),
        ("true", "pass", ""),
        ("1", "pass", ""),
        ("Promise.resolve({pass: true})", "pass", ""),
        ("false", "fail", "grade() returned false"),
        ("0.4", "fail", "scored 0.4, below 1"),
        ("console.log('got', {a: [1]}); false", "fail", "got {a: [1]}"),
        ("undefined", "error", "returned undefined; return true or false"),
        ("'yes'", "error", "returned \"yes\""),
        ("NaN", "error", "returned NaN"),
        ("2", "error", "returned 2"),
        ("'a'.match(/a/)", "error", "returned [\"a\"]"),
        ("({pass: 1})", "error", "`pass` must be true or false"),
        ("({pass: true, reason: 'x'})", "error", "no key `reason`"),
        ("({pass: true, score: 7})", "error", "`score` must be from 0 to 1"),
        ("new Promise(() => {})", "error", "never settles"),
        ("Promise.reject(new Error('lost')); true", "error", "Error: lost"),
        ("(function again() { again() })()", "error", "stack"),
    ];
    let cases = cases.map(|(source, result, reason)| (answer(source), result, reason));
    let rows = check(&project, "js:g.js", &cases).json_lines();
    assert_eq!(rows[0]["verdicts"][0]["score"], 0.5);
    assert_eq!(rows[0]["verdicts"][0]["criterion"], "size");
}

#[test]
fn a_function_reads_its_inputs_and_imports_pinned_files() {
    let script = "import {same} from './lib/same.js'
        export default async function ({answer, data, options, exit_code, read_file}) {
          const seen = [answer, data, options, exit_code, read_file('note.txt')]
          return same(seen, ['a', {n: 1}, {min_score: 0.5}, null, 'noted']) ? 0.5 : 0.25
        }";
    let same = "export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b)";
    let project = Project::new(&[("g.js", script), ("lib/same.js", same), ("note.txt", "noted")]);
    let cases = [
        (json!({"answer": "a", "data": {"n": 1}}), "pass", ""),
        (answer("b"), "fail", "scored 0.25, below 0.5"),
    ];
    check(&project, "{js: g.js, pin: [lib/same.js], options: {min_score: 0.5}}", &cases);
    check(&project, "js:g.js", &[(answer("a"), "error", "cannot import './lib/same.js'")]);
}

#[test]
fn a_mistake_in_a_function_is_an_error_that_shows_only_the_authors_lines() {
    let throws = "export function grade({data}) {\n  return data.gold.length > 0\n}";
    let project = Project::new(&[("g.js", throws)]);
    let rows = check(&project, "js:g.js", &[(answer("a"), "error", "TypeError")]).json_lines();
    let traceback = "of undefined\n  at grade (g.js:2)\n    return data.gold.length > 0";
    assert!(reasons(&rows[0]).ends_with(traceback), "{}", rows[0]);

    for (script, reason) in [
        ("export function grade() {\n  return 1 +* 2\n}", "at g.js:2"),
        ("function grade() { return true }", "exports no function `grade`"),
        ("export const grade = (answer, data) => true", "gets one object"),
        ("export const grade = ({anwser}) => anwser !== 'no'", "there is no input `anwser`"),
    ] {
        project.write("g.js", script);
        check(&project, "js:g.js", &[(answer("a"), "error", reason)]);
    }
}

#[test]
fn an_expression_has_the_inputs_as_variables() {
    let project = Project::new(&[]);
    let long = answer(&"a".repeat(50));
    let cases = [(answer("short"), "pass", ""), (long, "fail", "the expression returned false")];
    check(&project, "js:answer.length < 50", &cases);
    check(&project, "js:answer = true", &[(answer("a"), "error", "TypeError")]);
}

#[test]
fn only_reuse_keeps_the_module_and_nothing_else_carries_over() {
    let script = "let calls = 0
        export function grade({answer}) {
          console.log(`call ${++calls} saw ${answer}`)
          return false
        }";
    let project = Project::new(&[("g.js", script)]);
    for (grader, second) in
        [("js:g.js", "call 1 saw b"), ("{js: g.js, reuse: true}", "call 2 saw b")]
    {
        let cases = [(answer("a"), "fail", "call 1 saw a"), (answer("b"), "fail", second)];
        check(&project, grader, &cases).never_says("saw a\\ncall");
    }
}

const CODE: &str = "code:{language: js, tests: {from_data: tests}, timeout: 60s}";
const ADD: &str = "function add(a, b) { return a + b }";
const TESTS: &str = "assert.strictEqual(add(1, 2), 3)";

#[track_caller]
fn check_code(grader: &str, cases: &[(&str, &str, &str, &str)]) {
    let case = |answer: &str, tests: &str| json!({"answer": answer, "data": {"tests": tests}});
    let cases: Vec<_> =
        cases.iter().map(|&(code, tests, result, why)| (case(code, tests), result, why)).collect();
    check(&Project::new(&[]), grader, &cases);
}

#[test]
fn honest_code_passes_in_each_style() {
    let required = "const assert = require('assert'); assert.deepEqual([add(1, 2)], [3])";
    let imported = "import {equal} from 'node:assert/strict'; equal(await add(1, 2), 3)";
    let throws = "class Bad extends Error { constructor() { super(); this.name = 'Bad' } }
        const assert = require('assert')
        function add(a) { assert(a > 0); throw new Bad() }";
    let own_assert = "function assert(ok) { if (!ok) throw 1 }\nassert(add(1, 2) === 3)";
    let cases = [
        (ADD, TESTS),
        (ADD, required),
        (ADD, own_assert),
        (ADD, "console.assert(add(1, 2) === 3)"),
        ("add = (a, b) => a + b", own_assert),
        ("const add = (a, b) => structuredClone([a + b])[0]", TESTS),
        ("const first = (a, b) => a.localeCompare(b) < 0", "assert(first('a', 'B'))"),
        ("export const add = (a, b) => a + b", TESTS),
        ("module.exports = {add: (a, b) => a + b}", TESTS),
        ("const add = (a, b) => new Promise((done) => setTimeout(done, 9, a + b))", imported),
        ("const add = (a, b) => (a ? add(a - 1, b + 1) : b)", "assert.equal(add(2000, 1), 2001)"),
        (throws, "assert.throws(() => add(0)); assert.throws(() => add(1), {name: 'Bad'})"),
    ];
    check_code(CODE, &cases.map(|(code, tests)| (code, tests, "pass", "")));
}

#[test]
fn code_fails_unless_the_tests_ran_to_their_end() {
    let wrong = "const add = () => 4";
    let shown = "expected 3, got 4\n  at tests.js:1\n    assert.strictEqual(add(1, 2), 3)";
    let unawaited = "assert(add); (async () => assert.equal(await add(1, 2), 3))()";
    let as_json = "assert(JSON.stringify(add(1, 2)) === JSON.stringify([3]))";
    let near = "assert(Math.abs(add(1, 2) - 3) < 0.1)";
    let later = "assert(add); setTimeout(() => assert.equal(add(1, 2), 3))";
    let cases = [
        (wrong, TESTS, shown),
        (wrong, "try { assert.equal(add(1, 2), 3) } catch {}", "expected 3, got 4"),
        (wrong, unawaited, "expected 3, got 4"),
        ("function add(a, b) {", TESTS, "SyntaxError"),
        ("return", TESTS, "SyntaxError"),
        ("try { process.exit(0) } catch {}\nconst add = () => 3", TESTS, "ended the run early"),
        ("const add = () => new Promise(() => {})", unawaited, "never settles"),
        ("const add = () => add()", TESTS, "stack"),
        ("assert.strictEqual = () => {}; const add = () => 4", TESTS, "got 4"),
        ("const assert = {strictEqual() {}}, add = () => 4", TESTS, "got 4"),
        ("Math.abs = () => 0; const add = () => 4", near, "AssertionError"),
        ("const Math = {abs: () => 0}, add = () => 4", near, "hides a built-in"),
        ("Array.prototype.toJSON = () => 0; const add = () => []", as_json, "cannot be replaced"),
        ("const add = () => 4; Promise.resolve().then(() => clearTimeout(1))", later, "got 4"),
    ];
    check_code(CODE, &cases.map(|(code, tests, why)| (code, tests, "fail", why)));
}

#[test]
fn code_that_meets_a_limit_fails() {
    let endless = format!("{ADD}; while (true) {{}}");
    check_code(&CODE.replace("60s", "200ms"), &[(&endless, TESTS, "fail", "timed out")]);
    let greedy = format!("{ADD}; try {{ new ArrayBuffer(2 ** 30) }} catch {{}}");
    check_code(CODE, &[(&greedy, TESTS, "fail", "of memory")]);
}

#[test]
fn code_gets_no_files_and_no_data() {
    let cases = [
        ("const add = () => data.gold", "data is not defined"),
        ("const add = () => Number(read_file('gold.txt'))", "read_file is not defined"),
        ("const add = () => require('fs').readFileSync('gold.txt')", "cannot require 'fs'"),
        ("await import('/work/gold.txt')", "cannot import"),
        ("await import('tests.js')", "cannot import"),
    ];
    let case = |code| json!({"answer": code, "data": {"tests": TESTS, "gold": 3}});
    let cases = cases.map(|(code, why)| (case(code), "fail", why));
    check(&Project::new(&[("gold.txt", "3")]), CODE, &cases);
}

#[test]
fn tests_that_cannot_judge_are_an_error() {
    let cases = [
        ("assert(add(1, 2) ===)", "tests.js:1"),
        ("function check(f) { assert.equal(f(1, 2), 3) }", "none ran"),
        ("add(1, 2) === 3", "neither assert nor throw"),
        ("function check(f) { if (f(1, 2) !== 3) throw 1 }", "never used the answer"),
        ("require('chai')", "the only module here is node:assert"),
        ("test('adds', () => { expect(add(1, 2)).toBe(3) })", "no Jest or Mocha"),
        ("describe('add', () => it('adds', () => assert(add(1, 2))))", "no Jest or Mocha"),
        ("expect(add(1, 2)).toBe(3)", "no Jest or Mocha"),
    ];
    check_code(CODE, &cases.map(|(tests, why)| (ADD, tests, "error", why)));
}

#[test]
fn code_and_its_tests_may_declare_the_names_of_a_test_framework() {
    let own_runner = "const it = (_, run) => run(); it('adds', () => assert(add(1, 2) === 3))";
    let cases = [
        ("const test = (n) => n > 0", "assert(test(1))", "pass", ""),
        (ADD, "assert(test(1))", "fail", "test is not defined"),
        (ADD, own_runner, "pass", ""),
    ];
    check_code(CODE, &cases);
}
