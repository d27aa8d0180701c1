//! Compiles a guest. No sandbox limit covers the compiler, so the command-line tool runs it in a
//! child that it can kill. A program that embeds the library has only a thread to abandon.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Resource, Rlimit, setrlimit};

use super::engine::{ON_DEMAND, host_error};
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::process::Child;
use crate::text;

const REQUEST: &str = "--compile-wasm-from-stdin";
const POLL: Duration = Duration::from_millis(5);
const MAX_COMPILER_MEMORY: u64 = 4 << 30;

static CAN_RUN_ITSELF: AtomicBool = AtomicBool::new(false);

/// Does the child's work if `arguments` ask for it. Else notes that this program can be the child.
pub fn serve_compile_request(arguments: &[OsString]) -> Option<ExitCode> {
    if arguments.get(1).is_none_or(|first| first != REQUEST) {
        CAN_RUN_ITSELF.store(true, Ordering::Relaxed);
        return None;
    }
    let _ = setrlimit(
        Resource::Data,
        Rlimit { current: Some(MAX_COMPILER_MEMORY), maximum: Some(MAX_COMPILER_MEMORY) },
    );
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    let serve = || -> Result<()> {
        let mut wasm = Vec::new();
        io::stdin().read_to_end(&mut wasm)?;
        let mut stdout = io::stdout();
        stdout.write_all(&compile_here(&wasm)?)?;
        Ok(stdout.flush()?)
    };
    Some(match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = write!(io::stderr(), "{error:#}");
            ExitCode::FAILURE
        }
    })
}

pub fn compile(wasm: Arc<[u8]>, limit: TimeLimit, context: &RunContext) -> Result<Vec<u8>> {
    let code = if CAN_RUN_ITSELF.load(Ordering::Relaxed) {
        in_child(&wasm, context)
    } else {
        in_thread(wasm, context)
    };
    code.context("it does not compile")?
        .with_context(|| format!("compiling it timed out after {limit}; raise its `compile_timeout` or --grader-timeout if you trust it"))
}

fn compile_here(wasm: &[u8]) -> Result<Vec<u8>> {
    match wasmparser::Parser::is_component(wasm) {
        true => ON_DEMAND.wasmtime.precompile_component(wasm).map_err(host_error),
        false => ON_DEMAND.wasmtime.precompile_module(wasm).map_err(host_error),
    }
}

/// None if the time ran out.
fn in_thread(wasm: Arc<[u8]>, context: &RunContext) -> Result<Option<Vec<u8>>> {
    let compiler = std::thread::spawn(move || compile_here(&wasm));
    while !compiler.is_finished() {
        if context.deadline().has_passed() {
            return Ok(None);
        }
        context.sleep(POLL)?;
    }
    compiler.join().ok().context("the compiler crashed")?.map(Some)
}

fn in_child(wasm: &[u8], context: &RunContext) -> Result<Option<Vec<u8>>> {
    // This path still names the running program after an upgrade has replaced its file.
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let compiler = Child::new(&[program.as_os_str(), REQUEST.as_ref()], "/".as_ref());
    let (finished, code) = compiler.stdin(wasm).run_for_stdout(context)?;
    let message = text::one_line(&finished.stderr.text(), 500);
    match finished.abnormal_end(TimeLimit::NONE) {
        _ if finished.timed_out => Ok(None),
        None if finished.succeeded() => Ok(Some(code)),
        None => bail!("{message}"),
        Some(end) => bail!(
            "the compiler died (it {end}); it may use {} of memory. {message}",
            bytesize::ByteSize(MAX_COMPILER_MEMORY),
        ),
    }
}
