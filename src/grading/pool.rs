//! Maps a stream over several threads, in order and in bounded memory.

use crate::context::RunContext;
use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};

/// While one item is slow, the other threads go on until their results weigh this much.
const MAX_WAITING_BYTES: usize = 8 << 20;
const POLL: Duration = Duration::from_millis(100);

/// Where the results go, one at a time.
pub trait Sink: Send + 'static {
    type Item: Send;

    /// About how much memory an item holds.
    fn weight(item: &Self::Item) -> usize;

    fn take(&mut self, item: Self::Item) -> Result<()>;

    /// Called about ten times a second.
    fn tick(&mut self);
}

struct Shared<S: Sink> {
    state: Mutex<State<S>>,
    has_room: Condvar,
    has_ended: Condvar,
    context: RunContext,
}

struct State<S: Sink> {
    /// None once the map has returned.
    sink: Option<S>,
    waiting: BTreeMap<u64, S::Item>,
    waiting_bytes: usize,
    delivered: u64,
    /// Items being worked on. Each may hold a child process or a copy, so they are waited for.
    busy: usize,
    /// How many items there are, once the source has ended.
    total: Option<u64>,
    failure: Option<anyhow::Error>,
}

/// Each thread reads its own next item and delivers what is due, so none hands work to another.
/// The threads are detached: one that waits on a silent pipe must not outlast Ctrl-C.
pub fn map<T, S: Sink>(
    threads: usize,
    source: impl FnMut() -> Result<Option<T>> + Send + 'static,
    work: impl Fn(T) -> Result<S::Item> + Send + Sync + 'static,
    sink: S,
    context: &RunContext,
) -> Result<S> {
    let state = State {
        sink: Some(sink),
        waiting: BTreeMap::new(),
        waiting_bytes: 0,
        delivered: 0,
        busy: 0,
        total: None,
        failure: None,
    };
    let shared = Arc::new(Shared {
        state: Mutex::new(state),
        has_room: Condvar::new(),
        has_ended: Condvar::new(),
        context: context.clone(),
    });
    let (source, work) = (Arc::new(Mutex::new((source, 0))), Arc::new(work));
    for _ in 0..threads {
        let (worker, source, work) = (shared.clone(), source.clone(), work.clone());
        let started = std::thread::Builder::new().spawn(move || worker.serve(&source, &*work));
        if let Err(error) = started {
            shared.lock().failure.get_or_insert(anyhow!(error).context("lower --jobs"));
            break;
        }
    }
    shared.wait()
}

impl<S: Sink> Shared<S> {
    fn lock(&self) -> MutexGuard<'_, State<S>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_stopping(&self, state: &State<S>) -> bool {
        state.failure.is_some() || state.sink.is_none() || self.context.is_cancelled()
    }

    fn serve<T>(
        &self,
        source: &Mutex<(impl FnMut() -> Result<Option<T>>, u64)>,
        work: &impl Fn(T) -> Result<S::Item>,
    ) {
        while let Some((index, item)) = self.claim(source) {
            let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(item)));
            let done = done.unwrap_or_else(|_| Err(anyhow!("a grading thread crashed")));
            let mut state = self.lock();
            let was_full = state.is_full();
            state.busy -= 1;
            if let Err(error) = done.and_then(|result| state.deliver(index, result)) {
                state.failure.get_or_insert(error);
            }
            if was_full {
                self.has_room.notify_all();
            }
            drop(
                self.has_room
                    .wait_while(state, |state| state.is_full() && !self.is_stopping(state)),
            );
        }
        self.has_ended.notify_one();
    }

    fn claim<T>(
        &self,
        source: &Mutex<(impl FnMut() -> Result<Option<T>>, u64)>,
    ) -> Option<(u64, T)> {
        let (read, count) = &mut *source.lock().ok()?;
        if Some(self.lock()).is_some_and(|state| state.total.is_some() || self.is_stopping(&state))
        {
            return None;
        }
        let next = std::panic::catch_unwind(std::panic::AssertUnwindSafe(read));
        let next = next.unwrap_or_else(|_| Err(anyhow!("reading the next case crashed")));
        let mut state = self.lock();
        match next {
            Ok(Some(_)) if self.is_stopping(&state) => {}
            Ok(Some(item)) => {
                state.busy += 1;
                *count += 1;
                return Some((*count - 1, item));
            }
            Ok(None) => state.total = Some(*count),
            Err(error) => drop(state.failure.get_or_insert(error)),
        }
        None
    }

    fn wait(&self) -> Result<S> {
        let mut state = self.lock();
        while state.busy > 0 || (state.total.is_none() && !self.is_stopping(&state)) {
            state.sink.iter_mut().for_each(Sink::tick);
            state =
                self.has_ended.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        let mut sink = state.sink.take().expect("only this takes the sink");
        // What is done may have been paid for, so it goes out even though its turn never came.
        if self.context.is_cancelled() {
            std::mem::take(&mut state.waiting)
                .into_values()
                .try_for_each(|item| sink.take(item))?;
        }
        self.context.check()?;
        state.failure.take().map_or(Ok(sink), Err)
    }
}

impl<S: Sink> State<S> {
    fn is_full(&self) -> bool {
        self.waiting_bytes > MAX_WAITING_BYTES
    }

    fn deliver(&mut self, index: u64, result: S::Item) -> Result<()> {
        self.waiting_bytes += S::weight(&result);
        self.waiting.insert(index, result);
        while let Some(due) = self.waiting.remove(&self.delivered) {
            self.waiting_bytes -= S::weight(&due);
            self.sink.as_mut().expect("the sink stays while a thread is busy").take(due)?;
            self.delivered += 1;
        }
        Ok(())
    }
}
