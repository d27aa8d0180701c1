//! What a grader can read. Each input is fetched from the host when it is first read.

use std::cell::RefCell;
use std::path::Path;

use outcome_grader::{ChangeKind, Channel, Submission};
use rquickjs::function::{Constructor, Opt};
use rquickjs::object::Accessor;
use rquickjs::{Exception, IntoJs};

use crate::engine::{self, Ctx, Function, Object, Result, Value};

type Fetch = fn(&Ctx, &Submission) -> Result<Value>;

const INPUTS: [(&str, Fetch); 12] = [
    ("answer", |ctx, submission| Ok(submission.answer()?.into_js(ctx)?)),
    ("task", |ctx, submission| Ok(submission.task().into_js(ctx)?)),
    ("rubric", |ctx, submission| Ok(submission.rubric().into_js(ctx)?)),
    ("data", |ctx, submission| Ok(ctx.json_parse(submission.data())?)),
    ("options", options),
    ("exit_code", exit_code),
    ("stdout", |ctx, submission| output(ctx, submission, Channel::Stdout)),
    ("stderr", |ctx, submission| output(ctx, submission, Channel::Stderr)),
    ("changes", changes),
    ("previous_details", |ctx, submission| {
        Ok(ctx.json_parse(submission.previous_details().unwrap_or_else(|| "null".into()))?)
    }),
    ("read_file", |ctx, _| Ok(Function::new(ctx.clone(), read_file)?.into_value())),
    ("ask_model", |ctx, _| Ok(Function::new(ctx.clone(), ask_model)?.into_value())),
];

/// The state of one call of `grade`.
struct Call {
    submission: Submission,
    fetched: [Option<Value>; INPUTS.len()],
    /// Why the host withheld an input.
    refusal: Option<String>,
}

thread_local! {
    static CALL: RefCell<Option<Call>> = const { RefCell::new(None) };
}

/// Lends the submission to the inputs while `grade` runs. If one of them could not be fetched,
/// that is the result even if the grader caught the exception: it has not seen what it grades.
pub fn lend<T>(submission: Submission, grade: impl FnOnce() -> Result<T>) -> Result<T> {
    CALL.set(Some(Call { submission, fetched: Default::default(), refusal: None }));
    let result = grade();
    CALL.take().and_then(|call| call.refusal).map_or(result, |refusal| Err(refusal.into()))
}

/// Gives `target` a getter for each input.
pub fn define(target: &Object) -> rquickjs::Result<()> {
    for (index, (name, _)) in INPUTS.iter().enumerate() {
        target.prop(*name, Accessor::from(move |ctx: Ctx| get(&ctx, index)).enumerable())?;
    }
    Ok(())
}

/// The argument of `grade`. Reading a name that is no input throws, so that a typo can't pass.
pub fn argument(ctx: &Ctx) -> rquickjs::Result<Object> {
    let handler = Object::new(ctx.clone())?;
    handler.set("get", Function::new(ctx.clone(), unknown_input)?)?;
    let proxy: Constructor = ctx.globals().get("Proxy")?;
    let fallback: Object = proxy.construct((Object::new(ctx.clone())?, handler))?;
    let argument = Object::new_proto(ctx.clone(), Some(&fallback))?;
    define(&argument)?;
    Ok(argument)
}

fn unknown_input(ctx: Ctx, plain: Object, key: Value) -> rquickjs::Result<Value> {
    match engine::text(&key) {
        // The language itself looks for these two.
        Some(name) if name != "then" && name != "toJSON" && !plain.contains_key(&name)? => {
            let names = INPUTS.map(|(name, _)| name).join(", ");
            let message = format!(
                "there is no input `{name}`. Write grade({{answer, data}}), with any of: {names}"
            );
            Err(Exception::throw_message(&ctx, &message))
        }
        _ => plain.get(key),
    }
}

fn get(ctx: &Ctx, index: usize) -> rquickjs::Result<Value> {
    with_call(ctx, |call| {
        if let Some(value) = &call.fetched[index] {
            return Ok(value.clone());
        }
        let (name, fetch) = INPUTS[index];
        let value = fetch(ctx, &call.submission).map_err(|error| {
            call.refusal.get_or_insert(format!("cannot read `{name}`: {}", error.0)).clone()
        })?;
        Ok(call.fetched[index].insert(value).clone())
    })
}

/// Throws the error of `action` in JavaScript.
fn with_call<T>(
    ctx: &Ctx,
    action: impl FnOnce(&mut Call) -> Result<T, String>,
) -> rquickjs::Result<T> {
    CALL.with_borrow_mut(|call| action(call.as_mut().ok_or("no submission is being graded")?))
        .map_err(|message| Exception::throw_message(ctx, &message))
}

fn options(ctx: &Ctx, submission: &Submission) -> Result<Value> {
    let options: Object = ctx.json_parse(submission.options())?.get()?;
    options.remove("$run")?;
    Ok(options.into_value())
}

fn exit_code(ctx: &Ctx, submission: &Submission) -> Result<Value> {
    Ok(match submission.exit_code() {
        Some(code) => Value::new_int(ctx.clone(), code),
        None => Value::new_null(ctx.clone()),
    })
}

fn output(ctx: &Ctx, submission: &Submission, channel: Channel) -> Result<Value> {
    let size = u32::try_from(submission.output_size(channel)).map_err(|_| "it is too long")?;
    let bytes = submission.read_output(channel, 0, size)?;
    Ok(String::from_utf8_lossy(&bytes).as_ref().into_js(ctx)?)
}

fn changes(ctx: &Ctx, submission: &Submission) -> Result<Value> {
    let mut changes = Vec::new();
    for change in submission.changes()? {
        let kind = match change.kind {
            ChangeKind::Added => "added",
            ChangeKind::Modified => "modified",
            ChangeKind::Deleted => "deleted",
        };
        let object = Object::new(ctx.clone())?;
        object.set("path", change.path)?;
        object.set("kind", kind)?;
        changes.push(object);
    }
    Ok(changes.into_js(ctx)?)
}

fn read_file(ctx: Ctx, path: String) -> rquickjs::Result<String> {
    with_call(&ctx, |call| {
        std::fs::read_to_string(Path::new(&call.submission.directory()).join(&path))
            .map_err(|error| format!("cannot read {path}: {error}"))
    })
}

fn ask_model(ctx: Ctx, prompt: String, model: Opt<Option<String>>) -> rquickjs::Result<String> {
    with_call(&ctx, |Call { submission, .. }| {
        // With no grant, the empty alias makes the host name the remedy.
        let alias = model.0.flatten().or_else(|| submission.granted_models().into_iter().next());
        submission.ask_model(&alias.unwrap_or_default(), &prompt)
    })
}
