//! One grading: runs the pinned script and turns its exit code into a verdict.

use std::sync::Arc;

use outcome_grader::Verdict;

use crate::programs::{self, Call};
use crate::session::Session;
use crate::{Disk, Host, reasons};

/// Runs the script that the options name. `disk` is `None` if the grader may not see `/work`.
///
/// Fails, naming the cause, if any part of the script could not be run as bash would run it.
pub fn verify(host: Box<dyn Host>, disk: Option<Box<dyn Disk>>) -> Result<Verdict, String> {
    let mut options: serde_json::Map<_, _> = serde_json::from_str(&host.options())
        .map_err(|error| format!("the shell's options are not JSON: {error}"))?;
    let script = options.remove("script").unwrap_or_default();
    let script = script.as_str().ok_or("the shell's options name no `script`")?;
    let options = serde_json::Value::from(options).to_string();
    let session = Arc::new(Session::new(host.into(), disk, options));
    if !session.files.is_pinned(script) {
        return Err(format!("{script} is not among the grader's pinned files"));
    }

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(|error| format!("cannot start the shell: {error}"))?;
    let result = runtime.block_on(programs::run_verify_script(Call::first(&session, script)));
    let output = result.map_err(|cause| session.refusal.cause().unwrap_or(cause))?;
    session.conclude()?;

    let mut reasons = reasons::from_output(&[output.stdout, output.stderr].concat());
    let passed = output.exit_code == 0;
    if !passed {
        reasons.push(format!("exit code {}", output.exit_code));
    }
    Ok(Verdict { passed, reasons, ..Verdict::pass() })
}
