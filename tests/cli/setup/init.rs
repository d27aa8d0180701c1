//! `outcome-loop init`.

use crate::ci::{FIXER, broken_project, yaml};
use crate::support::Project;

const CONFIG: &str = "outcome-loop.yaml";
const SCHEMA: &str = "outcome-loop.schema.json";
const SCRIPTS: &str = r#"{"scripts": {"test": "jest", "lint": "eslint ."}}"#;
const NO_TESTS: &str =
    r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "build": "tsc"}}"#;

fn command_for(files: &[(&str, &str)]) -> String {
    let project = Project::in_git(files);
    let reported = project.run(&["init", "--json"]).exits(0).json();
    assert_eq!(yaml(&project.read(CONFIG))["command"], reported["command"]);
    reported["command"].as_str().unwrap().to_owned()
}

#[test]
fn each_ecosystem_gets_its_test_command() {
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("Cargo.toml", "[package]")], "cargo test"),
        (&[("Cargo.toml", "[workspace]")], "cargo test --workspace"),
        (&[("go.mod", "module x")], "go test ./..."),
        (&[("package.json", SCRIPTS)], "npm test"),
        (&[("package.json", SCRIPTS), ("pnpm-lock.yaml", "")], "pnpm test"),
        (&[("package.json", SCRIPTS), ("yarn.lock", "")], "yarn test"),
        (
            &[(
                "package.json",
                "\u{feff}{\"packageManager\": \"pnpm@9\",\r\n\"scripts\": {\"test\": \"x\"}}",
            )],
            "pnpm test",
        ),
        (
            &[("package.json", r#"{"packageManager": "rm -rf .@1", "scripts": {"test": "x"}}"#)],
            "npm test",
        ),
        (&[("package.json", NO_TESTS)], "npm run build"),
        (&[("package.json", NO_TESTS), ("tests/test_a.py", "")], "pytest -q"),
        (&[("pyproject.toml", "[tool.pytest.ini_options]"), ("uv.lock", "")], "uv run pytest -q"),
        (&[("pytest.ini", ""), (".venv/bin/python", "")], ".venv/bin/python -m pytest -q"),
        (&[("Makefile", "all:\r\n\tcc a.c\r\ncheck: all\r\n")], "make check"),
        (&[("Makefile", "test := 1\nall:\n\techo test: x\n")], "make"),
        (
            &[("CMakeLists.txt", "project(x)"), (".gitignore", "build/")],
            "cmake -B build && cmake --build build",
        ),
    ];
    for (files, command) in cases {
        assert_eq!(command_for(files), *command, "{files:?}");
    }
}

#[test]
fn the_file_runs_a_job_as_written_and_with_its_comments_switched_on() {
    let project = broken_project();
    project.write("Makefile", "lint:\n\ttrue\n");
    project.run(&["init", "./check.sh"]).exits(0).says("./check.sh");
    project.run(&["--agent", FIXER, "--no-apply"]).exits(0).says("passed on iteration 2");

    let settings =
        regex::Regex::new(r"(?m)^( *)# (- command:|agent:|protect:|max_rounds:|budget:)").unwrap();
    project.write(CONFIG, &*settings.replace_all(&project.read(CONFIG), "$1$2"));
    let result = project.run(&["--agent", "none", "--json"]).exits(1).json();
    assert_eq!(
        (&result["graders"], &result["max_rounds"]),
        (&serde_json::json!(["exit_code", "command:make lint"]), &10.into())
    );
}

#[test]
fn any_command_is_read_back_as_typed() {
    for command in [
        "true",
        "null",
        "a: b # c",
        "[ -f x ] && echo 'it''s' \"so\"",
        "one\ntwo: 2",
        "*.sh",
        "12",
        " padded ",
    ] {
        let project = Project::new(&[]);
        project.run(&["init", command]).exits(0);
        assert_eq!(yaml(&project.read(CONFIG))["command"], command);
    }
}

#[test]
fn an_unknown_project_gets_a_file_that_asks_for_a_command() {
    let project = Project::new(&[("package.json", "{not json")]);
    project.run(&["init"]).exits(0).says("set `command`");
    project.run(&["--agent", "none"]).exits(2).says("no command");
    project.run(&["true", "--agent", "none"]).exits(0);
}

#[test]
fn nothing_is_replaced_without_force_and_no_symlink_is_followed() {
    for name in [CONFIG, SCHEMA] {
        let project = Project::new(&[("../mine", "# mine\n")]);
        project.sh(&format!("ln -s ../mine {name}"));
        project.run(&["init", "true"]).exits(2).says(name).says("--force");
        assert_eq!(project.sh("ls"), format!("{name}\n"));
        project.run(&["init", "true", "--force"]).exits(0);
        assert!(
            project.read(CONFIG).contains("command:") && project.read(SCHEMA).contains("$schema")
        );
        assert_eq!(project.read("../mine"), "# mine\n");
    }
}

#[test]
fn the_schema_accepts_what_the_loop_reads_and_refuses_typos() {
    let project = Project::new(&[("package.json", SCRIPTS)]);
    let printed = project.run(&["init", "--schema"]).exits(0).stdout;
    assert!(!project.has(CONFIG));
    project.run(&["init"]).exits(0);
    assert_eq!(project.read(SCHEMA), printed);
    assert!(
        project.read(CONFIG).starts_with(&format!("# yaml-language-server: $schema=./{SCHEMA}\n"))
    );

    let written = project.read(CONFIG);
    let documented = super::configuration::documented_example();
    for (config, code) in [
        (written.as_str(), 0),
        (&documented, 0),
        ("max_round: 3", 1),
        ("isolation: inplace", 1),
        ("graders: {a: {wsam: x}}", 1),
    ] {
        project.write("config.json", yaml(config).to_string());
        project
            .run(&[
                "grade",
                "--grader",
                &format!("json:{{schema: {SCHEMA}}}"),
                "--answer",
                "config.json",
            ])
            .exits(code);
    }
}

#[test]
#[ignore = "needs cmake and make"]
fn the_cmake_command_runs_the_tests_and_delivers_no_build_files() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(x NONE)\nenable_testing()\n\
        add_test(NAME state COMMAND ./check.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n";
    for ignored in ["", "build/"] {
        let project = broken_project();
        project.write("CMakeLists.txt", lists);
        project.write(".gitignore", ignored);
        project.run(&["init"]).exits(0).says("ctest");
        let result = project.run(&["--agent", FIXER, "--json"]).exits(0).json();
        assert_eq!(
            (&result["rounds"], result["changes"].as_array().unwrap().len()),
            (&2.into(), 1),
            "{result}"
        );
    }
}

#[test]
fn unittest_stands_in_for_a_missing_pytest_only_if_it_finds_every_test() {
    let case = "import unittest\nclass T(unittest.TestCase): pass\n";
    let with_function = format!("{case}def test_more(): pass");
    for (source, expected) in [(case, "python3 -m unittest"), (&with_function, "pytest -q")] {
        let project = Project::new(&[("test_a.py", source)]).with_env("PATH", "/nowhere");
        assert_eq!(project.run(&["init", "--json"]).exits(0).json()["command"], expected);
    }
}
