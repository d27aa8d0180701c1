//! The WASI sandbox, the built-in checks, `grade` and the library.

mod batches;
mod built_in;
mod cache;
mod case_graders;
mod code;
mod confinement;
mod determinism;
mod guests;
mod junit;
mod library;
mod limits;
mod loading;
mod once;
mod pooling;
mod protocol;
mod regrade;
mod replies;
mod sockets;
mod tables;
mod trust;

use crate::support::{Project, Run};

/// Grades with `guest`, whose definition also has these settings, such as `files: none`.
fn grade(project: &Project, guest: &[u8], settings: &str) -> Run {
    project.write("g.wasm", guest);
    project.run(&["grade", "--json", "--grader", &definition(settings)])
}

/// A short `timeout` is for the call. On a busy machine, compiling could use it up.
fn definition(settings: &str) -> String {
    format!("{{wasm: g.wasm, compile_timeout: 5m, {settings}}}")
}

/// The same in an empty project.
fn grade_alone(guest: &[u8], settings: &str) -> Run {
    grade(&Project::new(&[]), guest, settings)
}

/// The first verdict's reasons, a line for each.
#[track_caller]
fn reasons(run: &Run) -> String {
    let json = run.json();
    let reasons = json["verdicts"][0]["reasons"].as_array();
    let reasons = reasons.unwrap_or_else(|| panic!("no verdict in:\n{}", run.all()));
    reasons.iter().map(|reason| reason.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

/// The grader gave `error`, and its reasons name `cause`.
#[track_caller]
fn assert_error(run: Run, cause: &str) {
    let run = run.exits(4);
    assert_eq!(run.json()["verdicts"][0]["result"], "error");
    assert!(reasons(&run).contains(cause), "no {cause:?} in:\n{}", run.all());
}
