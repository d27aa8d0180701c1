//! Turns the way in which a guest ended into a verdict, or into an error that names the cause.

use anyhow::{Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use wasmtime::Trap;
use wasmtime_wasi::I32Exit;

use super::grant::Grant;
use super::host::GuestVerdict;
use super::sandbox::{Exceeded, State};
use super::{plain, untrusted_code, view};
use crate::grader::printed;
use crate::record::Verdict;
use crate::spec::Guest;
use crate::text;

const MAX_REASONS: usize = 10_000;

/// How a guest ended by itself.
pub enum Ending {
    Returned(Result<GuestVerdict, String>),
    Exited(i32),
}

pub fn verdict(
    ended: wasmtime::Result<Ending>,
    is_plain: bool,
    state: &State,
    [stdout, stderr]: &[String; 2],
) -> Result<Verdict> {
    let grant = &state.grant;
    let ended = ended.or_else(|error| {
        error.downcast_ref().map(|I32Exit(code)| Ending::Exited(*code)).ok_or(error)
    });
    if let Some(reason) = untrusted_code::fault(&ended, state) {
        return Ok(Verdict::decided(false, vec![reason]));
    }
    let verdict = match ended.map_err(|error| explain(&error, state, stderr))? {
        Ending::Returned(Ok(verdict)) => accept(verdict, grant)?,
        Ending::Returned(Err(message)) => bail!(text::excerpt(&message, 64 << 10)),
        Ending::Exited(code) if is_plain => plain::verdict(code, stdout, stderr, &state.context)?,
        Ending::Exited(code) => {
            bail!("it exited with code {code} instead of returning a verdict{}", last_words(stderr))
        }
    };
    Ok(with_fewer_reasons(match grant.guest {
        // A verify script's output arrives as the reasons.
        Guest::Shell(_) | Guest::Python(_) => {
            let output = verdict.reasons.join("\n");
            printed::amend(verdict, &output)?
        }
        _ => verdict,
    }))
}

/// Each reason is masked, stored, compared and shown after the guest's time has ended.
fn with_fewer_reasons(mut verdict: Verdict) -> Verdict {
    let (reasons, half) = (&mut verdict.reasons, MAX_REASONS / 2);
    if reasons.len() > MAX_REASONS {
        let note = format!("[{} left out]", text::count(reasons.len() - MAX_REASONS, "reason"));
        reasons.splice(half..reasons.len() - half, [note]);
    }
    verdict
}

fn accept(verdict: GuestVerdict, grant: &Grant) -> Result<Verdict> {
    let GuestVerdict { passed, score, reasons, criterion, details } = verdict;
    let size: usize =
        reasons.iter().chain(&criterion).chain(&details).map(|text| text.len() + 1).sum();
    ensure!(size as u64 <= grant.sandbox.max_output, "{}", verdict_too_large(grant));
    Ok(Verdict { score, criterion, details, ..Verdict::decided(passed, reasons) })
}

fn verdict_too_large(grant: &Grant) -> String {
    format!(
        "its verdict is larger than the limit of {} (`max_output`)",
        ByteSize(grant.sandbox.max_output)
    )
}

fn explain(error: &wasmtime::Error, state: &State, stderr: &str) -> anyhow::Error {
    let grant = &state.grant;
    let sandbox = &grant.sandbox;
    let cause = error.root_cause().to_string();
    // Wasmtime has no error types for its own handle and copy limits.
    let is_handles = cause.contains("no free keys")
        || cause.contains("handle") && (cause.contains("limit") || cause.contains("max"));
    anyhow!(match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Exceeded::Time), _) if state.context.observer.deadline().has_passed() =>
            "it was still running".into(),
        (Some(Exceeded::Time), _) => {
            let fifo = state
                .view
                .root()
                .and_then(view::find_fifo)
                .map(|path| format!(". It may be waiting on the FIFO {}", path.display()));
            format!(
                "it timed out after {}; raise --grader-timeout if it needs longer{}",
                grant.timeout,
                fifo.unwrap_or_default()
            )
        }
        (Some(Exceeded::Memory), _) => format!(
            "its memories and tables outgrew the memory limit of {} (`max_memory`)",
            ByteSize(sandbox.max_memory)
        ),
        (Some(Exceeded::BatchMemory(cap)), _) => format!(
            "it needs more memory than the whole batch may use, {}; raise --max-memory",
            ByteSize(*cap)
        ),
        (Some(Exceeded::Output), _) => format!(
            "its output is larger than the limit of {} (`max_output`)",
            ByteSize(sandbox.max_output)
        ),
        (_, Some(Trap::StackOverflow)) => "it trapped with a stack overflow".into(),
        (_, Some(trap)) => format!("it trapped ({trap}){}", last_words(stderr)),
        _ if is_handles =>
            format!("it holds more than {} handles open (`max_handles`)", sandbox.max_handles),
        _ if cause.contains("fuel") =>
            format!("{}, or it passed too much data in one call", verdict_too_large(grant)),
        _ => format!("it trapped ({}){}", text::one_line(&cause, 500), last_words(stderr)),
    })
}

/// A panic's message is the most useful part of a trap.
fn last_words(stderr: &str) -> String {
    match stderr.trim() {
        "" => String::new(),
        said => format!(" after writing:\n{}", text::excerpt(said, 2000)),
    }
}
