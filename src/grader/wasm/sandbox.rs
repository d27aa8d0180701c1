//! The sandbox of one instance. Every capability is granted here.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use wasmtime::{Store, UpdateDeadline};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError};
use wasmtime_wasi::{
    FsPerms, HostMonotonicClock, HostWallClock, WasiCtxBuilder, WasiCtxView, WasiView,
};

use super::engine::{Engine, host_error};
use super::grant::Grant;
use super::memory::Memory;
use super::view::View;
use crate::clock::Deadline;
use crate::context::RunContext;
use crate::grader::Submission;

/// The most that a guest may hand over in one call, unless its output limit is higher.
const MAX_COPIED: u64 = 32 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the guest exceeded a limit")]
pub enum Exceeded {
    Time,
    Memory,
    /// With the cap, in bytes.
    BatchMemory(u64),
    Output,
}

/// What belongs to one call.
pub struct State {
    /// It holds the p2 context too.
    pub wasi: WasiP1Ctx,
    pub grant: Arc<Grant>,
    pub submission: Submission,
    pub view: View,
    /// It ends with the guest's time. Host calls wait, report and meter through it.
    pub context: RunContext,
    /// The same, without the guest's time limit.
    pub callers_context: RunContext,
    /// The end of the guest's time, for whoever awaits it. Asking a model moves it.
    pub deadline: Arc<Mutex<Deadline>>,
    pub model_calls: u32,
    /// Some runtimes never drop theirs, which adds up in an instance that is kept.
    pub open_submissions: usize,
    /// What the host could not do for the guest. It outranks whatever the guest returns afterwards.
    pub host_failure: Option<anyhow::Error>,
    pub memory: Memory,
    written: Arc<Mutex<[Vec<u8>; 2]>>,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi.ctx()
    }
}

impl State {
    pub fn store(
        engine: &'static Engine,
        grant: &Arc<Grant>,
        submission: &Submission,
        stdin: Option<Vec<u8>>,
        memory: Memory,
        context: &RunContext,
    ) -> Result<Store<Self>> {
        let sandbox = &grant.sandbox;
        let view = View::new(
            submission.root.as_deref(),
            &sandbox.files,
            &submission.subdirectory,
            context,
        )?;
        let written = Arc::<Mutex<_>>::default();
        let pipe = |stream| Pipe { written: written.clone(), stream, limit: sandbox.max_output };
        let mut wasi = WasiCtxBuilder::new();
        wasi.arg("grader").envs(&grant.env).stdout(pipe(0)).stderr(pipe(1));
        wasi.allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .allow_blocking_current_thread(grant.is_ours);
        wasi.secure_random(ChaCha8Rng::seed_from_u64(0))
            .insecure_random(ChaCha8Rng::seed_from_u64(1));
        wasi.insecure_random_seed(0).max_random_size(1 << 20);
        wasi.wall_clock(StoppedClock(Duration::from_millis(submission.started_ms)));
        if !grant.is_ours {
            wasi.monotonic_clock(CountingClock {
                start: Instant::now(),
                nanoseconds: AtomicU64::new(0),
            });
        }
        if let Some(stdin) = stdin {
            wasi.stdin(MemoryInputPipe::new(stdin));
            for (name, value) in submission.variables(&grant.options) {
                wasi.env(name, value.replace('\0', ""));
            }
        }
        if let Some(root) = view.root() {
            preopen(&mut wasi, root, &submission.subdirectory, grant.is_ours)
                .map_err(host_error)?;
        }
        let mut wasi = wasi.build_p1();
        wasi.ctx().table.set_max_capacity(sandbox.max_handles);
        let state = Self {
            wasi,
            grant: grant.clone(),
            submission: submission.clone(),
            view,
            context: context.clone(),
            callers_context: context.clone(),
            deadline: Arc::default(),
            model_calls: 0,
            open_submissions: 0,
            host_failure: None,
            memory,
            written,
        };
        let mut store = Store::new(&engine.wasmtime, state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(
            MAX_COPIED.max(sandbox.max_output.saturating_mul(2)).try_into().unwrap_or(usize::MAX),
        );
        store.set_max_component_handles(sandbox.max_handles.saturating_mul(16));
        engine.keep_ticking();
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| match store.data().context.deadline().has_passed() {
            true => Err(Exceeded::Time.into()),
            false => Ok(UpdateDeadline::Yield(1)),
        });
        Ok(store)
    }

    pub fn set_deadline(&mut self, deadline: Deadline) {
        self.context = self.callers_context.until(deadline);
        *self.deadline.lock().unwrap_or_else(PoisonError::into_inner) = deadline;
    }

    /// Its stdout and stderr since the last time.
    pub fn take_output(&self) -> [String; 2] {
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut *written).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Go starts in the first preopen, and C and Rust take relative paths from the one named `.`.
fn preopen(
    wasi: &mut WasiCtxBuilder,
    root: &Path,
    subdirectory: &Path,
    is_ours: bool,
) -> wasmtime::Result<()> {
    let mut here = root.to_owned();
    let directory = super::host::guest_directory(subdirectory);
    if subdirectory != Path::new("") {
        // Nothing else keeps a preopen's own path from leading out through a symlink.
        here = root
            .join(subdirectory)
            .canonicalize()
            .ok()
            .filter(|real| real.starts_with(root))
            .ok_or_else(|| {
                wasmtime::format_err!(
                    "the folder {} is gone, or leads out of the project",
                    subdirectory.display()
                )
            })?;
        if !is_ours {
            wasi.preopened_dir(&here, &directory, FsPerms::ReadOnly)?;
        }
    }
    wasi.preopened_dir(root, "/work", FsPerms::ReadOnly)?.initial_cwd(directory);
    if !is_ours {
        wasi.preopened_dir(here, ".", FsPerms::ReadOnly)?;
    }
    Ok(())
}

/// Stdout or stderr. A write past the limit traps, since a guest could ignore an error.
#[derive(Clone)]
struct Pipe {
    written: Arc<Mutex<[Vec<u8>; 2]>>,
    stream: usize,
    limit: u64,
}

impl OutputStream for Pipe {
    fn write(&mut self, bytes: Bytes) -> Result<(), StreamError> {
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        if (written[0].len() + written[1].len() + bytes.len()) as u64 > self.limit {
            return Err(StreamError::Trap(Exceeded::Output.into()));
        }
        written[self.stream].extend_from_slice(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), StreamError> {
        Ok(())
    }

    fn check_write(&mut self) -> Result<usize, StreamError> {
        Ok(1 << 20)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Pipe {
    async fn ready(&mut self) {}
}

impl IsTerminal for Pipe {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Pipe {
    /// Only WASI 0.3, which isn't offered, writes here.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

struct StoppedClock(Duration);

impl HostWallClock for StoppedClock {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        self.0
    }
}

/// Each reading is a millisecond after the last, so that runs agree. It catches up with real time
/// in whole seconds, or a runtime that sleeps until a reading would never wake.
struct CountingClock {
    start: Instant,
    nanoseconds: AtomicU64,
}

impl HostMonotonicClock for CountingClock {
    fn resolution(&self) -> u64 {
        1_000_000
    }

    fn now(&self) -> u64 {
        self.nanoseconds
            .fetch_max(self.start.elapsed().as_secs() * 1_000_000_000, Ordering::Relaxed);
        self.nanoseconds.fetch_add(self.resolution(), Ordering::Relaxed) + self.resolution()
    }
}
