//! Sets up bashkit as a shell whose external commands all go to [`programs`].

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{
    Bash, BashBuilder, Builtin, BuiltinContext, BuiltinRegistry, ExecOptions, ExecResult,
    ExecutionLimits, MemoryLimits, SessionLimits, TraceEvent, TraceEventDetails, TraceMode,
    async_trait,
};

use crate::files::{Reader, View};
use crate::programs::{self, Call};
use crate::session::Session;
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
        max_function_depth: 200,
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

pub async fn execute(builder: BashBuilder, text: &str, options: ExecOptions) -> Result<Output, String> {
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

/// Runs prepared script text in a new shell, with the call's name and arguments as `$0` and `$@`.
pub async fn run(call: &Call, text: &str) -> Result<Output, String> {
    let sourcing = Arc::<AtomicBool>::default();
    let watcher = Watcher {
        session: call.session.clone(),
        programs: BuiltinRegistry::new(),
        sourcing: sourcing.clone(),
    };
    let session = call.session.clone();
    let mut shell = builder(call, Reader::Shell { sourcing })
        .builtin_filter(script::is_builtin)
        .builtin_registry(watcher.programs.clone())
        .trace_mode(TraceMode::Full)
        .on_trace_event(Box::new(move |event| watcher.observe(event)))
        .before_tool(Box::new(move |event| HookAction::Continue(reroute(&session, event))));
    for (name, value) in &call.env {
        shell = shell.env(name, value);
    }
    let options = ExecOptions::new()
        .arg0(&call.name)
        .positional(&call.arguments)
        .stdin(call.stdin.to_vec());
    let output = execute(shell, text, options).await?;
    call.session.transit.receive(&output.stdout);
    call.session.transit.receive(&output.stderr);
    Ok(output)
}

/// bashkit handles these names itself, so their arguments are the only way in.
fn reroute(session: &Session, mut event: ToolEvent) -> ToolEvent {
    match event.name.as_str() {
        "bash" | "sh" => {
            let as_program = ["-c".into(), RUN_ARGUMENTS.into(), format!("/bin/{}", event.name)];
            event.args.splice(..0, as_program);
        }
        "eval" => match script::prepare(&event.args.join(" ")) {
            Ok(text) => event.args = vec![text],
            Err(cause) => session.refusal.record(format!("eval: {cause}")),
        },
        _ => {}
    }
    event
}

/// Sees each command just before bashkit looks its name up.
///
/// A command resolver would miss names with a slash and those behind `command`.
struct Watcher {
    session: Arc<Session>,
    programs: BuiltinRegistry,
    sourcing: Arc<AtomicBool>,
}

impl Watcher {
    fn observe(&self, event: &TraceEvent) {
        self.sourcing.store(false, Relaxed);
        match &event.details {
            TraceEventDetails::CommandStart { command, argv, .. } => self.start(command, argv),
            // The name was a function's.
            TraceEventDetails::CommandExit { command, .. } => drop(self.programs.remove(command)),
            _ => {}
        }
    }

    fn start(&self, name: &str, arguments: &[String]) {
        if let Err(cause) = script::check_builtin(&self.session, name, arguments) {
            self.session.refusal.record(cause);
        }
        // After a refusal, the next command of any kind stops the script.
        if !script::is_builtin(name) || self.session.refusal.cause().is_some() {
            let program = Program {
                name: name.to_owned(),
                session: self.session.clone(),
                programs: self.programs.clone(),
            };
            self.programs.insert_trusted(name, Arc::new(program));
        }
        match (name, arguments) {
            ("source" | ".", _) => self.sourcing.store(true, Relaxed),
            ("command" | "builtin", [next, rest @ ..]) => match next.as_str() {
                "-v" | "-V" => {}
                "-p" | "--" => self.start(name, rest),
                _ => self.start(next, rest),
            },
            _ => {}
        }
    }
}

/// A builtin for one use: left registered, it would make `command -v` find its name.
struct Program {
    name: String,
    session: Arc<Session>,
    programs: BuiltinRegistry,
}

#[async_trait]
impl Builtin for Program {
    async fn execute(&self, context: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        self.programs.remove(&self.name);
        let call = Call::from_shell(&self.session, &self.name, &context).await;
        match programs::run(call).await {
            Ok(output) => {
                self.session.transit.send(&output.stdout);
                Ok(ExecResult {
                    stderr: String::from_utf8_lossy(&output.stderr).into_owned().into(),
                    ..ExecResult::with_code(output.stdout, output.exit_code)
                })
            }
            Err(cause) => {
                self.session.refusal.record(cause);
                Err(bashkit::Error::Cancelled)
            }
        }
    }
}
