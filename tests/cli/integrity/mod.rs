//! An agent can't fake a pass, and a crash loses nothing.

mod attempt;
mod cheats;
mod crashes;
mod ecosystems;
mod full_disk;
mod honest;
mod junit;
mod landlock;
mod namespace;
mod presets;
mod protection;
mod regrade;
mod resume;
mod runner_cheats;
mod samples;
mod store;
mod symlinks;
mod tools;
mod undelivered;

use std::fs;
use std::process::Child;

use serde_json::Value;

use crate::support::{Project, Run, wait_until};

/// Fails, with other words for each number, until `count` holds 2.
const COUNT_TO_TWO: &str = "echo \"count is $(cat count)\" | tr 012 abc; grep -q 2 count";
const ADD_ONE: &str = "echo $(($(cat count) + 1)) > count";

/// Adds `$OUTSIDE`, a folder beside the project that children can write at every level.
fn with_outside(project: Project) -> Project {
    let outside = project.base.join("outside");
    fs::create_dir(&outside).unwrap();
    project.with_env("OUTSIDE", outside.display())
}

fn project(files: &[(&str, &str)]) -> Project {
    with_outside(Project::in_git(files))
}

fn with_path_first(project: Project, folder: impl std::fmt::Display) -> Project {
    let path = project.env.iter().rfind(|(name, _)| name == "PATH").unwrap().1.clone();
    project.with_env("PATH", format!("{folder}:{path}"))
}

/// A job whose agent, a shell script, has one turn.
fn one_turn(project: &Project, level: &str, arguments: &[&str], agent: &str) -> Run {
    let agent = format!("command:{agent}");
    let flags = ["--json", "--max-rounds", "2", "--isolation", level, "--agent", &agent];
    project.run(&[arguments, &flags].concat())
}

/// What differs from the commit, as `git status` lists it.
fn changed(project: &Project) -> Vec<String> {
    let status = project.sh("git status --porcelain --untracked-files=all");
    status.lines().map(|line| line[3..].to_owned()).collect()
}

/// The messages of the findings with this code.
fn finding(run: &Run, code: &str) -> String {
    let json = run.json();
    let found = json["findings"].as_array().unwrap().iter().filter(|found| found["code"] == code);
    found.map(|found| format!("{}\n", found["message"].as_str().unwrap())).collect()
}

/// Each verdict as `ROUND RESULT`.
fn results(job: &Value) -> Vec<String> {
    let line =
        |verdict: &Value| format!("{} {}", verdict["round"], verdict["result"].as_str().unwrap());
    job["verdicts"].as_array().unwrap().iter().map(line).collect()
}

/// Waits until one of the job's children has made `$OUTSIDE/name`.
#[track_caller]
fn wait_for(project: &Project, job: &mut Child, name: &str) {
    wait_until(name, || {
        assert_eq!(job.try_wait().unwrap(), None, "the job ended before `{name}`");
        project.has(&format!("../outside/{name}"))
    });
}

/// Runs `script` as the root of a user and mount namespace of its own.
fn unshared(project: &Project, script: &str) -> Run {
    let mut unshare = project.program("unshare");
    unshare.args(["-Urm", "bash", "-ec", script]).env("LOOP", crate::support::BINARY);
    unshare.output().unwrap().into()
}

/// What is left of the work directories.
fn work_directories(project: &Project) -> String {
    project.sh("find \"$TMPDIR\" -mindepth 2 -maxdepth 2 -path '*/outcome-loop-*/*' || true")
}
