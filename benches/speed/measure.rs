//! Times whole processes.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy)]
pub struct Sample {
    pub time: Duration,
    /// The resident memory of its largest process.
    pub peak_bytes: u64,
}

impl Sample {
    pub fn per(self, items: usize) -> Self {
        Self { time: self.time.div_f64(items as f64), ..self }
    }
}

/// Runs `command` to its end, and returns its exit code too.
pub fn time(command: &mut Command) -> Result<(Sample, i32)> {
    let start = Instant::now();
    let child =
        command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let mut status = 0;
    // SAFETY: zeroes are a valid `rusage`, and the child is ours and not yet waited for.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.id().cast_signed(), &raw mut status, 0, &raw mut usage), usage)
    };
    let time = start.elapsed();
    ensure!(waited > 0 && libc::WIFEXITED(status), "{:?} was killed", command.get_program());
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    Ok((Sample { time, peak_bytes: usage.ru_maxrss as u64 * unit }, libc::WEXITSTATUS(status)))
}

/// The median time and the highest peak of each part of `turn`. The parts take turns, so that a
/// change in the machine's load meets all alike.
pub fn medians<const PARTS: usize>(
    turns: usize,
    mut turn: impl FnMut() -> Result<[Sample; PARTS]>,
) -> Result<[Sample; PARTS]> {
    let mut samples = (0..turns).map(|_| turn()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|part| {
        samples.sort_by_key(|parts| parts[part].time);
        let peak_bytes = samples.iter().map(|parts| parts[part].peak_bytes).max().unwrap_or(0);
        Sample { peak_bytes, ..samples[turns / 2][part] }
    }))
}
