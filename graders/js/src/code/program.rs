//! The answer or the tests, as a script or a module. Each has a scope of its own, so both may
//! declare the same name.

use rquickjs::Module;

use crate::engine::{self, Ctx, Function, Object, Result, Value};
use crate::{modules, traceback};

/// The export that carries a module's epilogue. library/harness.js skips it, as it is no name.
const EPILOGUE: &str = "the epilogue";

pub enum Program {
    Script(Function),
    Module(Module<'static>),
}

impl Program {
    /// `epilogue` is an expression that is evaluated in the program's scope, after its last line.
    pub fn compile(ctx: &Ctx, name: &str, source: &str, epilogue: &str) -> Result<Self> {
        modules::add_source(name, source);
        let source = source.trim_start_matches('\u{feff}');
        let source = &source.strip_prefix("#!").map_or(source.into(), |rest| format!("//{rest}"));

        // The source is checked alone first, so that it can't close its wrapper, return from it,
        // or swallow the epilogue.
        let script_error = match engine::check_script(ctx, name, source) {
            Ok(()) => {
                let wrapped = format!("(async function () {{{source}\n;return {epilogue}}})");
                return Ok(Self::Script(engine::run_script(ctx, name, &wrapped)?.get()?));
            }
            Err(rquickjs::Error::Exception) => ctx.catch(),
            Err(other) => return Err(other.into()),
        };
        match Module::declare(ctx.clone(), name, source.as_str()) {
            Ok(_) => {
                let whole = format!(
                    "{source}\n;const $epilogue = {epilogue}; export {{$epilogue as '{EPILOGUE}'}}"
                );
                Ok(Self::Module(Module::declare(ctx.clone(), name, whole)?))
            }
            Err(rquickjs::Error::Exception) => {
                // The parser that read further had the right idea of what this is. A failed import
                // has no position.
                let module_error = ctx.catch();
                let is_script = traceback::position(&module_error)
                    .is_some_and(|position| Some(position) < traceback::position(&script_error));
                Err(traceback::of(if is_script { &script_error } else { &module_error }).into())
            }
            Err(other) => Err(other.into()),
        }
    }

    /// Runs it, and then its timers. Returns the epilogue's value, and a module's exports.
    pub fn run(self, ctx: &Ctx, harness: &Object) -> Result<(Value, Option<Object>)> {
        let (ended, module) = match self {
            Self::Script(function) => {
                let this = rquickjs::function::This(ctx.globals());
                (function.call::<_, Value>((this,))?, None)
            }
            Self::Module(module) => {
                let (module, ended) = module.eval()?;
                (ended.into_value(), Some(module))
            }
        };
        let run_next_timer: Function = harness.get("runNextTimer")?;
        loop {
            engine::run_jobs(ctx)?;
            // An exception ends the run at once, though an interval is still set.
            ended.as_promise().and_then(|promise| promise.result::<Value>()).transpose()?;
            engine::settle(ctx, Value::new_undefined(ctx.clone()))?;
            if !run_next_timer.call::<_, bool>(())? {
                break;
            }
        }
        let value = engine::settle(ctx, ended)?;
        match module {
            Some(module) => Ok((module.get(EPILOGUE)?, Some(module.namespace()?))),
            None => Ok((value, None)),
        }
    }
}
