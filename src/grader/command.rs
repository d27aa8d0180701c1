//! The graders that go by an exit code: the job's command's, or their own.

use std::io::Write;

use anyhow::{Context, Result, bail};

use super::{Grade, Submission, printed};
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::isolation::Role;
use crate::record::Verdict;
use crate::text;

/// The most of a command's output that a verdict holds.
const MAX_REASON: usize = 256 << 10;
/// Linux starts no program with a variable of 128 KiB.
const MAX_VARIABLE: usize = 120 << 10;

pub struct ExitCode;

impl Grade for ExitCode {
    fn grade(&self, submission: &Submission, _: &RunContext) -> Result<Verdict> {
        let command = submission
            .command
            .as_ref()
            .context("`exit_code` needs a command, and none ran; use `command:CMD`")?;
        let passed = command.exit_code == 0 && command.abnormal.is_none();
        Ok(Verdict::decided(
            passed,
            if passed { Vec::new() } else { vec![format!("the command {}", command.ending())] },
        ))
    }
}

pub struct Command {
    pub script: String,
    /// JSON.
    pub options: String,
    pub timeout: TimeLimit,
}

impl Grade for Command {
    fn grade(&self, submission: &Submission, context: &RunContext) -> Result<Verdict> {
        let child_env = submission.child_env()?;
        let mut child = child_env.shell(Role::Grader, &self.script)?;
        // A cut answer gets no file, so that a script can't take a part for the whole.
        let mut answer_file = tempfile::NamedTempFile::new_in(&child_env.temp)?;
        if let Ok(answer) = submission.answer.whole() {
            answer_file.write_all(answer)?;
            child = child.env("OUTCOME_ANSWER_FILE", answer_file.path());
        }
        if let Some(command) = &submission.command {
            child = child.env("OUTCOME_EXIT_CODE", command.exit_code.to_string());
        }
        let mut files = Vec::new();
        for (name, value) in submission.variables(&self.options) {
            if value.len() <= MAX_VARIABLE {
                child = child.env(name, value.replace('\0', ""));
                continue;
            }
            let mut file = tempfile::NamedTempFile::new_in(&child_env.temp)?;
            file.write_all(value.as_bytes())?;
            // Unset, it would read as empty, and a check might pass for that.
            child = child.env(name, format!("too long for a variable; read ${name}_FILE"));
            child = child.env(format!("{name}_FILE"), file.path());
            files.push(file);
        }

        let finished = child.deadline(self.timeout.start()).run_showing(context)?;
        if finished.timed_out {
            bail!("it timed out after {}; raise --grader-timeout if it needs longer", self.timeout);
        }
        let mut reasons = Vec::new();
        if !finished.succeeded() {
            let output = text::excerpt(finished.log.text().trim_end(), MAX_REASON);
            reasons.extend(Some(output).filter(|output| !output.is_empty()));
            reasons.push(format!("`{}` {}", self.script, finished.ending(self.timeout)));
        }
        let output = [finished.stderr.text(), finished.stdout.text()].join("\n");
        printed::amend(Verdict::decided(finished.succeeded(), reasons), &output)
    }
}
