//! One small function in Python and in JavaScript, beside release 1, one core and plain CPython.

use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::bench::Bench;
use crate::measure::{Sample, medians};
use crate::table::{Row, Target};

const PYTHON: &str = r#"import re

def grade(answer, data):
    found = re.findall(r"A: *(\d+)", answer)
    return bool(found) and found[-1] == data["gold"]
"#;
const JS: &str = r"export function grade({answer, data}) {
  return [...answer.matchAll(/A: *(\d+)/g)].at(-1)?.[1] === data.gold;
}";

/// What release 1 needs around each function.
const PYTHON_COMPONENT: &str = "import json
from g import grade
from wit_world.imports.types import Verdict

class Check:
    def grade(self, work):
        return Verdict(grade(work.answer(), json.loads(work.data())), None, [], None, None)
";
const JS_COMPONENT: &str = "export const check = {grade: (work) =>
  ({passed: grade({answer: work.answer(), data: JSON.parse(work.data())}), reasons: []})};";

/// It reads and prints what a batch does.
const CPYTHON: &str = r#"import json
from g import grade

for number, line in enumerate(open("cases"), 1):
    case = json.loads(line)
    result = "pass" if grade(case["answer"], case["data"]) else "fail"
    row = {"id": case["id"], "line": number, "result": result, "verdicts": []}
    print(json.dumps(row, separators=(",", ":")))
"#;

fn prepare(bench: &Bench, count: usize) -> Result<impl Fn(Command) -> Result<Sample>> {
    let case = |id: usize| {
        let answer = "Six boxes hold seven apples each, so we multiply. ".repeat(5);
        json!({"id": id, "answer": format!("{answer}\nA: {id}"), "data": {"gold": id.to_string()}})
    };
    bench.write_lines("cases", (0..count).map(|id| case(id).to_string()))?;
    bench.write("g.py", PYTHON)?;
    bench.write("g.js", JS)?;
    Ok(move |command| {
        let sample = bench.time(command, 0)?;
        bench.expect("../stdout", r#""result":"pass","verdicts""#, count)?;
        Ok(sample.per(count))
    })
}

fn batch<'a>(grader: &'a str, jobs: &'a str) -> [&'a str; 9] {
    ["grade", "--batch", "cases", "--grader", grader, "--jobs", jobs, "--grader-timeout", "none"]
}

/// Release 1 runs a function only as a component, which its own templates and tools build.
fn component(bench: &Bench, release_1: &std::path::Path, language: &str) -> Result<String> {
    let run = |arguments: &[&str]| bench.time(bench.program(release_1, arguments), 0);
    run(&["grader", "new", language, "--lang", language])?;
    if language == "python" {
        bench.write("python/g.py", PYTHON)?;
        bench.write("python/app.py", PYTHON_COMPONENT)?;
    } else {
        bench.write("js/grader.js", format!("{}\n{JS_COMPONENT}", JS.replace("export ", "")))?;
    }
    run(&["grader", "build", language])?;
    Ok(format!("wasm:{language}/grader.wasm"))
}

pub fn beside_release_1(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (language, grader, usual, gain) in
        [("python", "python:g.py", 3000, 3.5), ("js", "js:g.js", 20_000, 2.5)]
    {
        let count = bench.scaled(usual);
        let time = prepare(bench, count)?;
        let ours = |jobs| time(bench.ours(&batch(grader, jobs)));
        let row = |ours, baseline, least| Row {
            what: format!("each of {count} calls of `{language}:`, on two cores"),
            ours,
            baseline: Some(baseline),
            target: Target::Faster(least),
        };
        ours("2")?;
        let [two, one] = medians(3, || Ok([ours("2")?, ours("1")?]))?;
        rows.push(row(two, ("one core", one), 1.4));
        let Some(release_1) = &bench.release_1 else { continue };
        let grader = component(bench, release_1, language)?;
        let theirs = || time(bench.program(release_1, &batch(&grader, "2")));
        theirs()?;
        let [two, theirs] = medians(3, || Ok([ours("2")?, theirs()?]))?;
        rows.push(row(two, ("release 1", theirs), gain));
    }
    Ok(rows)
}

pub fn reused(bench: &Bench) -> Result<Vec<Row>> {
    let count = bench.scaled(50_000);
    let time = prepare(bench, count)?;
    let ours = || time(bench.ours(&batch("{python: g.py, reuse: true}", "2")));
    ours()?;
    let cpython = || time(bench.program("python3", &["-c", CPYTHON]));
    let [ours, cpython] = medians(3, || Ok([ours()?, cpython()?]))?;
    Ok(vec![Row {
        what: format!("each of {count} calls of `python:` with `reuse`"),
        ours,
        baseline: Some(("CPython", cpython)),
        target: Target::Times(4.0),
    }])
}
