//! Arguments in, exit code out. Each subcommand has a file.

mod batch;
mod completions;
mod doctor;
mod grade;
mod grader;
mod help;
mod init;
mod job;
mod outputs;
mod plugin;
mod question;
mod reporting;
mod results;
mod run;
mod serve;
mod shared;
mod signals;
mod skill;
mod start;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use self::shared::Shared;
use crate::job_end::JobEnd;
use crate::record::Status;
use crate::report::console;

const EXAMPLES: &str = "\
Examples:
  outcome-loop \"npm test\"                      fix the project until its tests pass
  outcome-loop \"npm test\" --grader exit_code --grader command:\"npm run lint\"
  outcome-loop \"pytest -q\" --agent command:./fixer --grader exit_code --grader verify:check.sh
  outcome-loop run agents/writer.yaml \"Write the release notes\"
  outcome-loop grade --grader 'text:{max_words: 50}' --answer answer.txt
  outcome-loop job get last

Exit codes: 0 passed, 1 not met, 2 bad usage, 3 stuck, 4 error, 5 tampered, 6 paused,
7 conflict, 130 interrupted.";

/// Runs a command, grades the result, hands the failure to an agent, and repeats until the checks
/// pass or the work is stuck.
#[derive(Parser)]
#[command(name = "outcome-loop", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(override_usage = "outcome-loop [OPTIONS] [COMMAND]\n       outcome-loop <SUBCOMMAND>")]
#[command(subcommand_value_name = "SUBCOMMAND", subcommand_help_heading = "Subcommands")]
struct Arguments {
    #[command(subcommand)]
    subcommand: Option<Action>,
    #[command(flatten)]
    job: start::Args,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Subcommand)]
enum Action {
    /// Have an agent answer a task until the answer passes
    Run(Box<run::Args>),
    /// Grade a folder, an answer or a batch once, with no loop
    Grade(Box<grade::Args>),
    /// Sum up the results of a batch, or compare two runs
    Results(results::Args),
    /// Look at jobs, and steer, resume, apply or remove them
    #[command(subcommand)]
    Job(job::Action),
    /// Write, test, inspect and add graders
    #[command(subcommand)]
    Grader(grader::Action),
    /// Check a plugin
    #[command(subcommand)]
    Plugin(plugin::Action),
    /// Serve the jobs, job and Approvals pages on this machine
    Serve(serve::Args),
    /// Write an outcome-loop.yaml for this project
    Init(init::Args),
    /// Say what works on this machine, and how to mend the rest
    Doctor(doctor::Args),
    /// Write the skill that runs the loop in Claude Code or Codex
    Skill(skill::Args),
    /// Print a shell's completions
    Completions(completions::Args),
}

/// The command-line tool.
pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    if let Some(code) = crate::grader::wasm::serve_compile_request(&words) {
        return code;
    }
    let (shared, ended) = match Arguments::try_parse_from(&words) {
        Ok(arguments) => (arguments.shared.clone(), dispatch(arguments, &words)),
        Err(error) if error.use_stderr() && words.iter().any(|word| word == "--json") => {
            let message = error.render().to_string();
            (
                Shared { json: true, ..Shared::default() },
                Err(JobEnd::invalid(message.trim().trim_start_matches("error: "))),
            )
        }
        Err(error) if error.use_stderr() && starts_with_a_command(&words) => {
            let _ = error.print();
            console::say(
                "\nA command or a grader with spaces in it needs quotes: outcome-loop \"pytest -q\"",
            );
            return ExitCode::from(Status::Invalid.exit_code());
        }
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => {
            let help = help::short(&words).unwrap_or(help);
            let failure = help.print().err().filter(|error| error.kind() != ErrorKind::BrokenPipe);
            return exit_code(0, failure);
        }
    };
    let code = ended.unwrap_or_else(|error| report_error(&error, &shared));
    exit_code(code, console::stdout_failure())
}

/// Success means that the results arrived too.
fn exit_code(code: u8, stdout_failure: Option<std::io::Error>) -> ExitCode {
    let Some(failure) = stdout_failure else { return code.into() };
    console::error(&format!("cannot write to stdout, so the output is incomplete: {failure}"));
    if code == 0 { Status::Error.exit_code() } else { code }.into()
}

fn starts_with_a_command(words: &[OsString]) -> bool {
    words.get(1).is_some_and(|first| {
        !first.as_encoded_bytes().starts_with(b"-")
            && Arguments::command().find_subcommand(first).is_none()
    })
}

/// Returns the exit code.
fn dispatch(arguments: Arguments, words: &[OsString]) -> Result<u8> {
    let Arguments { subcommand, job, shared } = arguments;
    signals::catch(&shared.context.cancellation)?;
    console::stop_waiting_on(&shared.context.cancellation);
    start_log()?;
    let Some(action) = subcommand else {
        return start::run(job, &shared, words.iter().any(|word| word == "--"));
    };
    refuse_misplaced_flags(words)?;
    match action {
        Action::Run(args) => run::run(*args, &shared),
        Action::Grade(args) => grade::run(*args, &shared),
        Action::Results(args) => results::run(args, &shared),
        Action::Job(action) => job::run(action, &shared),
        Action::Grader(action) => grader::run(action, &shared),
        Action::Plugin(action) => plugin::run(action, &shared),
        Action::Serve(args) => serve::run(args, &shared),
        Action::Init(args) => init::run(args, &shared),
        Action::Doctor(args) => doctor::run(args, &shared),
        Action::Skill(args) => skill::run(args, &shared),
        Action::Completions(args) => completions::run(args, &shared),
    }
}

/// `OUTCOME_LOOP_LOG=debug` shows what this program does. Its libraries stay quiet, since what
/// they trace may hold keys.
fn start_log() -> Result<()> {
    let Some(level) = std::env::var("OUTCOME_LOOP_LOG").ok().filter(|level| !level.is_empty())
    else {
        return Ok(());
    };
    let level: LevelFilter = level.parse().map_err(|_| {
        JobEnd::invalid(format!("OUTCOME_LOOP_LOG is `{level}`; set it to `debug`, or unset it"))
    })?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    tracing_subscriber::registry().with(lines).with(ours).init();
    Ok(())
}

/// A job flag before a subcommand would be dropped in silence, and a check with it.
fn refuse_misplaced_flags(words: &[OsString]) -> Result<()> {
    if words.get(1).and_then(|word| word.to_str()).is_some_and(Action::has_subcommand) {
        return Ok(());
    }
    let command = Arguments::command();
    let is_subcommand = |word: &&OsString| command.find_subcommand(word).is_some();
    let mut before = words.iter().skip(1).take_while(|word| !is_subcommand(word));
    let is_job_flag = |word: &&OsString| {
        let name = word.to_str().and_then(|word| word.strip_prefix("--")?.split('=').next());
        command
            .get_arguments()
            .any(|flag| name.is_some() && flag.get_long() == name && !flag.is_global_set())
    };
    match before.find(is_job_flag) {
        Some(flag) => Err(JobEnd::invalid(format!("put {} after the subcommand", flag.display()))),
        None => Ok(()),
    }
}

fn report_error(error: &anyhow::Error, shared: &Shared) -> u8 {
    let JobEnd { status, message, .. } = JobEnd::from_error(error);
    if status != Status::Interrupted {
        console::error(&message);
    }
    if shared.json {
        let summary = crate::record::Summary { status, error: Some(message), ..Default::default() };
        let mut result = serde_json::json!(crate::record::JobResult::assemble(summary, &[]));
        result["job"] = serde_json::Value::Null;
        result["result"] = "error".into();
        console::print_json(&result);
    }
    status.exit_code()
}

/// Reads a flag's value. Clap alone would take any text for a JSON string.
fn json(text: &str) -> Result<serde_json::Value, String> {
    text.parse().map_err(|error| format!("it is not JSON: {error}"))
}
