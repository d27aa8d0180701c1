//! Instances of our own `text` check, kept between calls.
//!
//! Every other guest gets a fresh instance. This one keeps no state, and mapping its memory anew
//! costs more than its work and makes a batch's threads wait for each other in the kernel.

use std::sync::{Mutex, PoisonError};

use wasmtime::Store;

use super::host::Grader;
use super::sandbox::State;
use crate::grader::Submission;

/// An instance that a long answer has grown is not worth its memory.
const MAX_MEMORY: u64 = 4 << 20;

#[derive(Default)]
pub struct Spares(Mutex<Vec<(Store<State>, Grader)>>);

impl Spares {
    pub fn take(&self, submission: &Submission) -> Option<(Store<State>, Grader)> {
        let (mut store, guest) = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop()?;
        let state = store.data_mut();
        (state.submission, state.deadline) = (submission.clone(), state.grant.timeout.start());
        Some((store, guest))
    }

    pub fn offer(&self, store: Store<State>, guest: Grader) {
        if store.data().grant.is_stateless && store.data().memory_used() <= MAX_MEMORY {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push((store, guest));
        }
    }
}
