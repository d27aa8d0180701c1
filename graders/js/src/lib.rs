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

use crate::code::Harness;
use crate::engine::{Ctx, Object, Result};
use crate::function::Grader;

/// In bytes. A call that needs no more than this never asks the host for memory.
const SPARE_MEMORY: usize = 1 << 20;

thread_local! {
    static PREPARED: Prepared =
        Prepared::new().unwrap_or_else(|error| panic!("QuickJS did not start: {}", error.0));
    /// What the first call loaded, for the later calls of a reused instance.
    static MODE: OnceCell<Result<Mode, String>> = const { OnceCell::new() };
}

/// A context for each mode, with all that does not depend on the grader.
struct Prepared {
    harness: Harness,
    /// The inputs are its globals.
    for_expressions: Ctx,
    /// What a function is called with.
    argument: Object,
}

impl Prepared {
    fn new() -> Result<Self> {
        let harness = Harness::start(&engine::new_context()?)?;
        let for_expressions = engine::new_context()?;
        inputs::define(&for_expressions.globals())?;
        let argument = inputs::argument(&engine::new_context()?)?;
        drop(std::hint::black_box(Vec::<u8>::with_capacity(SPARE_MEMORY)));
        Ok(Self { harness, for_expressions, argument })
    }
}

/// snapshot.js calls this when the guest is built, and saves the memory that it leaves.
#[unsafe(no_mangle)]
extern "C" fn prepare() {
    PREPARED.with(|_| {});
}

enum Mode {
    Grader(Grader),
    Code,
}

impl Mode {
    fn load(prepared: &Prepared, submission: &Submission) -> Result<Self> {
        let options: Object = engine::context().json_parse(submission.options())?.get()?;
        let run: Option<Object> = options.get("$run")?;
        let run = run.ok_or("the option `$run` is missing; use this guest as `js:` or `code:`")?;
        Ok(match &*run.get::<_, String>("mode")? {
            "function" => {
                let (argument, script) = (&prepared.argument, run.get::<_, String>("script")?);
                Self::Grader(Grader::from_script(argument, submission, &script, &options)?)
            }
            "expression" => {
                let source: String = run.get("source")?;
                Self::Grader(Grader::from_expression(&prepared.for_expressions, &source, &options)?)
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
            let load = |prepared: &_| Mode::load(prepared, &submission).map_err(|error| error.0);
            match mode.get_or_init(|| PREPARED.with(load)) {
                Ok(Mode::Grader(grader)) => grader.grade(submission),
                Ok(Mode::Code) if is_fresh => PREPARED.with(|all| all.harness.grade(submission)),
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
