//! Real build tools, whose records of paths and times could make a round test the wrong code.

use std::fs;

use crate::support::{Project, Run};

#[test]
fn cargo_fix_serves_as_an_agent() {
    let project = Project::in_git(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'"),
        ("src/main.rs", "use std::fmt;\nfn main() {}\n"),
    ]);
    let no_warning = ["--grader", "exit_code", "--grader", "text:{not_contains: 'warning:'}"];
    let job = project.job("cargo run 2>&1", "cargo fix --allow-dirty", &no_warning);
    job.exits(0).says("passed on iteration 2.");
    assert!(!project.read("src/main.rs").contains("std::fmt"));
}

#[test]
fn cargo_tests_the_rounds_code_and_does_not_rebuild_dependencies() {
    for level in Project::levels() {
        let project = Project::in_git(&[
            (".gitignore", "target\n"),
            (
                "Cargo.toml",
                "[package]\nname = 'app'\nedition = '2024'\n[dependencies]\nhelper.path = '../helper'",
            ),
            ("src/main.rs", "fn main() { assert_eq!(helper::two(), 3) }"),
            ("../helper/Cargo.toml", "[package]\nname = 'helper'\nedition = '2024'"),
            ("../helper/src/lib.rs", "pub fn two() -> u8 { 2 }"),
        ]);
        project.sh("cargo build -q");
        let log = project.outside("log");
        let command = format!(": > {log}; cargo run 2>&1 | tee {log}");
        // The same size and an old time: only the loop can tell cargo of this edit.
        let agent = "sed -i s/3/2/ src/main.rs; touch -d 2001-01-01 src/main.rs";
        project.job(&command, agent, &["--isolation", level]).exits(0).says("iteration 2");
        let log = fs::read_to_string(log).unwrap();
        assert!(log.contains("Compiling app") && !log.contains("Compiling helper"), "{log}");
        project.sh("cargo run -q");
    }
}

fn python_package() -> Project {
    let build = "[project]\nname = 'calc'\nversion = '1'\n";
    Project::in_git(&[("pyproject.toml", build), ("src/calc/__init__.py", "TWO = 3\n")])
}

/// An editable install of the project, with this machine's way to its package index.
fn install_editable(project: &Project, venv: &str) {
    let script = format!("python3 -m venv {venv} && {venv}/bin/pip install -q -e .");
    let mut bash = std::process::Command::new("bash");
    Run::from(bash.current_dir(&project.root).args(["-c", &script]).output().unwrap()).exits(0);
}

const FIX_CALC: &str = "sed -i s/3/2/ src/calc/__init__.py";

#[test]
#[ignore = "needs Python and its package index"]
fn an_editable_install_tests_the_rounds_code() {
    let project = python_package();
    install_editable(&project, ".venv");
    let activated =
        format!("{}/.venv/bin:{}", project.root.display(), std::env::var("PATH").unwrap());
    let project = project.with_env("PATH", activated);
    for level in Project::levels() {
        let command = "python -c 'import calc; assert calc.TWO == 2'";
        project
            .job(command, FIX_CALC, &["--isolation", level, "--no-apply"])
            .exits(0)
            .says("iteration 2");
    }
}

#[test]
#[ignore = "needs Python and its package index"]
fn an_editable_install_outside_the_project_is_refused_where_it_would_mislead() {
    let project = python_package();
    install_editable(&project, "../venv");
    let command = "../venv/bin/python -c 'import calc; assert calc.TWO == 2'";
    project.job(command, FIX_CALC, &["--isolation", "copy"]).exits(2).says("editable install");
    if Project::levels().contains(&"namespace") {
        project.job(command, FIX_CALC, &["--isolation", "namespace"]).exits(0);
    }
}

#[test]
#[ignore = "needs CMake"]
fn an_existing_cmake_build_builds_the_rounds_code() {
    let project = Project::in_git(&[
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app main.c)",
        ),
        ("main.c", "int main(void) { return 1; }"),
    ]);
    project.sh("cmake -B build && cmake --build build");
    for level in Project::levels() {
        let more = ["--isolation", level, "--no-apply"];
        let run = project.job("cmake --build build && build/app", "sed -i s/1/0/ main.c", &more);
        run.exits(0).says("iteration 2").says(" 1 file changed");
        project.sh("! build/app");
    }
}

#[test]
#[ignore = "needs npm"]
fn a_changed_manifest_installs_the_missing_dependency() {
    for level in Project::levels() {
        let project = Project::in_git(&[
            ("package.json", r#"{"name": "app"}"#),
            ("vendor/two/package.json", r#"{"name": "two", "version": "1.0.0"}"#),
            ("vendor/two/index.js", "module.exports = 2"),
        ])
        .with_env("npm_config_offline", true);
        let agent =
            r#"echo '{"name": "app", "dependencies": {"two": "file:vendor/two"}}' > package.json"#;
        let run = project.job("node -e 'require(\"two\")'", agent, &["--isolation", level]);
        run.exits(0).says("run `npm install` in your checkout too");
        assert!(!project.has("node_modules"));
    }
}
