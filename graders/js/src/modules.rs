//! What an `import` can reach: the grader's pinned files, and the modules in `library/`.

use std::cell::RefCell;

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::{Ctx, Exception, Module, Result};

use crate::engine::{self, Object};

/// Starts the name of each module of ours. A traceback leaves out their frames.
pub const OURS: &str = "outcome:";

macro_rules! library {
    ($($name:literal),*) => {
        [$((concat!("outcome:", $name), include_str!(concat!("library/", $name)))),*]
    };
}

/// A context compiles each when it first imports it, so a grader that needs none pays for none.
const LIBRARY: [(&str, &str); 10] = library!(
    "assert.js",
    "builtins.js",
    "equal.js",
    "globals.js",
    "harness.js",
    "inspect.js",
    "node_assert.js",
    "node_assert_strict.js",
    "timers.js",
    "process.js"
);

thread_local! {
    /// The name and content of each file that the user wrote.
    static SOURCES: RefCell<Vec<(String, Vec<u8>)>> = const { RefCell::new(Vec::new()) };
}

pub fn add_source(name: &str, content: impl Into<Vec<u8>>) {
    SOURCES.with_borrow_mut(|sources| sources.push((name.into(), content.into())));
}

pub fn source(name: &str) -> Option<String> {
    SOURCES.with_borrow(|sources| {
        let (_, content) = sources.iter().find(|(known, _)| known == name)?;
        Some(String::from_utf8_lossy(content).trim_start_matches('\u{feff}').into())
    })
}

/// A path as the user knows it.
pub fn display(path: &str) -> &str {
    path.strip_prefix("/work/").unwrap_or(path)
}

/// Runs a module of the library, and returns its exports.
pub fn load_ours(ctx: &engine::Ctx, name: &str) -> Result<Object> {
    Imports.load(ctx, &format!("{OURS}{name}"), None)?.eval()?.0.namespace()
}

pub struct Imports;

impl Resolver for Imports {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        if base.starts_with(OURS) {
            return Ok(name.replace("./", OURS));
        }
        let remedy = match name.strip_prefix("node:").unwrap_or(name) {
            "assert" => return Ok(format!("{OURS}node_assert.js")),
            "assert/strict" => return Ok(format!("{OURS}node_assert_strict.js")),
            _ if !base.starts_with('/') => "the only module here is node:assert",
            _ if name.starts_with(['.', '/']) => {
                let path = resolve_path(base, name);
                if SOURCES.with_borrow(|sources| sources.iter().any(|(known, _)| *known == path)) {
                    return Ok(path);
                }
                "give the file's whole name, and list it under the grader's `pin`"
            }
            _ => "a grader can import only node:assert and its pinned files, such as './lib.js'",
        };
        let message = format!("{} cannot import '{name}': {remedy}", display(base));
        Err(Exception::throw_message(ctx, &message))
    }
}

impl Loader for Imports {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js>> {
        if let Some((_, source)) = LIBRARY.iter().find(|(known, _)| *known == name) {
            return Module::declare(ctx.clone(), name, *source);
        }
        let mut source = source(name).ok_or_else(|| rquickjs::Error::new_loading(name))?;
        if name.ends_with(".json") {
            let literal = ctx.json_stringify(source)?.expect("text has a JSON form").to_string()?;
            source = format!("export default JSON.parse({literal})");
        }
        Module::declare(ctx.clone(), name, source)
    }
}

fn resolve_path(base: &str, name: &str) -> String {
    let joined = if name.starts_with('/') { name.into() } else { format!("{base}/../{name}") };
    let mut parts = Vec::new();
    for part in joined.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}
