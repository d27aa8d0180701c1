//! `grade` may be run in a stranger's project, so that project's configuration grants nothing.

use super::guests::{printing, showing_environment};
use super::reasons;
use crate::support::{Project, Run};

const USERS_FILE: &str = "../home/.config/outcome-loop/config.yaml";

fn configured(config: &str) -> Project {
    Project::new(&[("outcome-loop.yaml", config)])
}

fn grade(project: &Project) -> Run {
    project.run(&["grade", "--json"])
}

fn grade_trusting(project: &Project) -> Run {
    project.run(&["grade", "--json", "--config", "outcome-loop.yaml"])
}

#[test]
fn variables_are_granted_only_by_the_user() {
    let definition = "graders: {peek: {wasm: ~/g.wasm, env: [TOKEN]}}";
    let project = configured("grader: peek\ngraders: {peek: {wasm: g.wasm, env: [TOKEN]}}");
    let project = project.with_env("TOKEN", "dummy");
    project.write("g.wasm", showing_environment());
    grade(&project).exits(0).says("ignored `graders.peek.env`").never_says("dummy");
    grade_trusting(&project).never_says("ignored").says("TOKEN=dummy");

    project.sh("mv g.wasm ~");
    project.write(USERS_FILE, definition);
    assert!(reasons(&grade(&project)).starts_with("TOKEN=dummy"));
}

#[test]
fn commands_are_granted_only_by_the_user() {
    for config in [
        "grader: verify:check.sh\nallow_exec: [git]",
        "grader: [{verify: check.sh, allow_exec: [git]}]",
    ] {
        let project = configured(config);
        project.write("check.sh", "git --version");
        grade(&project).exits(4).says("allow_exec` in outcome-loop.yaml").says("not granted");
        grade_trusting(&project).exits(0).says("git version");
    }
}

#[test]
fn a_native_grader_in_the_projects_file_is_refused_rather_than_dropped() {
    for config in [
        "grader: command:touch ran",
        "grader: [{command: touch ran}]",
        "grader: lint\ngraders: {lint: command:touch ran}",
    ] {
        let project = configured(config);
        grade(&project).exits(2).says("--config outcome-loop.yaml");
        assert!(!project.has("ran"));
        grade_trusting(&project).exits(0);
        assert!(project.has("ran"));
    }
}

#[test]
fn the_projects_file_cannot_name_a_file_outside_the_project() {
    for grader in [
        "wasm:../g.wasm",
        "wasm:link",
        "{wasm: g.wasm, pin: [../g.wasm]}",
        "json:{file: a, schema: link}",
    ] {
        let project = configured(&format!("grader: ['{grader}']"));
        project.write("../g.wasm", printing("", 0));
        project.sh("cp ../g.wasm .; ln -s ../g.wasm link");
        grade(&project).exits(2).says("leaves");
    }
}

#[test]
fn the_projects_file_cannot_redefine_what_the_user_selects() {
    let project = configured("graders: {'wasm:strict.wasm': wasm:lax.wasm, mine: wasm:lax.wasm}");
    project.write("lax.wasm", printing("", 0));
    project.write("strict.wasm", printing("", 1));
    project.write(USERS_FILE, "graders: {mine: command:false}");
    for grader in ["wasm:strict.wasm", "mine"] {
        project.run(&["grade", "--grader", grader]).exits(1);
    }
}
