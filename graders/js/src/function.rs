//! A grader that is a function in a file, or an expression.

use outcome_grader::{Submission, Verdict};
use rquickjs::Module;

use crate::engine::{self, Ctx, Function, Object, Result, Value};
use crate::{console, inputs, modules, verdict};

const SIGNATURE: &str = "export function grade({answer, data}) { ... }";
const EXPRESSION: &str = "expression";

pub struct Grader {
    function: Function,
    /// An expression has none: its inputs are global.
    argument: Option<Object>,
    /// What messages call it.
    name: &'static str,
    min_score: Value,
}

impl Grader {
    pub fn from_script(
        argument: &Object,
        submission: &Submission,
        script: &str,
        options: &Object,
    ) -> Result<Self> {
        let ctx = argument.ctx();
        engine::enter(ctx);
        let min_score = options.get("min_score")?;
        for path in submission.pinned_files() {
            modules::add_source(&path, submission.pinned_file(&path).unwrap_or_default());
        }
        let file = modules::display(script);
        let source = modules::source(script).ok_or_else(|| format!("{file} is not pinned"))?;
        let (module, loaded) = Module::declare(ctx.clone(), script, source)?.eval()?;
        engine::settle(ctx, loaded.into_value())?;
        console::take_printed();

        let exports = module.namespace()?;
        let export = if exports.contains_key("grade")? { "grade" } else { "default" };
        let Some(function) = exports.get::<_, Value>(export)?.into_function() else {
            return Err(format!("{file} exports no function `grade`; write: {SIGNATURE}").into());
        };
        if function.get::<_, u32>("length")? > 1 {
            return Err(format!("grade() gets one object; in {file}, write: {SIGNATURE}").into());
        }
        Ok(Self { function, argument: Some(argument.clone()), name: "grade()", min_score })
    }

    pub fn from_expression(ctx: &Ctx, source: &str, options: &Object) -> Result<Self> {
        engine::enter(ctx);
        modules::add_source(EXPRESSION, source);
        // In strict mode, `answer = "yes"` throws where it would otherwise be a value.
        let source = source.trim_end().trim_end_matches(';');
        let wrapped = format!("'use strict'; () => ({source}\n)");
        let function = engine::run_script(ctx, EXPRESSION, &wrapped)?.get()?;
        let min_score = options.get("min_score")?;
        Ok(Self { function, argument: None, name: "the expression", min_score })
    }

    pub fn grade(&self, submission: Submission) -> Result<Verdict> {
        let ctx = self.function.ctx();
        let verdict = inputs::lend(submission, || {
            let verdict = self.call(ctx);
            engine::finish_call(ctx);
            verdict
        });
        let printed = console::take_printed();
        let mut verdict = verdict?;
        if !verdict.passed && verdict.reasons.is_empty() {
            verdict.reasons.push(match printed.trim() {
                "" => format!("{} returned false", self.name),
                printed => printed.into(),
            });
        }
        Ok(verdict)
    }

    fn call(&self, ctx: &Ctx) -> Result<Verdict> {
        let returned = engine::settle(ctx, self.function.call((self.argument.clone(),))?)?;
        verdict::from_value(&returned, self.name, &self.min_score)
    }
}
