//! Instances that are kept between calls: of a grader with `reuse`, and of our own `text` check.
//! That one keeps no state, and even a pool's reset of its memory costs more than its work.

use std::sync::{Mutex, PoisonError};

use wasmtime::Store;

use super::host::Instance;
use super::sandbox::State;
use super::view::View;
use crate::context::RunContext;
use crate::grader::{Start, Submission};

/// An instance of `text` that a long answer has grown is not worth its memory.
const MAX_STATELESS_MEMORY: u64 = 4 << 20;

#[derive(Default)]
pub struct InstancePool(Mutex<Vec<(Store<State>, Instance)>>);

impl InstancePool {
    pub fn take(
        &self,
        submission: &Submission,
        context: &RunContext,
    ) -> Option<(Store<State>, Instance)> {
        let (mut store, guest) = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop()?;
        let state = store.data_mut();
        // The folder that an instance sees is fixed when it is made.
        if state.view.root().is_some() && state.submission.root != submission.root
            || state.submission.root.is_none() && submission.root.is_some()
        {
            return None;
        }
        (state.submission, state.callers_context) = (submission.clone(), context.clone());
        state.model_calls = 0;
        Some((store, guest))
    }

    pub fn offer(&self, store: Store<State>, guest: Instance) {
        let State { grant, memory, submission, view, open_submissions, .. } = store.data();
        // What an instance has leaked must not become a later case's error.
        let is_reusable = grant.sandbox.reuse
            && memory.used <= grant.sandbox.max_memory / 2
            && *open_submissions <= grant.sandbox.max_handles / 2
            && !matches!(submission.start, Start::Job { .. })
            && !matches!(view, View::Some { .. });
        if is_reusable || (grant.is_stateless && memory.used <= MAX_STATELESS_MEMORY) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push((store, guest));
        }
    }
}
