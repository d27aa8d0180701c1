//! `grader new` and `grader wit`, and what `grader build` says when it can't build.

use crate::support::{Project, REPOSITORY};

#[test]
fn new_never_writes_into_a_folder_that_holds_something() {
    let project = Project::new(&[("mine/cases.yaml", "my work")]);
    project.run(&["grader", "new", "mine", "--lang", "c"]).exits(2).says("already there");
    assert_eq!(project.read("mine/cases.yaml"), "my work");
    assert!(!project.has("mine/grader.c"));
}

#[test]
fn wit_writes_the_contract_and_replaces_another_only_by_force() {
    let contract = std::fs::read_to_string(format!("{REPOSITORY}/wit/grader.wit")).unwrap();
    let project = Project::new(&[("old/grader.wit", "edited")]);
    for _ in 0..2 {
        project.run(&["grader", "wit", "a/b", "--contract", "1.1"]).exits(0);
    }
    assert_eq!(project.read("a/b/grader.wit"), contract);
    project.run(&["grader", "wit", "old"]).exits(2).says("--force");
    assert_eq!(project.read("old/grader.wit"), "edited");
    project.run(&["grader", "wit", "old", "--force"]).exits(0);
    assert!(project.read("old/grader.wit").contains("package outcome:grader@1.0.0;"));
}

#[test]
fn wit_writes_the_contract_that_can_ask_a_model_only_on_request() {
    let project = Project::new(&[]);
    project.run(&["grader", "wit", "old"]).exits(0);
    project.run(&["grader", "wit", "new", "--contract", "1.1"]).exits(0);
    assert!(!project.read("old/grader.wit").contains("ask-model:"));
    let new = project.read("new/grader.wit");
    assert!(new.contains("package outcome:grader@1.1.0;") && new.contains("ask-model:"));
}

#[test]
fn a_missing_toolchain_gets_its_install_command() {
    let project = Project::new(&[]).with_env("PATH", "/nowhere");
    for (language, command) in [
        ("rust", "rustup target add wasm32-wasip2"),
        ("python", "pip install componentize-py"),
        ("js", "npm install -g componentize-qjs"),
        ("go", "brew install go"),
        ("c", "pip install ziglang"),
    ] {
        project.run(&["grader", "new", language, "--lang", language]).exits(0);
        project.run(&["grader", "build", language]).exits(4).says(command);
        project.run(&["grader", "test", language]).exits(2).says("grader build");
    }
}

#[test]
fn build_does_not_guess_between_languages() {
    let project = Project::new(&[("both/grader.c", ""), ("both/verify.sh", "exit 1\n")]);
    project.run(&["grader", "build"]).exits(2).says("no grader's folder");
    project.run(&["grader", "build", "both"]).exits(2).says("choose with --lang");
    let built = project.run(&["grader", "build", "both", "--lang", "sh", "--json"]).exits(0);
    assert_eq!(built.json()["size"], 7);
}
