//! Sets up bashkit as a shell whose external commands all go to [`programs`].

use std::sync::Arc;
use std::time::Duration;

use bashkit::hooks::HookAction;
use bashkit::{
    Bash, BashBuilder, ExecOptions, ExecutionLimits, MemoryLimits, SessionLimits, TraceMode,
};

use crate::files::{Reader, ShellReads, View};
use crate::programs::Call;
use crate::watcher::Watcher;
use crate::{Output, script};

/// A script that runs its arguments as a command.
pub const RUN_ARGUMENTS: &str = r#""$0" "$@""#;

/// A bashkit with no limits of its own: the host bounds time and memory, and says so when it does.
pub fn builder(call: &Call, reader: Reader) -> BashBuilder {
    // Not the maximum, because bashkit adds to and multiplies some of these.
    const PLENTY: usize = 1 << 30;
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let limits = ExecutionLimits {
        max_work_units: 1 << 60,
        max_aggregate_input_bytes: 1 << 60,
        max_live_intermediate_bytes: 1 << 60,
        max_commands: PLENTY,
        max_loop_iterations: PLENTY,
        max_total_loop_iterations: PLENTY,
        max_function_depth: PLENTY,
        max_subst_depth: 200,
        max_subshell_depth: 200,
        timeout: DAY,
        parser_timeout: DAY,
        max_input_bytes: PLENTY,
        max_parser_operations: PLENTY,
        max_stdout_bytes: PLENTY,
        max_stderr_bytes: PLENTY,
        max_word_split_fields: PLENTY,
        max_word_split_bytes: PLENTY,
        max_background_jobs: PLENTY,
        ..ExecutionLimits::default()
    };
    let session = call.session.clone();
    Bash::builder()
        .fs(Arc::new(View { session, reader }))
        .rootfs(false)
        .follow_symlinks(false)
        // Concurrent pipelines lose input to `grep` and `cat` in a `while read` loop.
        .concurrent_jobs(false)
        .limits(limits)
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits::unlimited())
        .cwd(&call.directory)
}

pub async fn execute(
    builder: BashBuilder,
    text: &str,
    options: ExecOptions,
) -> Result<Output, String> {
    let result = builder.build().exec_with_options(text, options).await;
    let result = result.map_err(|error| format!("the built-in shell stopped: {error}"))?;
    if result.stdout_truncated || result.stderr_truncated {
        return Err("the output is too long for the built-in shell".into());
    }
    Ok(Output {
        exit_code: result.exit_code & 0xFF,
        stdout: result.stdout.into_bytes(),
        stderr: result.stderr.into_bytes(),
    })
}

/// Where script text came from, which decides what `$BASH_SOURCE` is.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    File,
    Text,
}

/// Runs prepared script text in a new shell, with the call's name and arguments as `$0` and `$@`.
pub async fn run(call: &Call, text: &str, origin: Origin) -> Result<Output, String> {
    let reads = Arc::new(ShellReads {
        script: (origin == Origin::File).then(|| text.to_owned()).into(),
        sourcing: false.into(),
    });
    let watcher = Arc::new(Watcher::new(call.session.clone(), reads.clone()));
    let (observer, mender) = (watcher.clone(), watcher.clone());
    let mut shell = builder(call, Reader::Shell(reads))
        .builtin_filter(script::is_builtin)
        .builtin_registry(watcher.programs.clone())
        .trace_mode(TraceMode::Full)
        .on_trace_event(Box::new(move |event| observer.observe(event)))
        .before_tool(Box::new(move |event| HookAction::Continue(mender.mend(event))));
    for (name, value) in &call.env {
        shell = shell.env(name, value);
    }
    let mut options = ExecOptions::new().arg0(&call.name).positional(&call.arguments);
    if !call.stdin.is_empty() {
        options = options.stdin(call.stdin.to_vec());
    }
    let text = match origin {
        Origin::File => r#"bash "$0" "$@""#,
        Origin::Text => text,
    };
    let output = execute(shell, text, options).await?;
    watcher.check_ending(output.exit_code)?;
    call.session.transit.receive(&output.stdout);
    call.session.transit.receive(&output.stderr);
    Ok(output)
}
