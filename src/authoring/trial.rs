//! Grades one test case, and keeps what an author needs to debug it.

use anyhow::Result;

use super::cases::Input;
use crate::context::RunContext;
use crate::grading::{Graded, Grading};
use crate::job_end::JobEnd;
use crate::record::EventKind;
use crate::spec::{Checks, Layers};

pub struct Trial {
    pub graded: Graded,
    pub used_model: bool,
}

/// `layers` select one grader. It is loaded anew, since each case has its own options and files.
pub fn run(
    layers: &mut Layers,
    input: &Input,
    say: fn(&str),
    context: &RunContext,
) -> Result<Trial> {
    let empty = tempfile::Builder::new().prefix("outcome-loop-case-").tempdir()?;
    let mut submission = input.submission.clone();
    layers.directory = submission.root.get_or_insert(empty.path().canonicalize()?).clone();
    let checks = Checks::for_grading(layers, input.options.as_ref(), None, false)
        .map_err(JobEnd::blame_input)?;
    let grading = Grading::load(layers, &checks, context, move |event| {
        if let EventKind::Progress { text, output: false } = event {
            say(&text);
        }
    })?;
    let shared = grading.submission(&layers.directory);
    submission.rubric = input.rubric.as_deref().map_or(shared.rubric, Into::into);
    submission.started_ms = shared.started_ms;

    let check = &grading.checks[0];
    check.require_ready(&grading.context)?;
    Ok(Trial {
        graded: grading.run(check, &submission, &grading.context)?,
        used_model: check.spec.uses_model(),
    })
}
