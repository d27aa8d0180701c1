//! The programs that the loop, its agents and `grader build` run.

use std::path::Path;

use clap::ValueEnum;

use super::{Check, Health};
use crate::authoring::Language;
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::git;
use crate::process::Child;
use crate::spec::Cli;
use crate::text;

const PATIENCE: TimeLimit = TimeLimit::seconds(20);

pub fn basics(directory: &Path, context: &RunContext) -> Vec<Check> {
    let shell = match which::which("sh") {
        Ok(_) => program(
            context,
            "bash",
            Health::Warning,
            "commands run under sh, where a failure inside a pipe goes unseen",
            "install bash",
        ),
        Err(_) => program(context, "bash", Health::Error, "no command can run", "put bash on PATH"),
    };
    let in_repository = git::project_root(directory).join(".git").exists();
    let git = program(
        context,
        "git",
        if in_repository { Health::Error } else { Health::Missing },
        "jobs can't run in a git repository",
        "install git",
    );
    let gh = program(
        context,
        "gh",
        Health::Missing,
        "`gh workflow run` can't be followed",
        "install the GitHub CLI, then run `gh auth login`",
    );
    vec![shell, git, gh]
}

pub fn agents(context: &RunContext) -> Vec<Check> {
    let default = Cli::ALL.into_iter().find(|cli| cli.is_installed());
    let check = |cli: Cli| {
        let mut check = program(
            context,
            cli.name(),
            Health::Missing,
            "it can't be the agent",
            cli.install_command(),
        );
        if Some(cli) == default {
            check.detail += "; the default";
        }
        check
    };
    // Each takes a second or so to start.
    let mut checks: Vec<_> = std::thread::scope(|scope| {
        Cli::ALL
            .map(|cli| scope.spawn(move || check(cli)))
            .into_iter()
            .map(|thread| thread.join().expect("no panic"))
            .collect()
    });
    checks.extend(default.is_none().then(|| {
        let detail =
            "none is installed, so without --agent a job grades one round and fixes nothing";
        Check::problem(
            Health::Warning,
            "default",
            detail,
            "install one of these, or pass --agent command:CMD",
        )
    }));
    checks
}

pub fn toolchains() -> Vec<Check> {
    let check = |language: &Language| {
        let toolchain = language.toolchain()?;
        let name = language.to_string();
        Some(match toolchain.find() {
            Ok(path) => Check::ok(&name, path.display().to_string()),
            Err(_) => {
                let loss = match language {
                    Language::Python => "no grader or script in Python can run",
                    Language::Js => "`grader build` can't make a component; `js:` needs none",
                    _ => "`grader build` can't build this language",
                };
                let detail = format!("{} is not on PATH, so {loss}", toolchain.programs[0]);
                Check::problem(Health::Missing, &name, detail, toolchain.install)
            }
        })
    };
    Language::value_variants().iter().filter_map(check).collect()
}

/// Asks the program for its version, which shows that it starts.
fn program(
    context: &RunContext,
    name: &str,
    if_missing: Health,
    consequence: &str,
    remedy: &str,
) -> Check {
    let Ok(path) = which::which(name) else {
        return Check::problem(if_missing, name, format!("not on PATH, so {consequence}"), remedy);
    };
    // Away from the project, whose settings it might load.
    let asked = Child::new(&[path.as_os_str(), "--version".as_ref()], "/".as_ref())
        .deadline(PATIENCE.start())
        .run(context);
    let first_line =
        |output: String| text::one_line(output.trim().lines().next().unwrap_or_default(), 120);
    let why = match asked {
        Ok(finished) if finished.succeeded() => {
            return Check::ok(
                name,
                format!("{} at {}", first_line(finished.stdout.text()), path.display()),
            );
        }
        Ok(finished) => {
            format!("{} {}", finished.ending(PATIENCE), first_line(finished.log.text()))
        }
        Err(error) => format!("did not start: {error:#}"),
    };
    Check::problem(Health::Warning, name, format!("`{} --version` {why}", path.display()), remedy)
}
