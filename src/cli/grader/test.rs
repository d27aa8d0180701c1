//! `outcome-loop grader test`.

use std::path::{Path, PathBuf};

use ::console::Style;
use anyhow::{Context, Result};
use serde::Serialize;

use super::{cases_of, choice_for_file, shell_word, shown};
use crate::authoring::cases::{self, Case};
use crate::authoring::trial::{self, Trial};
use crate::authoring::{BUILT_FILE, CASES_FILE, Language};
use crate::cli::Shared;
use crate::clock::TimeLimit;
use crate::grading::Graded;
use crate::job_end::JobEnd;
use crate::record::{Outcome, Status, Verdict};
use crate::report::console;
use crate::spec::{Settings, Trust};
use crate::text;

const SOURCE_ENDINGS: [&str; 8] = ["rs", "toml", "py", "js", "go", "c", "h", "wit"];

const EXAMPLES: &str = "\
Examples:
  outcome-loop grader test exact.py                  on exact.cases.yaml
  outcome-loop grader test changelog                 changelog/grader.wasm on changelog/cases.yaml
  outcome-loop grader test changelog -v
  outcome-loop grader test checks/cases.yaml --grader verify:check.sh --allow-exec pytest

Exit codes: 0 if every verdict is as expected, 1 if one differs, 2 for bad usage or bad cases.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A function's file, a file of cases, or the folder that holds cases.yaml
    #[arg(value_name = "CASES", default_value = ".")]
    path: PathBuf,
    /// The grader to test [default: grader.wasm, verify.sh or verify.py beside the cases]
    #[arg(long, value_name = "G")]
    grader: Option<String>,
    /// Show every verdict's reasons and the guest's own output
    #[arg(short, long)]
    verbose: bool,
    /// Let the grader run commands that start with these words
    #[arg(long, value_name = "'PROGRAM [ARGS]'")]
    allow_exec: Vec<String>,
    /// Let python, js and wasm graders ask this model
    #[arg(long, value_name = "MODEL")]
    allow_model: Vec<String>,
    /// The time for each case [default: 30s for a WASI grader]
    #[arg(long, value_name = "D")]
    grader_timeout: Option<TimeLimit>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    line: u64,
    ok: bool,
    expected: Outcome,
    differences: Vec<String>,
    verdict: Verdict,
    output: String,
    backtrace: Option<String>,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let here = shared.directory()?;
    let path = shared.path(&args.path)?;
    let (file, function) = match Language::of_function(&path) {
        _ if path.is_dir() => (path.join(CASES_FILE), None),
        Some(_) => (cases_of(&path), Some(choice_for_file(&path, &here))),
        None => (path, None),
    };
    let name = shown(&file, &here);
    let cases = cases::read(&file, &name).map_err(JobEnd::blame_input)?;
    let grader = match args.grader.or(function) {
        Some(grader) => grader,
        None => grader_in(file.parent().unwrap_or(&here), &here).map_err(JobEnd::blame_input)?,
    };
    let flags = Settings {
        grader: vec![grader.as_str().into()],
        allow_exec: args.allow_exec,
        allow_model: args.allow_model,
        grader_timeout: args.grader_timeout,
        ..Settings::default()
    };
    let mut layers = shared.layers(flags, Trust::UserOnly)?;

    let (mut rows, mut used_model) = (Vec::new(), false);
    for case in &cases {
        let trial = trial::run(&mut layers, &case.input, console::say, &shared.context)?;
        used_model |= trial.used_model;
        let row = Row::new(case, trial, shared.no_content);
        if !shared.json {
            row.print(&name, args.verbose);
        }
        rows.push(row);
    }
    // With a passing case's options, so that a grader that needs some is put to the test too.
    let model =
        cases.iter().find(|case| case.expected.result == Outcome::Pass).unwrap_or(&cases[0]);
    let passes_empty = !used_model
        && trial::run(&mut layers, &model.input.emptied(), console::say, &shared.context)?
            .graded
            .verdict
            .result
            == Outcome::Pass;
    if passes_empty {
        console::warning(
            "the grader passes an empty submission (no answer, no files), so an agent could pass by doing nothing or by deleting its work",
        );
    }

    let failed = rows.iter().filter(|row| !row.ok).count();
    if shared.json {
        console::print_json(&serde_json::json!({
            "grader": grader,
            "ok": failed == 0,
            "passes_empty_submission": passes_empty,
            "cases": rows,
        }));
    } else {
        let (all, passed) = (text::count(rows.len(), "case"), rows.len() - failed);
        console::print(&format!("{all}: {passed} ok, {failed} failed"));
    }
    Ok(if failed == 0 { 0 } else { Status::NotMet.exit_code() })
}

/// It never builds one: the folder may be a stranger's, and a build runs outside the sandbox.
fn grader_in(folder: &Path, here: &Path) -> Result<String> {
    let build = format!("outcome-loop grader build {}", shell_word(shown(folder, here)));
    let files = [BUILT_FILE, "verify.sh", "verify.py"].map(|name| folder.join(name));
    let file = files.into_iter().find(|file| file.is_file()).with_context(|| {
        match Language::of_folder(folder) {
            Ok(_) => format!("the grader is not built yet; run `{build}`"),
            Err(_) => format!(
                "there is no {BUILT_FILE}, verify.sh or verify.py beside the cases; name one with --grader"
            ),
        }
    })?;
    if let Some(source) = file.ends_with(BUILT_FILE).then(|| newer_source(folder, &file)).flatten()
    {
        console::warning(&format!(
            "{} is newer than {BUILT_FILE}; run `{build}`",
            shown(&source, here)
        ));
    }
    Ok(choice_for_file(&file, here))
}

fn newer_source(folder: &Path, built: &Path) -> Option<PathBuf> {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let walk = ignore::WalkBuilder::new(folder)
        .filter_entry(|entry| {
            !["cases", "target", "node_modules"].map(Some).contains(&entry.file_name().to_str())
        })
        .build();
    walk.flatten().map(ignore::DirEntry::into_path).find(|path| {
        path.extension().is_some_and(|ending| SOURCE_ENDINGS.iter().any(|known| ending == *known))
            && modified(path) > modified(built)
    })
}

impl Row {
    fn new(case: &Case, trial: Trial, no_content: bool) -> Self {
        let Graded { mut verdict, mut output, backtrace, .. } = trial.graded;
        let mut differences = case.expected.differences(&verdict);
        let ok = differences.is_empty();
        if no_content {
            verdict.hide_content();
            output.clear();
            differences.clear();
        }
        let (name, line, expected) = (case.name.clone(), case.line, case.expected.result);
        Self { name, line, ok, expected, differences, verdict, output, backtrace }
    }

    fn print(&self, file: &str, verbose: bool) {
        let name = text::one_line(&self.name, 200);
        if self.ok {
            console::print(&format!("ok      {name}"));
        } else {
            let heading = format!("FAILED  {name} ({file}:{})", self.line);
            console::print_styled(&Style::new().red(), &heading);
        }
        if self.ok && !verbose {
            return;
        }
        print_indented(8, &self.differences.join("\n"));
        let verdict = format!("verdict: {}", self.verdict.result);
        print_indented(8, &verdict);
        print_indented(10, &self.verdict.reasons.join("\n"));
        let output = Some(&self.output).filter(|output| verbose && !output.trim().is_empty());
        for (label, text) in [("output:", output), ("backtrace:", self.backtrace.as_ref())] {
            if let Some(text) = text {
                print_indented(8, label);
                print_indented(
                    10,
                    text.trim_start_matches("error while executing at wasm backtrace:\n"),
                );
            }
        }
    }
}

fn print_indented(depth: usize, text: &str) {
    text.lines().for_each(|line| console::print(&format!("{:depth$}{line}", "")));
}
