//! The QuickJS runtime and its contexts. They are never freed, so their values are `'static`.

use std::cell::RefCell;
use std::ffi::CString;
use std::mem::ManuallyDrop;

use rquickjs::{Context, Runtime, qjs};

use crate::{console, modules, traceback};

pub type Ctx = rquickjs::Ctx<'static>;
pub type Function = rquickjs::Function<'static>;
pub type Object = rquickjs::Object<'static>;
pub type Value = rquickjs::Value<'static>;
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// In bytes of the stack in linear memory: about 10,000 calls, as in Node.js. They take three times
/// as much of the host's stack. If that runs out first, the guest traps, and throws no `RangeError`.
const MAX_STACK: usize = 2560 << 10;
/// In bytes. A collection writes to every object, so a short call should end before the first.
const FIRST_COLLECTION: usize = 4 << 20;

thread_local! {
    static RUNTIME: Runtime = new_runtime();
    static CONTEXT: RefCell<Option<Ctx>> = const { RefCell::new(None) };
    /// The rejected promises that have no handler yet.
    static UNHANDLED: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

/// What went wrong, in the words that the user reads.
pub struct Error(pub String);

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self(message.into())
    }
}

impl From<rquickjs::Error> for Error {
    fn from(error: rquickjs::Error) -> Self {
        Self(match error {
            rquickjs::Error::Exception => traceback::of(&context().catch()),
            other => other.to_string(),
        })
    }
}

fn new_runtime() -> Runtime {
    let runtime = Runtime::new().expect("there is memory for it");
    runtime.set_gc_threshold(FIRST_COLLECTION);
    runtime.set_max_stack_size(MAX_STACK);
    runtime.set_loader(modules::Imports, modules::Imports);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(|_, promise, _, is_handled| {
        let promise = keep(&promise);
        UNHANDLED.with_borrow_mut(|unhandled| match is_handled {
            true => unhandled.retain(|other| *other != promise),
            false => unhandled.push(promise),
        });
    })));
    runtime
}

/// Makes a context with globals of its own, and enters it.
pub fn new_context() -> Result<Ctx> {
    // Dropping it would free what rquickjs keeps for the context, whoever else still holds that.
    let owner = ManuallyDrop::new(RUNTIME.with(Context::full)?);
    // SAFETY: the context and its runtime are never freed, and a guest has one thread.
    let ctx = unsafe { Ctx::from_raw(owner.as_raw()) };
    enter(&ctx);
    console::install(&ctx)?;
    modules::load_ours(&ctx, "globals.js")?;
    Ok(ctx)
}

/// Chooses what `context` returns.
pub fn enter(ctx: &Ctx) {
    CONTEXT.set(Some(ctx.clone()));
}

pub fn context() -> Ctx {
    CONTEXT.with_borrow(|ctx| ctx.clone().expect("a context was entered"))
}

/// Calls `hook` with each promise as it is made.
pub fn on_new_promise(hook: impl Fn(Value) + 'static) {
    RUNTIME.with(|runtime| {
        runtime.set_promise_hook(Some(Box::new(move |_, event, promise, _| {
            if event == rquickjs::promise::PromiseHookType::Init {
                hook(keep(&promise));
            }
        })));
    });
}

/// Lets a value outlive the callback that was given it.
fn keep(value: &rquickjs::Value) -> Value {
    let ctx = context();
    // SAFETY: there is only this runtime, and the new reference is counted.
    unsafe { Value::from_raw(ctx.clone(), qjs::JS_DupValue(ctx.as_raw().as_ptr(), value.as_raw())) }
}

/// Runs a script, which is not strict unless it says so.
pub fn run_script(ctx: &Ctx, name: &str, source: &str) -> rquickjs::Result<Value> {
    evaluate(ctx, name, source, qjs::JS_EVAL_TYPE_GLOBAL)
}

/// Checks the syntax of a script, which may use `await` at its top level. Nothing of it runs.
pub fn check_script(ctx: &Ctx, name: &str, source: &str) -> rquickjs::Result<()> {
    evaluate(ctx, name, source, qjs::JS_EVAL_FLAG_COMPILE_ONLY | qjs::JS_EVAL_FLAG_ASYNC).map(drop)
}

/// rquickjs has no way to compile a script without running it.
fn evaluate(ctx: &Ctx, name: &str, source: &str, flags: u32) -> rquickjs::Result<Value> {
    let (name, terminated) = (CString::new(name)?, [source, "\0"].concat());
    // SAFETY: both strings end with NUL and outlive the call, whose result we own.
    let value = unsafe {
        let (raw, length) = (ctx.as_raw().as_ptr(), source.len() as _);
        let value =
            qjs::JS_Eval(raw, terminated.as_ptr().cast(), length, name.as_ptr(), flags as _);
        Value::from_raw(ctx.clone(), value)
    };
    // SAFETY: this only reads the tag.
    if unsafe { qjs::JS_IsException(value.as_raw()) } {
        return Err(rquickjs::Error::Exception);
    }
    Ok(value)
}

/// Runs all that waits for a promise.
pub fn run_jobs(ctx: &Ctx) -> Result<()> {
    let mut first_error = None;
    while let Err(error) = ctx.drain_jobs() {
        first_error.get_or_insert(error.into_value(ctx)?);
    }
    first_error.map_or(Ok(()), |error| Err(traceback::of(&error).into()))
}

/// The value, or what it resolves to. As in Node.js, a rejection that nothing handles is an error.
pub fn settle(ctx: &Ctx, value: Value) -> Result<Value> {
    run_jobs(ctx)?;
    let unhandled = UNHANDLED.take();
    let settled = match value.as_promise() {
        Some(promise) => promise.result().transpose()?,
        None => Some(value),
    };
    if let Some(promise) = unhandled.first().and_then(Value::as_promise) {
        promise.result::<Value>().transpose()?;
    }
    settled.ok_or_else(|| "it waits for a promise that never settles".into())
}

/// Keeps what an earlier call left undone from counting against the next one.
pub fn finish_call(ctx: &Ctx) {
    let _ = run_jobs(ctx);
    UNHANDLED.take();
}

/// The text of a string. Half of a surrogate pair becomes U+FFFD.
pub fn text(value: &Value) -> Option<String> {
    value.as_string()?.to_string_lossy().ok()
}
