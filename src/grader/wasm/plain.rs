//! The protocol of a plain WASI command: JSON on stdin, and an exit code or JSON back.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::bytes::Regex;
use serde_json::{Map, Value, json};

use crate::context::RunContext;
use crate::git::Git;
use crate::grader::printed::Reply;
use crate::grader::{Start, Submission};
use crate::process::Captured;
use crate::record::{ChangeKind, RelPath, Verdict};
use crate::text;

/// In quotes of either kind, or bare after a brace.
static VERDICT_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(["'](pass(ed)?|error)["']|\{\s*pass(ed)?)\s*:"#).expect("it is valid")
});

pub async fn request(
    submission: &Submission,
    options: &str,
    context: &RunContext,
) -> Result<Vec<u8>> {
    let whole =
        |stream: &Captured| stream.whole().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let command = match &submission.command {
        Some(command) => {
            json!({"exit_code": command.exit_code, "stdout": whole(&command.stdout)?, "stderr": whole(&command.stderr)?})
        }
        None => Value::Null,
    };
    let changes = submission.read_start(context, changes).await?;
    Ok(serde_json::to_vec(&json!({
        "task": submission.task,
        "answer": whole(&submission.answer)?,
        "rubric": submission.rubric,
        "options": options.parse::<Value>()?,
        "data": submission.data.as_deref().unwrap_or("{}").parse::<Value>()?,
        "command": command,
        "changes": changes.iter().map(|(path, kind)| json!({"path": path.to_string(), "kind": kind})).collect::<Value>(),
    }))?)
}

/// Empty where there is nothing to compare with, but never because git failed.
fn changes(submission: &Submission, context: &RunContext) -> Result<Vec<(RelPath, ChangeKind)>> {
    let list = || match (submission.changes(context), &submission.start, &submission.root) {
        (Err(_), Start::Unknown, _) => Ok(Vec::new()),
        (Err(error), Start::Commit(_), Some(root)) => {
            let commit = Git::new(root, context).output(&["rev-list", "--max-count=1", "--all"])?;
            ensure!(commit.is_empty(), "{}", error.root_cause());
            Ok(Vec::new())
        }
        (listed, ..) => listed,
    };
    list().context("cannot list the changed files")
}

pub fn verdict(
    exit_code: i32,
    stdout: &str,
    stderr: &str,
    context: &RunContext,
) -> Result<Verdict> {
    let mut verdict = match printed_reply(stdout, context)? {
        Some(reply) => reply.verdict(exit_code == 0),
        None => {
            let lines = stdout.lines().chain(stderr.lines()).filter(|line| !line.trim().is_empty());
            Verdict::decided(exit_code == 0, lines.map(str::to_owned).collect())
        }
    };
    if exit_code != 0 && verdict.reasons.is_empty() {
        verdict.reasons.push(format!("the grader exited with code {exit_code}"));
    }
    Ok(verdict)
}

/// A verdict that is misspelt, cut off or printed among other lines must not read as "exit 0".
fn printed_reply(stdout: &str, context: &RunContext) -> Result<Option<Reply>> {
    let mut found: Option<Reply> = None;
    let mut rest = stdout.trim_start_matches('\u{feff}');
    let deadline = context.deadline();
    // What is left of the current line. Seeking its end anew for each object would be quadratic.
    let mut line = "";
    while !rest.is_empty() {
        context.check()?;
        ensure!(
            !deadline.has_passed(),
            "it timed out while its output was read; make it print less, or raise --grader-timeout"
        );
        if line.is_empty() {
            line = rest.split_inclusive('\n').next().unwrap_or(rest);
        }
        let start = line.find('{').unwrap_or(rest.len());
        let mut values =
            serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Map<String, Value>>();
        let mut used = line.len();
        match values.next() {
            Some(Ok(object)) => {
                used = start + values.byte_offset();
                if let Some(error) = object.get("error").filter(|error| !error.is_null()) {
                    bail!("{}", error.as_str().map_or_else(|| error.to_string(), str::to_owned));
                }
                if ["pass", "passed", "score", "reasons", "criterion"]
                    .iter()
                    .any(|key| object.contains_key(*key))
                {
                    // From the text again, where a key that is given twice still shows.
                    let reply = serde_json::from_str(&rest[start..used])
                        .context("its verdict is malformed")?;
                    found = found.filter(|earlier| !earlier.pass).or(Some(reply));
                }
            }
            _ if line.contains(':') && VERDICT_KEY.is_match(line.as_bytes()) => {
                bail!("its verdict is not valid JSON: {}", text::one_line(line, 200));
            }
            _ => {}
        }
        (rest, line) = (&rest[used..], line.get(used..).unwrap_or(""));
    }
    Ok(found)
}
