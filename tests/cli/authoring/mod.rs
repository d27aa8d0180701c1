//! Writing, building, testing and registering graders.

mod cases;
mod js_functions;
mod languages;
mod manifests;
mod python_functions;
mod python_scripts;
mod registry;
mod scaffolding;

use crate::support::REPOSITORY;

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
