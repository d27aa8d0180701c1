//! Runs the same code in real bash and in the built-in shell, and compares what comes of it.

use std::fs;
use std::path::PathBuf;

use rayon::prelude::*;

use super::reasons;
use crate::support::{Project, REPOSITORY, Run};

/// Ends a snippet, or a line of a script, that the built-in shell must refuse to run.
const REFUSED: &str = "# refused";

fn data(name: &str) -> PathBuf {
    [REPOSITORY, "tests/cli/verify", name].iter().collect()
}

fn sample(variant: &str) -> Project {
    let project = Project::new(&[]).with_env("LANG", "C").with_env("TZ", "UTC");
    let made = project.program("bash").arg(data("sample.sh")).arg(variant).output();
    Run::from(made.unwrap()).exits(0);
    let version = project.sh("jq --version");
    assert!(version.starts_with("jq-1.6"), "the comparison needs jq 1.6, not {version}");
    project
}

#[derive(Clone, Copy, PartialEq)]
enum Compared {
    Result,
    ResultAndOutput,
}

/// How the built-in shell departs from bash on `script`, if it does.
fn difference(sample: &Project, script: &str, compared: Compared) -> Option<String> {
    let scratch = tempfile::tempdir_in(&sample.base).unwrap();
    let path = scratch.path().join("check.sh");
    fs::write(&path, script).unwrap();
    let grader = format!("verify:{}", path.display());
    let graded = sample.run(&["grade", "--json", "--grader-timeout", "3m", "--grader", &grader]);
    let found = (graded.code, reasons(&graded));
    if script.lines().any(|line| line.ends_with(REFUSED)) {
        return (graded.code != 4).then(|| format!("not refused: {found:?}"));
    }

    // Bash's writes are real, so it gets a copy.
    let in_copy = r#"cp -a . "$0/copy" && cd "$0/copy" && exec bash "$0/check.sh" 2>&1"#;
    let bash = sample.program("bash").args(["-c", in_copy]).arg(scratch.path()).output();
    let Run { code, stdout, .. } = bash.unwrap().into();
    let lines = stdout.lines().filter(|line| !line.is_empty()).map(str::to_owned);
    let ending = (code != 0).then(|| format!("exit code {code}"));
    let expected: (_, Vec<_>) = (i32::from(code != 0), lines.chain(ending).collect());
    let differs =
        if compared == Compared::Result { found.0 != expected.0 } else { found != expected };
    differs.then(|| format!("bash:     {expected:?}\nbuilt-in: {found:?}"))
}

#[track_caller]
fn assert_as_in_bash(sample: &Project, scripts: &[(String, String)], compared: Compared) {
    assert!(!scripts.is_empty());
    let describe = |(label, script): &(String, String)| {
        Some(format!("{label}\n{}\n", difference(sample, script, compared)?))
    };
    let differences: Vec<_> = scripts.par_iter().filter_map(describe).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Each line is a script. The wording of its complaints is not compared.
#[track_caller]
fn assert_snippets_match(name: &str) {
    let snippets = fs::read_to_string(data(name)).unwrap();
    let script = |line: &str| (line.to_owned(), format!("{{ {line}\n}} 2>/dev/null\n"));
    assert_as_in_bash(
        &sample("sound"),
        &snippets.lines().map(script).collect::<Vec<_>>(),
        Compared::ResultAndOutput,
    );
}

#[test]
#[ignore = "needs jq 1.6, bc, awk and xxd"]
fn whole_scripts_judge_a_sound_and_a_flawed_project_as_bash_does() {
    let read = |path: PathBuf| (path.display().to_string(), fs::read_to_string(path).unwrap());
    let entries = fs::read_dir(data("scripts")).unwrap();
    let mut scripts: Vec<_> = entries.map(|entry| read(entry.unwrap().path())).collect();
    let short = fs::read_to_string(data("snippets/checks.txt")).unwrap();
    scripts.extend(short.lines().map(|line| (line.to_owned(), line.to_owned())));
    assert_as_in_bash(&sample("sound"), &scripts, Compared::Result);
    assert_as_in_bash(&sample("flawed"), &scripts, Compared::Result);
}

#[test]
#[ignore = "needs jq 1.6, bc, awk and xxd"]
fn the_language_works_as_in_bash() {
    assert_snippets_match("snippets/language.txt");
}

#[test]
#[ignore = "needs jq 1.6, bc, awk and xxd"]
fn tools_print_what_the_real_ones_print() {
    assert_snippets_match("snippets/tools.txt");
}

#[test]
#[ignore = "needs jq 1.6, bc, awk and xxd"]
fn jq_prints_what_version_1_6_prints() {
    assert_snippets_match("snippets/jq.txt");
}
