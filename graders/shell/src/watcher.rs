//! Follows a running shell command by command, to route, mend or refuse each one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use bashkit::hooks::ToolEvent;
use bashkit::{
    Builtin, BuiltinContext, BuiltinRegistry, ExecResult, TraceEvent, TraceEventDetails,
    async_trait,
};

use crate::files::ShellReads;
use crate::interpreter::RUN_ARGUMENTS;
use crate::programs::{self, Call};
use crate::script::{self, unsupported};
use crate::session::{Session, lock};

/// Commands put around a trap's action, because bashkit drops how the action ended.
const TRAP_STARTS: &str = "outcome:trap-starts";
const TRAP_ENDS: &str = "outcome:trap-ends";

#[derive(Clone, Copy)]
enum Trap {
    Error { errexit: bool },
    Other,
}

pub struct Watcher {
    session: Arc<Session>,
    pub programs: BuiltinRegistry,
    reads: Arc<ShellReads>,
    directory: Mutex<String>,
    running_trap: Mutex<Option<Trap>>,
}

impl Watcher {
    pub fn new(session: Arc<Session>, reads: Arc<ShellReads>) -> Self {
        Self {
            session,
            reads,
            programs: BuiltinRegistry::new(),
            directory: Mutex::default(),
            running_trap: Mutex::default(),
        }
    }

    /// Sees each command just before bashkit looks its name up. A command resolver would miss
    /// names with a slash, and those behind `command`.
    pub fn observe(&self, event: &TraceEvent) {
        self.reads.sourcing.store(false, Relaxed);
        match &event.details {
            TraceEventDetails::CommandStart { command, argv, cwd } => {
                lock(&self.directory).clone_from(cwd);
                self.start(command, argv);
            }
            // Still registered if the name was a function's.
            TraceEventDetails::CommandExit { command, .. } => drop(self.programs.remove(command)),
            _ => {}
        }
    }

    fn start(&self, name: &str, arguments: &[String]) {
        let checked = script::check_builtin(&self.session, name, arguments);
        if let Err(cause) = checked.and_then(|()| self.follow_traps(name, arguments)) {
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
            ("source" | ".", _) => self.reads.sourcing.store(true, Relaxed),
            ("command" | "builtin", [next, rest @ ..]) => match next.as_str() {
                "-v" | "-V" => {}
                "-p" | "--" => self.start(name, rest),
                _ => self.start(next, rest),
            },
            _ => {}
        }
    }

    fn follow_traps(&self, name: &str, arguments: &[String]) -> Result<(), String> {
        let running = &mut *lock(&self.running_trap);
        match (name, arguments, *running) {
            (TRAP_STARTS, [_, flags, condition], _) if condition == "ERR" => {
                *running = Some(Trap::Error { errexit: flags.contains('e') });
            }
            (TRAP_STARTS, ..) => *running = Some(Trap::Other),
            // bashkit ignores this `exit`, which is harmless only if `set -e` fails the script anyway.
            ("exit", _, Some(Trap::Error { errexit }))
                if !errexit || arguments.first().is_none_or(|code| code == "0") =>
            {
                return Err(unsupported(
                    "`exit` in an ERR trap, except with a failure code under `set -e`,",
                ));
            }
            ("exit" | TRAP_ENDS, ..) => *running = None,
            _ => {}
        }
        Ok(())
    }

    /// Call when the shell has ended.
    pub fn check_ending(&self, exit_code: i32) -> Result<(), String> {
        match *lock(&self.running_trap) {
            Some(_) if exit_code == 0 => Err(unsupported("a trap that fails under `set -e`")),
            _ => Ok(()),
        }
    }

    /// Changes the arguments of the builtins that can't be replaced.
    pub fn mend(&self, mut event: ToolEvent) -> ToolEvent {
        let prepare = |code: &str| {
            script::prepare(&self.session, code).unwrap_or_else(|cause| {
                self.session.refusal.record(format!("{}: {cause}", event.name));
                String::new()
            })
        };
        match (event.name.as_str(), event.args.as_mut_slice()) {
            ("bash" | "sh", _) if lock(&self.reads.script).is_none() => {
                let as_program =
                    ["-c".into(), RUN_ARGUMENTS.into(), format!("/bin/{}", event.name)];
                event.args.splice(..0, as_program);
            }
            ("eval", words) => event.args = vec![prepare(&words.join(" "))],
            ("test" | "[", words) => {
                script::mend_test(&self.session, &lock(&self.directory), words)
            }
            ("trap", [action, conditions @ ..])
                if !conditions.is_empty() && !action.is_empty() && !action.starts_with('-') =>
            {
                let condition =
                    if conditions.iter().any(|name| name == "ERR") { "ERR" } else { "other" };
                *action = format!(
                    "{TRAP_STARTS} $? \"$-\" {condition} && :; {}\n{TRAP_ENDS} 0",
                    prepare(action)
                );
            }
            _ => {}
        }
        event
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
        if let (TRAP_STARTS | TRAP_ENDS, [status, ..]) = (self.name.as_str(), context.args) {
            return Ok(ExecResult::with_code("", status.parse().unwrap_or(1)));
        }
        let call = Call::from_shell(&self.session, &self.name, &context).await;
        match programs::run(call).await {
            Ok(output) => {
                self.session.hand_to_shell(&output.stdout);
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
