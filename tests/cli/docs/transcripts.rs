//! Runs the README and each tutorial as one bash session, in a folder with a copy of `examples/`.
//!
//! - An `sh` block must succeed.
//! - In a `console` block, a line that starts with `$ ` is run, and may fail; `$ echo $?` shows its
//!   exit code. The other lines must appear in its output, in that order. `…` matches any text.
//!   Spacing, durations, job ids and hashes are not compared.
//! - `<!-- file: PATH -->` above a block writes it to that file.
//! - `<!-- not run: REASON -->` above a block skips it.

use std::path::Path;
use std::sync::LazyLock;
use std::{fs, thread};

use regex::Regex;

use super::files_in;
use super::markdown::{Block, Page};
use crate::support::jobs::with_path_first;
use crate::support::{BINARY, Project, REPOSITORY};

struct Step {
    script: String,
    /// The lines that a transcript shows. Without a transcript, the script must succeed.
    shown: Option<Vec<String>>,
}

fn steps(block: &Block) -> Vec<Step> {
    if let Some(path) = block.comment.strip_prefix("file: ") {
        let script = format!(
            "mkdir -p \"$(dirname '{path}')\"\ncat >'{path}' <<'END_OF_BLOCK'\n{}END_OF_BLOCK",
            block.text
        );
        return vec![Step { script, shown: None }];
    }
    match block.language.as_str() {
        _ if block.comment.starts_with("not run: ") => Vec::new(),
        "sh" | "bash" => vec![Step { script: block.text.clone(), shown: None }],
        "console" => transcript(&block.text),
        _ => Vec::new(),
    }
}

fn transcript(text: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for line in text.lines() {
        if let Some(command) = line.strip_prefix("$ ") {
            steps.push(Step { script: command.to_owned(), shown: Some(Vec::new()) });
            continue;
        }
        let step = steps.last_mut().expect("a transcript starts with a command");
        if step.script.ends_with('\\') {
            step.script.extend(["\n", line]);
        } else if !matches!(line.trim(), "" | "…") {
            step.shown.get_or_insert_default().push(line.to_owned());
        }
    }
    steps
}

/// Each step's output goes to the file `$OUTPUT/NUMBER`, and `NUMBER.done` marks its end.
fn session(steps: &[Step]) -> String {
    let mut lines = vec!["last_status=0".to_owned()];
    for (number, step) in steps.iter().enumerate() {
        let run = format!("{{\n{}\n}} >\"$OUTPUT/{number}\" 2>&1", step.script);
        lines.push(match step.shown {
            Some(_) => format!("set +e; (exit $last_status); {run}; last_status=$?"),
            None => format!("set -e; {run}; last_status=$?; [ $last_status = 0 ]"),
        });
        lines.push(format!(": >\"$OUTPUT/{number}.done\""));
    }
    lines.join("\n")
}

/// The line without what differs from run to run.
fn stable(line: &str) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(\d+m ?)?\d+(\.\d+)?(µs|ms|s)\b|\b[0-9a-f]{12,}\b").unwrap()
    });
    VARYING.replace_all(line, "#").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn first_missing<'a>(shown: &'a [String], output: &str) -> Option<&'a String> {
    let mut printed = output.lines().map(stable);
    shown.iter().find(|line| {
        let pattern = regex::escape(&stable(line)).replace('…', ".*");
        let pattern = Regex::new(&format!("^{pattern}$")).unwrap();
        !printed.any(|line| pattern.is_match(&line))
    })
}

/// Runs the page, and describes the first step that does not go as the page says.
fn first_mismatch(page: &Page) -> Option<String> {
    let steps: Vec<_> = page.blocks.iter().flat_map(steps).collect();
    assert!(!steps.is_empty(), "the page has nothing to run");
    let project = with_path_first(Project::new(&[]), Path::new(BINARY).parent().unwrap().display());
    project.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    project.sh(&format!("cp -R '{REPOSITORY}/examples' . && mkdir ../output"));
    let folder = project.base.join("output");
    let mut bash = project.program("bash");
    let ended = bash.arg("-c").arg(session(&steps)).env("OUTPUT", &folder).output().unwrap();

    steps.iter().enumerate().find_map(|(number, step)| {
        let output = fs::read_to_string(folder.join(number.to_string())).unwrap_or_default();
        let problem = if folder.join(format!("{number}.done")).exists() {
            format!("did not print {:?}", first_missing(step.shown.as_deref()?, &output)?)
        } else {
            format!("failed {}", String::from_utf8_lossy(&ended.stderr))
        };
        Some(format!("{}\n{problem}\n{output}", step.script))
    })
}

#[test]
#[ignore = "needs Python, jq and componentize-py"]
fn the_readme_and_the_tutorials_run_as_they_are_shown() {
    let mut pages = files_in("docs/tutorials", "md");
    pages.push(Path::new(REPOSITORY).join("README.md"));
    thread::scope(|scope| {
        for path in &pages {
            scope.spawn(move || {
                let mismatch = first_mismatch(&Page::read(path));
                assert!(
                    mismatch.is_none(),
                    "{}:\n{}",
                    path.display(),
                    mismatch.unwrap_or_default()
                );
            });
        }
    });
}

#[test]
fn a_page_that_is_wrong_is_noticed() {
    let mismatch = |text: &str| first_mismatch(&Page::parse(text));
    let right = "<!-- file: a/b -->\n```text\none in 3ms\ntwo words\n```\n\
        <!-- not run: it fails -->\n```sh\nfalse\n```\n```sh\ncd a\n```\n\
        ```console\n$ cat b; \\\n  false\none  in 1.5s\ntwo …\n$ echo $?\n1\n```\n";
    assert_eq!(mismatch(right), None);
    assert!(mismatch("```sh\nfalse\ntrue\n```").unwrap().contains("failed"));
    assert!(mismatch("```console\n$ seq 2\n2\n1\n```").unwrap().contains("did not print \"1\""));
}
