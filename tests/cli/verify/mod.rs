//! Shell scripts as graders, through the committed component.

mod bash;
mod dist;
mod grants;
mod pins;
mod script;

use crate::support::{Project, Run};

const GRADER: [&str; 2] = ["--grader", "verify:check.sh"];

/// Saves `script` as the project's `check.sh`, and grades the project with it.
fn grade(project: &Project, script: &str, flags: &[&str]) -> Run {
    project.write("check.sh", script);
    project.run(&[&["grade", "--json"], &GRADER[..], flags].concat())
}

/// Runs a job whose grader is `script`. `arguments` must hold the command and the agent.
fn job(project: &Project, script: &str, arguments: &[&str]) -> Run {
    project.write("check.sh", script);
    project.run(&[arguments, &GRADER[..], &["--json"]].concat())
}

#[track_caller]
fn reasons(run: &Run) -> Vec<String> {
    serde_json::from_value(run.json()["verdicts"][0]["reasons"].take()).unwrap()
}
