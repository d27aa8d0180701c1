//! Writing, building, testing and registering graders.

mod cases;
mod languages;
mod python_scripts;
mod registry;
mod scaffolding;

use crate::support::{Project, REPOSITORY};

/// The Rust template as release 1 built it, against `outcome:grader@1.0.0`. Never rebuild it.
fn released_grader() -> Vec<u8> {
    std::fs::read(format!("{REPOSITORY}/tests/fixtures/release-1/grader.wasm")).unwrap()
}

/// A WASI module whose `_start` has this body, beside these other definitions.
fn module(definitions: &str, body: &str) -> Vec<u8> {
    let start = format!(r#"(func $main (export "_start") {body})"#);
    wat::parse_str(format!(r#"(module {definitions} (memory (export "memory") 1) {start})"#))
        .unwrap()
}

#[test]
fn a_grader_built_against_the_first_release_of_the_contract_still_runs() {
    let project = Project::new(&[("NEWS.md", "## 1.2.0\n"), ("right", "1.2.0\n"), ("wrong", "2")]);
    project.write("grader.wasm", released_grader());
    let grade = |answer, options| {
        let grader = ["grade", "--grader", "wasm:grader.wasm"];
        project.run(&[&grader[..], &["--answer", answer, "--options", options]].concat())
    };
    grade("right", r#"{"file": "NEWS.md"}"#).exits(0);
    grade("wrong", r#"{"file": "NEWS.md"}"#).exits(1).says("NEWS.md has no heading `## 2`");
    grade("right", r#"{"file": 7}"#).exits(4).says("the option `file` must be a path");
}
