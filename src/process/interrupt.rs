//! Ctrl-C and SIGTERM. Every wait checks the flag, so a job ends in good order.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::clock::TimeLimit;
use crate::halt::Halt;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch_signals() -> Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Under `nohup`, a hang-up must stay ignored.
        if signal != SIGHUP || !is_ignored(signal) {
            signal_hook::flag::register(signal, REQUESTED.clone())?;
        }
    }
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in the zeroed struct.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current);
        current.sa_sigaction == libc::SIG_IGN
    }
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<()> {
    if requested() { Err(Halt::interrupted()) } else { Ok(()) }
}

pub fn sleep(duration: Duration) -> Result<()> {
    let end = TimeLimit(Some(duration)).start();
    while !end.has_passed() {
        check()?;
        std::thread::sleep(end.remaining().min(Duration::from_millis(50)));
    }
    check()
}
