//! Runs scripts in real bash and in the built-in shell, and compares the two.
//!
//! Set `OUTCOME_LOOP` to the path of an `outcome-loop` binary to test the component inside it in
//! place of the native build. `--nocapture` shows each set's figures.

mod support;

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use support::LocalHost;
use tempfile::TempDir;

/// Ends a snippet that the built-in shell must refuse to run.
const REFUSED: &str = " # refused";

#[derive(Debug, PartialEq)]
struct Ending {
    passed: bool,
    reasons: Vec<String>,
}

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/verify-scripts").join(name)
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?} failed");
}

fn project_copy() -> TempDir {
    let copy = TempDir::new().unwrap();
    succeed(Command::new("cp").arg("-R").arg(data("cases/tree/.")).arg(copy.path()));
    copy
}

/// The script as a file outside the project, which is where the native host pins it too.
fn script_file(script: &[u8]) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("verify.sh");
    fs::write(&path, script).unwrap();
    (folder, path)
}

/// The reasons hold only stdout.
fn in_bash(work: &Path, script: &[u8]) -> Ending {
    let (home, path) = script_file(script);
    let output = Command::new("bash")
        .arg(path)
        .current_dir(work)
        .env_clear()
        .envs([("PATH", "/usr/bin:/bin"), ("LANG", "C"), ("TZ", "UTC")])
        .env("HOME", home.path())
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    let mut reasons: Vec<_> =
        stdout.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect();
    let code = output.status.code().or(output.status.signal().map(|signal| 128 + signal)).unwrap();
    reasons.extend((code != 0).then(|| format!("exit code {code}")));
    Ending { passed: code == 0, reasons }
}

fn in_built_in_shell(work: &Path, script: &[u8]) -> Result<Ending, String> {
    match env::var_os("OUTCOME_LOOP") {
        Some(binary) => in_component(Path::new(&binary), work, script),
        None => LocalHost::new(work, script)
            .verify()
            .map(|verdict| Ending { passed: verdict.passed, reasons: verdict.reasons }),
    }
}

fn in_component(binary: &Path, work: &Path, script: &[u8]) -> Result<Ending, String> {
    let (home, path) = script_file(script);
    let output = Command::new(binary)
        .args(["grade", "--json", "--grader-timeout", "5m", "--grader"])
        .arg(format!("verify:{}", path.display()))
        .current_dir(work)
        .env("OUTCOME_LOOP_HOME", home.path().join("state"))
        .env("OUTCOME_LOOP_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled"))
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("no report: {}", String::from_utf8_lossy(&output.stderr)));
    let reasons: Vec<String> = serde_json::from_value(report["verdicts"][0]["reasons"].clone())
        .unwrap_or_else(|_| panic!("no verdict: {report}"));
    match report["result"].as_str() {
        Some(result @ ("pass" | "fail")) => Ok(Ending { passed: result == "pass", reasons }),
        _ => Err(reasons.join("\n")),
    }
}

/// Asserts that no script of the set gets another verdict than in bash, and returns the share that
/// gets the same one. The rest are errors.
fn agreement<Work: AsRef<Path>>(set: &str, work: impl Fn() -> Work) -> f64 {
    let recorded: HashMap<String, i32> = fs::read(data(set).join("exit-codes.json"))
        .map(|json| serde_json::from_slice(&json).unwrap())
        .unwrap_or_default();
    let mut names: Vec<_> = fs::read_dir(data(set))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".sh"))
        .collect();
    names.sort();

    let (mut same, mut different) = (0, Vec::new());
    for name in &names {
        let script = fs::read(data(set).join(name)).unwrap();
        let work = work();
        let found = in_built_in_shell(work.as_ref(), &script);
        let passes = in_bash(work.as_ref(), &script).passed;
        if let Some(&code) = recorded.get(name) {
            assert_eq!(
                passes,
                code == 0,
                "{name}: bash departs from the record; is a tool missing?"
            );
        }
        match found {
            Ok(found) if found.passed == passes => same += 1,
            Ok(found) => different.push(format!("{name}: {found:?}")),
            Err(cause) => println!("{name}: error: {cause}"),
        }
    }
    println!("{set}: {same} of {} as in bash, {} different", names.len(), different.len());
    assert!(different.is_empty(), "unlike bash:\n{}", different.join("\n"));
    f64::from(same) / names.len() as f64
}

/// Each line is a script, whose stdout and exit code must be those of bash.
fn assert_snippets_match(snippets: &str) {
    let mut problems = Vec::new();
    for snippet in snippets.lines() {
        let script = format!("exec 2>/dev/null\n{snippet}\n");
        let work = project_copy();
        match (in_built_in_shell(work.path(), script.as_bytes()), snippet.ends_with(REFUSED)) {
            (Err(_), true) => {}
            (Err(cause), false) => problems.push(format!("{snippet}\n  refused: {cause}")),
            (Ok(found), true) => problems.push(format!("{snippet}\n  not refused: {found:?}")),
            (Ok(found), false) => {
                let expected = in_bash(work.path(), script.as_bytes());
                if found != expected {
                    problems.push(format!(
                        "{snippet}\n  bash:     {expected:?}\n  built-in: {found:?}"
                    ));
                }
            }
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn every_case_gets_the_verdict_of_bash() {
    assert_eq!(agreement("cases", project_copy), 1.0);
}

#[test]
fn most_probes_get_the_verdict_of_bash_and_the_rest_are_errors() {
    let tree = TempDir::new().unwrap();
    succeed(Command::new("python3").arg(data("make-probe-tree.py")).arg(tree.path()));
    assert!(agreement("probes", || tree.path()) >= 0.85);
}

#[test]
fn most_other_scripts_get_the_verdict_of_bash_and_the_rest_are_errors() {
    assert!(agreement("extra", project_copy) >= 0.85);
}

#[test]
fn the_language_works_as_in_bash() {
    assert_snippets_match(include_str!("snippets/language.txt"));
}

#[test]
fn tools_print_what_the_real_ones_print() {
    assert_snippets_match(include_str!("snippets/tools.txt"));
}

#[test]
fn jq_prints_what_version_1_6_prints() {
    let version = Command::new("jq").arg("--version").output().expect("jq is not installed");
    if version.stdout.starts_with(b"jq-1.6") {
        assert_snippets_match(include_str!("snippets/jq.txt"));
    } else {
        eprintln!("skipped: the installed jq is not 1.6");
    }
}
