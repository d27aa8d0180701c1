//! A model holds the answer to a rubric. It is told nothing of the agent, and has no tools.

pub(super) mod blocks;
mod files;
pub(super) mod reply;

use anyhow::Result;
use genai::chat::ChatRequest;

use self::blocks::Blocks;
use super::{Grader, Submission};
use crate::clock::TimeLimit;
use crate::model::{Meter, Model};
use crate::overseer::Overseer;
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
}

pub fn load(
    model: &ModelSpec,
    read_files: bool,
    timeout: Option<TimeLimit>,
) -> Result<Box<dyn Grader>> {
    Ok(Box::new(Judge {
        model: Model::new(model)?,
        read_files,
        timeout: timeout.unwrap_or(TimeLimit::NONE),
    }))
}

impl Grader for Judge {
    fn grade(&self, submission: &Submission, overseer: &dyn Overseer) -> Result<Verdict> {
        let mut blocks = Blocks::of(submission)?;
        if self.read_files {
            let left_out = files::add(&mut blocks, submission)?;
            if !left_out.is_empty() {
                let message = format!("the judge did not see {}", text::list_some(&left_out, 10));
                overseer.note(Finding::warning("judge_files_left_out", message));
            }
        }
        let (guide, material) = blocks.render();
        let system = format!("{ROLE}\n\n{guide}\n\n{}", reply::FORMAT);
        let request = ChatRequest::from_user(material).with_system(system);
        let spec = &self.model.spec;
        let mut meter =
            Meter::start(overseer, format!("judge {}", spec.alias), Some(spec), self.timeout);
        let schema = reply::schema();
        reply::ask("the judge", overseer, |reminder| {
            let mut request = request.clone();
            request.system.get_or_insert_default().push_str(reminder);
            let completion = self.model.complete(&request, Some(&schema), &mut meter)?;
            let text = completion.text();
            Ok(completion.flaw.map_or(Ok(text), |flaw| Err(format!("the reply {flaw}"))))
        })
    }
}
