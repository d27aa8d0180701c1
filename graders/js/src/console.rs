//! `console`, and values as text.

use std::cell::{OnceCell, RefCell};
use std::io::Write;

use rquickjs::function::Rest;

use crate::engine::{self, Ctx, Function, Object, Value};
use crate::modules;

/// In bytes. What is printed beyond this still reaches its stream, but is no part of a reason.
const MAX_KEPT: usize = 64 << 10;

thread_local! {
    static PRINTED: RefCell<String> = const { RefCell::new(String::new()) };
    static INSPECT: OnceCell<Object> = const { OnceCell::new() };
}

pub fn install(ctx: &Ctx) -> rquickjs::Result<()> {
    let console = Object::new(ctx.clone())?;
    for (names, is_error) in [(&["log", "info", "debug"][..], false), (&["error", "warn"], true)] {
        let log = Function::new(ctx.clone(), move |values: Rest<Value>| {
            format(values.0).map(|line| print(&(line + "\n"), is_error))
        })?;
        names.iter().try_for_each(|name| console.set(*name, log.clone()))?;
    }
    ctx.globals().set("console", console)
}

pub fn print(text: &str, is_error: bool) {
    PRINTED.with_borrow_mut(|printed| {
        printed.push_str(&text[..text.floor_char_boundary(MAX_KEPT - printed.len())]);
    });
    // The host ends a guest that prints too much, so a failure needs no handling.
    let _ = match is_error {
        true => std::io::stderr().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()).and(std::io::stdout().flush()),
    };
}

/// What was printed since this was last called.
pub fn take_printed() -> String {
    PRINTED.take()
}

/// A value as it would be written in source, for a message.
pub fn show(value: &Value) -> String {
    call_inspect("inspect", vec![value.clone()]).unwrap_or_else(|_| {
        value.ctx().catch();
        "a value that cannot be shown".into()
    })
}

fn format(values: Vec<Value>) -> rquickjs::Result<String> {
    // Plain text, the usual case, does without the time that inspect.js takes to compile.
    match values.iter().map(engine::text).collect::<Option<Vec<_>>>() {
        Some(texts) if texts.len() < 2 || !texts[0].contains('%') => Ok(texts.join(" ")),
        _ => call_inspect("format", values),
    }
}

fn call_inspect(name: &str, values: Vec<Value>) -> rquickjs::Result<String> {
    let module = match INSPECT.with(|module| module.get().cloned()) {
        Some(module) => module,
        None => {
            let loaded = modules::load_ours(&engine::context(), "inspect.js")?;
            INSPECT.with(|module| module.get_or_init(|| loaded).clone())
        }
    };
    let shown: rquickjs::String = module.get::<_, Function>(name)?.call((Rest(values),))?;
    shown.to_string_lossy()
}
