//! The least that an embedding of wasmtime can do to call a grader: default settings, precompiled
//! code, one preopen, no limits. This program runs itself as that embedding.

use std::process::Command;

use wasmtime::component::{Component, ComponentType, Lift, Linker, Resource, ResourceType};
use wasmtime::{Engine, Store};
use wasmtime_wasi::{FsPerms, ResourceTable, WasiCtx, WasiCtxView, WasiView};

use crate::bench::Bench;

struct Host(WasiCtx, ResourceTable);

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

struct Submission;

#[derive(ComponentType, Lift)]
#[component(record)]
#[expect(dead_code, reason = "the contract has these fields")]
struct Verdict {
    passed: bool,
    score: Option<f64>,
    reasons: Vec<String>,
    criterion: Option<String>,
    details: Option<String>,
}

/// Precompiles `guest`, and returns a maker of commands that call it on the file `answer`.
pub fn prepare(
    bench: &Bench,
    guest: &str,
    options: &str,
    calls: usize,
) -> anyhow::Result<impl Fn() -> Command> {
    let (this, code) = (std::env::current_exe()?, format!("{guest}.cwasm"));
    bench.time(bench.program(&this, &["--bare-compile", guest, &code]), 0)?;
    Ok(move || bench.program(&this, &["--bare-call", &code, options, &calls.to_string()]))
}

/// None unless the arguments ask for the embedding.
pub fn serve_request() -> Option<anyhow::Result<()>> {
    let ended = match &std::env::args().collect::<Vec<_>>()[..] {
        [_, request, guest, code] if request == "--bare-compile" => compile(guest, code),
        [_, request, code, options, calls] if request == "--bare-call" => {
            call(code, options.clone(), calls.parse().ok()?)
        }
        _ => return None,
    };
    Some(ended.map_err(|error| anyhow::anyhow!("{error:#}")))
}

fn compile(guest: &str, code: &str) -> wasmtime::Result<()> {
    Ok(std::fs::write(code, Engine::default().precompile_component(&std::fs::read(guest)?)?)?)
}

fn call(code: &str, options: String, calls: usize) -> wasmtime::Result<()> {
    let engine = Engine::default();
    // SAFETY: `compile` wrote the file, in a private folder.
    let component = unsafe { Component::deserialize_file(&engine, code)? };
    let linked = linker(&engine, options)?.instantiate_pre(&component)?;
    let check = component.get_export_index(None, "outcome:grader/check@1.0.0");
    let grade = component.get_export_index(check.as_ref(), "grade");
    let grade = grade.ok_or_else(|| wasmtime::format_err!("{code} is no grader"))?;
    for _ in 0..calls {
        let wasi = WasiCtx::builder().preopened_dir(".", "/work", FsPerms::ReadOnly)?.build();
        let mut store = Store::new(&engine, Host(wasi, ResourceTable::new()));
        let grade = linked.instantiate(&mut store)?.get_typed_func(&mut store, grade)?;
        let (verdict,): (Result<Verdict, String>,) =
            grade.call(&mut store, (Resource::<Submission>::new_own(0),))?;
        wasmtime::ensure!(verdict.is_ok_and(|verdict| verdict.passed), "the answer did not pass");
    }
    Ok(())
}

/// WASI, and the methods that the `text` check calls.
fn linker(engine: &Engine, options: String) -> wasmtime::Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    let mut types = linker.instance("outcome:grader/types@1.0.0")?;
    types.resource("submission", ResourceType::host::<Submission>(), |_, _| Ok(()))?;
    for (method, text) in
        [("options", options), ("data", "{}".into()), ("directory", "/work".into())]
    {
        let name = format!("[method]submission.{method}");
        types.func_wrap(&name, move |_, _: (Resource<Submission>,)| Ok((text.clone(),)))?;
    }
    let answer = std::fs::read_to_string("answer")?;
    types.func_wrap("[method]submission.answer", move |_, _: (Resource<Submission>,)| {
        Ok((Ok::<_, String>(answer.clone()),))
    })?;
    Ok(linker)
}
