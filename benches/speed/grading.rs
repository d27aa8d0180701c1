//! `grade`, beside bare wasmtime and promptfoo.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::bench::Bench;
use crate::measure::{Sample, medians};
use crate::table::{Row, Target};
use crate::{bare, guests};

const SENTENCE: &str = "The answer is 42, since six boxes hold seven apples each. ";
const TRIVIAL_OPTIONS: &str = r#"{"contains": "42"}"#;
const PATTERN: &str = r"^The answer is \d+";
const MAX_WORDS: usize = 50;

/// The `text` check as a file, which is then treated like any stranger's Rust guest.
fn write_rust_guest(bench: &Bench) -> Result<()> {
    let compressed = include_bytes!("../../graders/dist/text.wasm.zst");
    bench.write("rust.wasm", zstd::decode_all(&compressed[..])?)
}

pub fn call(bench: &Bench) -> Result<Vec<Row>> {
    let calls = bench.scaled(10_000);
    write_rust_guest(bench)?;
    bench.write("empty.wasm", guests::component("", ""))?;
    bench.write("answer", SENTENCE)?;
    bench.write_lines("cases", (0..calls).map(|_| json!({"answer": SENTENCE}).to_string()))?;
    let compare = |(file, what): (&str, &str)| {
        let bare = bare::prepare(bench, file, TRIVIAL_OPTIONS, calls)?;
        let grader = format!("{{wasm: {file}, options: {TRIVIAL_OPTIONS}}}");
        let ours =
            || bench.ours(&["grade", "--grader", &grader, "--batch", "cases", "--jobs", "1"]);
        bench.time(ours(), 0)?;
        let [ours, bare] = medians(5, || Ok([bench.time(ours(), 0)?, bench.time(bare(), 0)?]))?;
        Ok(Row {
            what: format!("each of {calls} calls of {what}"),
            ours: ours.per(calls),
            baseline: Some(("bare wasmtime", bare.per(calls))),
            target: Target::Times(2.0),
        })
    };
    [("rust.wasm", "a Rust guest"), ("empty.wasm", "an empty guest")]
        .into_iter()
        .map(compare)
        .collect()
}

pub fn one_answer(bench: &Bench) -> Result<Vec<Row>> {
    let answer = SENTENCE.repeat(bench.scaled(20));
    write_rust_guest(bench)?;
    bench.write("answer", &answer)?;
    let bare = bare::prepare(bench, "rust.wasm", TRIVIAL_OPTIONS, 1)?;
    let compare = |(grader, what): (String, &str)| {
        let ours = || bench.ours(&["grade", "--grader", &grader, "--answer", "answer"]);
        bench.time(ours(), 0)?;
        let [ours, bare] = medians(101, || Ok([bench.time(ours(), 0)?, bench.time(bare(), 0)?]))?;
        Ok(Row {
            what: format!("one answer of {} bytes, {what}", answer.len()),
            ours,
            baseline: Some(("bare wasmtime", bare)),
            target: Target::Times(3.0),
        })
    };
    let built_in = (format!("text:{TRIVIAL_OPTIONS}"), "`text`");
    let file = (format!("{{wasm: rust.wasm, options: {TRIVIAL_OPTIONS}}}"), "`wasm:`");
    [built_in, file].into_iter().map(compare).collect()
}

/// Of every ten, one misses the pattern and one is too long.
fn answers(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|number| match number % 10 {
        0 => format!("It may be {number}."),
        1 => SENTENCE.repeat(5),
        _ => format!("The answer is {number}, as the table on the second page shows."),
    })
}

fn failures(count: usize) -> usize {
    (0..count).filter(|number| number % 10 < 2).count()
}

/// Returns the timing of one `grade --batch` over `count` answers.
fn prepare_batch(bench: &Bench, count: usize) -> Result<impl Fn() -> Result<Sample>> {
    let file = format!("cases-{count}");
    let case = |(id, answer)| json!({"id": id, "answer": answer}).to_string();
    bench.write_lines(&file, answers(count).enumerate().map(case))?;
    let grader = format!("text:{}", json!({"matches": PATTERN, "max_words": MAX_WORDS}));
    bench.write("answer", SENTENCE)?;
    bench.time(bench.ours(&["grade", "--grader", &grader, "--answer", "answer"]), 0)?;
    Ok(move || {
        let sample =
            bench.time(bench.ours(&["grade", "--grader", &grader, "--batch", &file]), 1)?;
        bench.expect("../stdout", r#""result":"pass","verdicts""#, count - failures(count))?;
        Ok(sample)
    })
}

pub fn batch(bench: &Bench) -> Result<Vec<Row>> {
    let count = bench.scaled(1000);
    let (theirs, ours) = (prepare_promptfoo(bench, count)?, prepare_batch(bench, count)?);
    let [ours, theirs] = medians(3, || Ok([ours()?, theirs()?]))?;
    Ok(vec![Row {
        what: format!("{count} answers through `text`"),
        ours,
        baseline: Some(("promptfoo", theirs)),
        target: Target::Faster(100.0),
    }])
}

fn prepare_promptfoo(bench: &Bench, count: usize) -> Result<impl Fn() -> Result<Sample>> {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/promptfoo/bin");
    ensure!(tools.join("promptfoo").exists(), "promptfoo is missing; run benches/install.sh");
    let test = |answer| json!({"vars": {"answer": answer}}).to_string();
    bench.write_lines("tests.jsonl", answers(count).map(test))?;
    let checks = json!([
        {"type": "regex", "value": PATTERN},
        {"type": "word-count", "value": {"max": MAX_WORDS}},
    ]);
    let config = json!({"providers": ["echo"], "prompts": ["{{answer}}"],
        "defaultTest": {"assert": checks}, "tests": "file://tests.jsonl"});
    bench.write("promptfooconfig.json", config.to_string())?;
    // It sends one event even with telemetry off, and the network must not be part of its time.
    bench.write("offline.cjs", "globalThis.fetch = async () => new Response();")?;
    Ok(move || {
        let mut command = bench.program(tools.join("node"), &["--require", "./offline.cjs"]);
        command.arg(tools.join("promptfoo")).args(["eval", "--output", "rows.jsonl"]);
        command.args(["--no-cache", "--no-write", "--no-table", "--no-progress-bar", "--no-share"]);
        command.env("PROMPTFOO_DISABLE_TELEMETRY", "1").env("PROMPTFOO_DISABLE_UPDATE", "1");
        bench.write("rows.jsonl", "")?;
        let sample = bench.time(command, 100)?;
        bench.expect("rows.jsonl", r#""success":true"#, count - failures(count))?;
        Ok(sample)
    })
}

pub fn stream(bench: &Bench) -> Result<Vec<Row>> {
    let (many, few) = (bench.scaled(100_000), bench.scaled(10_000));
    let (long, short) = (prepare_batch(bench, many)?, prepare_batch(bench, few)?);
    let [long, short] = medians(3, || Ok([long()?.per(many), short()?.per(few)]))?;
    Ok(vec![Row {
        what: format!("each of {many} answers through `text`"),
        ours: long,
        baseline: Some(("a tenth as many", short)),
        target: Target::Linear(100),
    }])
}
