//! bashkit's `jq`, held to the behaviour of jq 1.6.

mod filter;
mod input;

use super::options;
use super::{Call, stock};
use crate::Output;

const OPTIONS: &str = "r,raw-output j,join-output c,compact-output e,exit-status n,null-input \
    s,slurp R,raw-input S,sort-keys M,monochrome-output f,from-file tab indent=";
const BINDINGS: [&str; 4] = ["--arg", "--argjson", "--slurpfile", "--rawfile"];

const CANNOT_OPEN: i32 = 2;
const NO_RESULT: i32 = 4;
const INVALID_INPUT: i32 = 4;
const FILTER_FAILED: i32 = 5;

pub async fn run(mut call: Call) -> Result<Output, String> {
    let (mut words, mut others) = (Vec::new(), Vec::new());
    let mut arguments = call.arguments.iter().cloned();
    while let Some(word) = arguments.next() {
        if BINDINGS.contains(&word.as_str()) {
            words.extend([word].into_iter().chain(arguments.by_ref().take(2)));
        } else {
            others.push(word);
        }
    }
    let mut options = options::parse_words(&call, &others, OPTIONS)?;
    let mut files = std::mem::take(&mut options.operands).into_iter();
    let mut program = files.next().unwrap_or_else(|| ".".into());
    if options.has("f") {
        match call.read(&program) {
            Ok(content) => program = String::from_utf8_lossy(&content).into_owned(),
            Err(error) => {
                return Ok(Output::failure(CANNOT_OPEN, format!("jq: {program}: {error}")));
            }
        }
    }
    let adapted = filter::adapt(&program).map_err(|what| call.unsupported(&what))?;
    for (name, value) in options.given.iter().filter(|(name, _)| *name != "f") {
        words.push(format!("{}{name}", if name.len() == 1 { "-" } else { "--" }));
        words.extend(value.clone());
    }
    for binding in words.chunks_mut(3).filter(|binding| binding[0] == "--argjson") {
        if let [_, _, value] = binding {
            *value = input::canonical(value);
        }
    }
    words.push(adapted);

    // jq reads its files as one stream.
    let mut output = Output::default();
    let mut content = Vec::new();
    if !options.has("n") || program.contains("input") {
        options.operands = files.collect();
        for name in options.inputs() {
            match call.read(name) {
                Ok(more) => content.extend(more),
                Err(error) => output
                    .complain(CANNOT_OPEN, format!("jq: error: Could not open {name}: {error}")),
            }
        }
    }
    let mut text = String::from_utf8_lossy(&content).into_owned();
    let mut syntax_error = None;
    if !options.has("R") {
        text = input::canonical(text.trim_start_matches('\u{feff}'));
        syntax_error = input::cut_at_error(&mut text).map_err(|what| call.unsupported(what))?;
    }
    let has_values = options.has("n")
        || options.has("s")
        || !text.trim().is_empty()
        || (options.has("R") && !text.is_empty());
    if syntax_error.is_some() && options.has("n") {
        return Err(call.unsupported("`inputs` on invalid JSON"));
    }

    if syntax_error.is_none() || !options.has("s") {
        call.stdin = text.into_bytes().into();
        let result = stock::execute(&call, &words, stock::Data::Bytes).await?;
        check_complaints(&call, &program, &result)?;
        match output.absorb(result) {
            NO_RESULT if !has_values => {}
            exit_code if output.exit_code == 0 => output.exit_code = exit_code,
            _ => {}
        }
    }
    if let Some(message) = syntax_error {
        output.complain(INVALID_INPUT, format!("parse error: {message}"));
    }
    Ok(output)
}

/// Fails unless jq 1.6 would have complained too.
fn check_complaints(call: &Call, program: &str, result: &Output) -> Result<(), String> {
    let stderr = String::from_utf8_lossy(&result.stderr);
    let is_filter_error = |line: &str| {
        let is_gap =
            ["as rangeable", "regex", "limit", "exceed"].iter().any(|mark| line.contains(mark));
        line.starts_with("jq: error (at ") && !is_gap
    };
    let may_write_itself = result.exit_code == FILTER_FAILED || program.contains("halt_error");
    let mut complaints = stderr.lines().filter(|line| line.starts_with("jq:") || !may_write_itself);
    match complaints.find(|line| !is_filter_error(line)) {
        Some(complaint) => Err(call.unsupported(&format!("this call ({complaint})"))),
        None => Ok(()),
    }
}
