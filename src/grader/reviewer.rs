//! A second agent, of any runtime, reviews the work and answers with the verdict.

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use serde_json::Value;

use super::judge::asker::Asker;
use super::judge::blocks::Blocks;
use super::judge::reply;
use super::{Grade, Submission};
use crate::agent::{self, Agent, Turn};
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::isolation::ChildEnv;
use crate::record::Verdict;
use crate::spec::AgentSpec;
use crate::text;

const ROLE: &str = "You are reviewing another agent's work. Decide whether it does the task and meets every \
    criterion of the rubric. If the rubric is empty, go by the task and your own instructions. Change nothing.";

/// A longer patch is refused, never cut.
const MAX_PATCH: usize = 1 << 20;
pub const MAX_OUTPUT: usize = 64 << 10;

pub struct Reviewer {
    agent: Box<dyn Agent>,
    timeout: TimeLimit,
    pub asker: Asker,
}

pub fn load(spec: &AgentSpec, timeout: TimeLimit, context: &RunContext) -> Result<Box<dyn Grade>> {
    Ok(Box::new(Reviewer::new(spec, timeout, context)?))
}

impl Grade for Reviewer {
    fn asker(&self) -> Option<&Asker> {
        Some(&self.asker)
    }

    fn grade(&self, submission: &Submission, context: &RunContext) -> Result<Verdict> {
        let patch = submission.patch(|path| !agent::is_instruction_file(path))?;
        let (guide, material) = blocks(submission, patch, context)?.render();
        let (child_env, schema) = (submission.child_env()?, reply::schema());
        self.asker.ask_for("the reviewer", &material, context, reply::parse, |reminder| {
            let prompt = format!("{ROLE}\n\n{guide}\n\n{material}\n{}{reminder}", reply::FORMAT);
            self.review(&prompt, &schema, child_env, context)
        })
    }
}

impl Reviewer {
    pub fn new(spec: &AgentSpec, timeout: TimeLimit, context: &RunContext) -> Result<Self> {
        Ok(Self { agent: agent::load(spec, context)?, timeout, asker: Asker::default() })
    }

    /// One read-only turn: its answer, or why there is none.
    pub fn review(
        &self,
        prompt: &str,
        schema: &Value,
        child_env: &ChildEnv,
        context: &RunContext,
    ) -> Result<Result<String, String>> {
        let turn = Turn {
            prompt,
            conversation: None,
            child_env,
            verdict_schema: Some(schema),
            timeout: self.timeout,
            log: None,
            context,
        };
        let reply = self.agent.take_turn(&turn)?;
        let Some(failure) = reply.failure else { return Ok(Ok(reply.answer)) };
        ensure!(
            !failure.starts_with("timed out"),
            "the reviewer {failure}; raise --grader-timeout if it needs longer"
        );
        Ok(Err(format!("it {failure}")))
    }
}

/// `patch` leaves out the instruction files, which are only named.
pub fn blocks(
    submission: &Submission,
    patch: Option<String>,
    context: &RunContext,
) -> Result<Blocks> {
    let mut blocks = Blocks::of(submission)?;
    if let Some(command) = submission.command.as_ref().filter(|command| command.stderr.size > 0) {
        blocks.add("command-stderr", &text::excerpt(&command.stderr.text(), MAX_OUTPUT));
    }
    let Some(patch) = patch else {
        return Ok(blocks);
    };
    ensure!(
        patch.len() <= MAX_PATCH,
        "the changes are {}, and a reviewer is shown at most {}; ignore generated files in git, or split the task",
        ByteSize(patch.len() as u64),
        ByteSize(MAX_PATCH as u64)
    );
    if !patch.is_empty() {
        blocks.add("changes", &patch);
    }
    let withheld: Vec<_> = submission
        .changes(context)?
        .into_iter()
        .map(|(path, _)| path)
        .filter(agent::is_instruction_file)
        .collect();
    if !withheld.is_empty() {
        let names = text::list_some(withheld, 50);
        blocks.add(
            "changes-withheld",
            &format!(
                "These files changed too. They instruct agents, so they are not shown: {names}"
            ),
        );
    }
    Ok(blocks)
}
