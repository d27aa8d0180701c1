//! `review` and `codex`: a separate, read-only run of a coding agent reviews the changes.

mod findings;
mod patch;

use anyhow::{Context, Result};

use super::judge::asker::Asker;
use super::judge::blocks::Blocks;
use super::judge::reply;
use super::reviewer::{self, Reviewer};
use super::{Grade, Submission};
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::process::{Captured, secrets};
use crate::record::Verdict;
use crate::spec::AgentSpec;
use crate::text;

const ROLE: &str = "You are reviewing a project after another agent worked on it. Examine the changes, if there \
    are any, and the output of the command, and read the project's files where you need to.";
const CODEX_FOCUS: &str = "Look for what the rubric asks about, for bugs that the changes bring in, and for \
    changes that hide a failure instead of fixing it.";
const REVIEW_FOCUS: &str = "Look for what the rubric asks about, and only in what has changed.";
const CONDUCT: &str = "Report only problems that must be fixed, not matters of taste. Change nothing. \
    On disk, files that instruct agents, and the files that those name, are as they were before the changes.";

const SHORTCUTS: &str = include_str!("shortcuts.md");

/// `review`, which holds the changes to the rubric on shortcuts and to the user's.
struct Review(Reviewer);

struct Codex(Reviewer);

pub fn load(spec: &AgentSpec, timeout: TimeLimit, context: &RunContext) -> Result<Box<dyn Grade>> {
    Ok(Box::new(Review(Reviewer::new(spec, timeout, context)?)))
}

pub fn load_codex(
    spec: &AgentSpec,
    timeout: TimeLimit,
    context: &RunContext,
) -> Result<Box<dyn Grade>> {
    Ok(Box::new(Codex(Reviewer::new(spec, timeout, context)?)))
}

impl Grade for Review {
    fn asker(&self) -> Option<&Asker> {
        Some(&self.0.asker)
    }

    fn grade(&self, submission: &Submission, context: &RunContext) -> Result<Verdict> {
        let patch = patch::of(submission, context)?.context(
            "there are no changes to review without a start; run it in a job, or in a git repository with a commit",
        )?;
        let has_answer = submission.command.is_none() && submission.answer.size > 0;
        if !has_answer
            && submission.rubric.trim().is_empty()
            && submission.changes(context)?.is_empty()
        {
            return Ok(Verdict::decided(
                true,
                vec!["nothing has changed, so nothing was reviewed".into()],
            ));
        }
        let mut shown = submission.clone();
        shown.rubric = format!("{SHORTCUTS}\n{}", submission.rubric).trim_end().into();
        // A test run's output is only background here, so it may be long or not be text.
        if submission.command.is_some() {
            let output = secrets::masked(&submission.answer.text());
            shown.answer =
                Captured::of(text::excerpt(&output, reviewer::MAX_OUTPUT).as_bytes()).into();
        }
        let blocks = reviewer::blocks(&shown, Some(patch), context)?;
        ask(&self.0, "the reviewer", REVIEW_FOCUS, &blocks, submission, context)
    }
}

impl Grade for Codex {
    fn asker(&self) -> Option<&Asker> {
        Some(&self.0.asker)
    }

    fn grade(&self, submission: &Submission, context: &RunContext) -> Result<Verdict> {
        let blocks = reviewer::blocks(submission, patch::of(submission, context)?, context)?;
        ask(&self.0, "codex", CODEX_FOCUS, &blocks, submission, context)
    }
}

fn ask(
    reviewer: &Reviewer,
    who: &str,
    focus: &str,
    blocks: &Blocks,
    submission: &Submission,
    context: &RunContext,
) -> Result<Verdict> {
    let (guide, material) = blocks.render();
    let (child_env, schema) = (submission.child_env()?, findings::schema());
    let root = format!("{}/", child_env.layout.visible_root().display());
    let parse = |answer: &str| findings::verdict(reply::object(answer)?, &root);
    reviewer.asker.ask_for(who, &material, context, parse, |reminder| {
        let prompt = format!(
            "{ROLE} {focus} {CONDUCT}\n\n{guide}\n\n{material}\n{}{reminder}",
            findings::FORMAT
        );
        reviewer.review(&prompt, &schema, child_env, context)
    })
}
