//! A model holds the answer to a rubric. It is told nothing of the agent, and has no tools.

pub(super) mod asker;
pub(super) mod blocks;
mod files;
pub(super) mod reply;

use anyhow::Result;

use self::asker::Asker;
use self::blocks::Blocks;
use super::{Grade, Submission};
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::model::{Conversation, Meter, Model};
use crate::record::FindingCode;
use crate::record::{Finding, Verdict};
use crate::spec::ModelSpec;
use crate::text;

const ROLE: &str =
    "You are a judge. Decide whether the answer to the task meets every criterion of the rubric.";

struct Judge {
    model: Model,
    read_files: bool,
    /// For one verdict, with every retry. Each call also has the model's own timeout.
    timeout: TimeLimit,
    asker: Asker,
}

pub fn load(
    model: &ModelSpec,
    read_files: bool,
    timeout: Option<TimeLimit>,
) -> Result<Box<dyn Grade>> {
    Ok(Box::new(Judge {
        model: Model::new(model)?,
        read_files,
        timeout: timeout.unwrap_or(TimeLimit::NONE),
        asker: Asker::default(),
    }))
}

impl Grade for Judge {
    fn asker(&self) -> Option<&Asker> {
        Some(&self.asker)
    }

    fn grade(&self, submission: &Submission, context: &RunContext) -> Result<Verdict> {
        let mut blocks = Blocks::of(submission)?;
        if self.read_files {
            let left_out = files::add(&mut blocks, submission, context)?;
            if !left_out.is_empty() {
                let message = format!("the judge did not see {}", text::list_some(&left_out, 10));
                context.observer.note(Finding::warning(FindingCode::JudgeFilesLeftOut, message));
            }
        }
        let (guide, material) = blocks.render();
        let system = format!("{ROLE}\n\n{guide}\n\n{}", reply::FORMAT);

        let spec = &self.model.spec;
        let mut meter =
            Meter::start(context, format!("judge {}", spec.alias), Some(spec), self.timeout);
        let schema = reply::schema();
        self.asker.ask_for("the judge", &material, context, reply::parse, |reminder| {
            let request = Conversation::new(Some(format!("{system}{reminder}")), None, &material)?;
            let completion = self.model.complete(&request, Some(&schema), &mut meter)?;
            let text = completion.text();
            Ok(completion.flaw.map_or(Ok(text), |flaw| Err(format!("the reply {flaw}"))))
        })
    }
}
