//! Grades one test case, and keeps what an author needs to debug it.

use anyhow::{Context, Result};

use super::cases::Input;
use crate::grader::Grader;
use crate::grader::wasm::{Call, WasiGrader};
use crate::halt::Halt;
use crate::job::grading::Grading;
use crate::process::{interrupt, secrets};
use crate::record::{EventKind, Verdict};
use crate::spec::{Checks, Layers};

pub struct Trial {
    pub verdict: Verdict,
    /// What a WASI guest wrote to stdout and stderr.
    pub output: String,
    pub backtrace: Option<String>,
    pub used_model: bool,
}

/// `layers` select one grader. It is loaded anew, since each case has its own options and files.
pub fn run(layers: &mut Layers, input: &Input, say: fn(&str)) -> Result<Trial> {
    let empty = tempfile::Builder::new().prefix("outcome-loop-case-").tempdir()?;
    let mut submission = input.submission.clone();
    layers.directory = submission.root.get_or_insert(empty.path().canonicalize()?).clone();
    let checks = Checks::for_grading(layers, input.options.as_ref(), None, false)
        .map_err(Halt::blame_input)?;
    let grading = Grading::new(layers, &checks, move |event| {
        if let EventKind::Progress { text, output: false } = event {
            say(&text);
        }
    })?;
    let shared = grading.submission(&layers.directory);
    submission.rubric = input.rubric.as_deref().map_or(shared.rubric, Into::into);
    submission.started_ms = shared.started_ms;

    let spec = &checks.graders[0];
    let Some(wasi) = spec.wasi() else {
        let verdict = grading.grade(&grading.load(&checks)?, &submission)?.remove(0);
        let used_model = spec.uses_model();
        return Ok(Trial { verdict, output: String::new(), backtrace: None, used_model });
    };
    let load = || WasiGrader::load(spec, wasi).and_then(|g| g.prepare(&grading).map(|()| g));
    let grader = load().with_context(|| format!("grader `{}`", spec.name))?;
    let Call { verdict, output, backtrace } =
        grading.staged(spec, &submission, |staged| grader.call(staged))?;
    interrupt::check()?;
    let mut verdict = verdict.unwrap_or_else(|error| Verdict::error(&error)).signed(&spec.name, 1);
    verdict.reasons.iter_mut().for_each(|reason| *reason = secrets::masked(reason));
    Ok(Trial { verdict, output: secrets::masked(&output), backtrace, used_model: false })
}
