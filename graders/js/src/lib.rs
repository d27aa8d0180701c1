//! The JavaScript guest. The host chooses what it does with the option `$run`: call a grader's
//! function, evaluate an expression, or run an answer against tests.

mod code;
mod console;
mod engine;
mod function;
mod inputs;
mod modules;
mod traceback;
mod verdict;

use std::cell::OnceCell;

use outcome_grader::bindings::exports::outcome::grader::check::Guest;
use outcome_grader::{Submission, Verdict};

use crate::engine::{Object, Result};
use crate::function::Grader;

thread_local! {
    /// What the first call loaded, for the later calls of a reused instance.
    static MODE: OnceCell<Result<Mode, String>> = const { OnceCell::new() };
}

enum Mode {
    Grader(Grader),
    Code,
}

impl Mode {
    fn load(submission: &Submission) -> Result<Self> {
        let ctx = &engine::start()?;
        let options: Object = ctx.json_parse(submission.options())?.get()?;
        let run: Option<Object> = options.get("$run")?;
        let run = run.ok_or("the option `$run` is missing; use this guest as `js:` or `code:`")?;
        Ok(match &*run.get::<_, String>("mode")? {
            "function" => {
                let script: String = run.get("script")?;
                Self::Grader(Grader::from_script(ctx, submission, &script, &options)?)
            }
            "expression" => {
                let source: String = run.get("source")?;
                Self::Grader(Grader::from_expression(ctx, &source, &options)?)
            }
            "code" => Self::Code,
            other => return Err(format!("unknown mode `{other}` in `$run`").into()),
        })
    }
}

struct JavaScript;

// Not through the SDK's macro, which only lends the submission: an answer runs after it is dropped.
impl Guest for JavaScript {
    fn grade(submission: Submission) -> Result<Verdict, String> {
        MODE.with(|mode| {
            let is_fresh = mode.get().is_none();
            match mode.get_or_init(|| Mode::load(&submission).map_err(|error| error.0)) {
                Ok(Mode::Grader(grader)) => grader.grade(submission),
                Ok(Mode::Code) if is_fresh => code::grade(submission),
                Ok(Mode::Code) => Err("each answer needs a fresh instance; remove `reuse`".into()),
                Err(error) => Err(error.clone().into()),
            }
            .map_err(|error| error.0)
        })
    }
}

// A native build, as for clippy, can't link the component's export names.
#[cfg(target_arch = "wasm32")]
outcome_grader::bindings::export!(JavaScript with_types_in outcome_grader::bindings);
#[cfg(not(target_arch = "wasm32"))]
const _: fn(Submission) -> Result<Verdict, String> = JavaScript::grade;
