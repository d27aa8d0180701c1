//! Each template goes through new, build, test and a real loop, with its real toolchain.

use sha2::{Digest, Sha256};

use crate::support::Project;

const AGENT: &str = "command:grep -q 'has no heading' && echo '## 2.0.0' >> CHANGELOG.md";
/// The first compile counts against this, and other tests share the cores.
const PATIENT: [&str; 2] = ["--grader-timeout", "10m"];

fn goes_from_nothing_to_a_passing_loop(language: &str, product: &str) {
    let caches = format!("{}/toolchains", env!("CARGO_TARGET_TMPDIR"));
    let cargo_home = std::env::var("CARGO_HOME")
        .unwrap_or_else(|_| format!("{}/.cargo", std::env::home_dir().unwrap().display()));
    let project = Project::in_git(&[("CHANGELOG.md", "# Changelog\n")])
        .with_env("CARGO_HOME", cargo_home)
        .with_env("CARGO_TARGET_DIR", format!("{caches}/cargo"))
        .with_env("XDG_CACHE_HOME", caches);
    let (folder, product) = ("2 größer", format!("2 größer/{product}"));

    project.run(&["grader", "new", folder, "--lang", language]).exits(0);
    let built = project.run(&["grader", "build", folder]).exits(0);
    let digest = hex::encode(Sha256::digest(std::fs::read(project.root.join(&product)).unwrap()));
    assert_eq!(built.stdout, format!("sha256:{digest}  {product}\n"));
    let tested = project.run(&[&["grader", "test", folder], &PATIENT[..]].concat());
    tested.exits(0).says("ok, 0 failed").never_says("warning");

    project.run(&["grader", "add", "notes", folder, "--files", "CHANGELOG.md"]).exits(0);
    let job = ["echo 2.0.0", "--grader", "notes", "--agent", AGENT, "--json"];
    let result = project.run(&[&job[..], &PATIENT].concat()).exits(0).json();
    assert_eq!(result["rounds"], 2);
    assert_eq!(result["verdicts"][0]["reasons"][0], "CHANGELOG.md has no heading `## 2.0.0`");
    assert_eq!(project.read("CHANGELOG.md"), "# Changelog\n## 2.0.0\n");
}

#[test]
fn the_shell_template_works() {
    goes_from_nothing_to_a_passing_loop("sh", "verify.sh");
}

#[test]
#[ignore = "needs Rust's WASI target"]
fn the_rust_template_works() {
    goes_from_nothing_to_a_passing_loop("rust", "grader.wasm");
}

#[test]
#[ignore = "needs componentize-py"]
fn the_python_template_works() {
    goes_from_nothing_to_a_passing_loop("python", "grader.wasm");
}

#[test]
#[ignore = "needs componentize-qjs"]
fn the_javascript_template_works() {
    goes_from_nothing_to_a_passing_loop("js", "grader.wasm");
}

#[test]
#[ignore = "needs go"]
fn the_go_template_works() {
    goes_from_nothing_to_a_passing_loop("go", "grader.wasm");
}

#[test]
#[ignore = "needs zig"]
fn the_c_template_works() {
    goes_from_nothing_to_a_passing_loop("c", "grader.wasm");
}

#[test]
#[ignore = "needs go"]
fn a_failed_build_shows_the_compilers_words_and_keeps_the_last_grader() {
    let project = Project::new(&[
        ("go.mod", "module broken\n\ngo 1.21\n"),
        ("main.go", "package main\n\nfunc main() { missing() }\n"),
        ("grader.wasm", "the last build"),
    ])
    .with_env("XDG_CACHE_HOME", format!("{}/toolchains", env!("CARGO_TARGET_TMPDIR")));
    project.run(&["grader", "build"]).exits(4).says("undefined: missing").says("the build failed");
    assert_eq!(project.read("grader.wasm"), "the last build");
}
