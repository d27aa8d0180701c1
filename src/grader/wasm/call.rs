//! Calls a guest: in which instance, in whose turn, and until when.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use wasmtime::WasmBacktrace;

use super::batch::{BATCH, MAX_POOLED_MEMORY};
use super::code::Code;
use super::ending::{self, Ending};
use super::grant::Grant;
use super::instance_pool::InstancePool;
use super::memory::Memory;
use super::plain;
use super::sandbox::{Exceeded, State};
use crate::clock::{Deadline, TimeLimit};
use crate::context::RunContext;
use crate::grader::{Call, Submission};
use crate::spec::{GraderSpec, Guest, WasiSpec};

/// Compiled once, and called many times.
pub struct Callee {
    pub code: Code,
    grant: Arc<Grant>,
    instances: InstancePool,
}

impl Callee {
    pub fn load(spec: &GraderSpec, wasi: &WasiSpec, context: &RunContext) -> Result<Self> {
        let grant = Grant::new(spec, wasi)?;
        let is_strangers = matches!(wasi.guest, Guest::File(_));
        let usual_limit = if is_strangers { grant.timeout } else { TimeLimit::NONE };
        let limit = wasi.sandbox.compile_timeout.unwrap_or(usual_limit);
        // An instance that is kept would hold on to its place in the pool.
        let may_pool = !grant.keeps_instances() && wasi.sandbox.max_memory <= MAX_POOLED_MEMORY;
        let code = Code::load(&wasi.guest, limit, may_pool, context)?;
        Ok(Self { code, grant: Arc::new(grant), instances: Default::default() })
    }

    pub async fn call(&self, submission: &Submission, context: &RunContext) -> Result<Call> {
        let Some(batch) = BATCH.get() else {
            return Ok(self.attempt(submission, context, true).await?.0);
        };
        let beside_others = batch.turn.read().await;
        let (call, was_crowded) = self.attempt(submission, context, false).await?;
        drop(beside_others);
        if !was_crowded {
            return Ok(call);
        }
        let _alone = batch.turn.write().await;
        Ok(self.attempt(submission, context, true).await?.0)
    }

    /// Also tells whether the batch's cap on memory stopped it.
    async fn attempt(
        &self,
        submission: &Submission,
        context: &RunContext,
        is_alone: bool,
    ) -> Result<(Call, bool)> {
        let (program, grant) = (self.code.program(context)?, &self.grant);
        let deadline = grant.timeout.start();
        let kept = self.instances.take(submission, context);
        // A kept instance counts the others' memory, so the second attempt takes a new one.
        let (mut store, mut guest) = match kept.filter(|_| !is_alone || BATCH.get().is_none()) {
            Some((store, guest)) => (store, Some(guest)),
            None => {
                let timed = context.until(deadline);
                let stdin = match program.is_plain() {
                    true => Some(plain::request(submission, &grant.options, &timed).await?),
                    false => None,
                };
                let memory = Memory::new(grant.sandbox.max_memory, is_alone);
                let mut store =
                    State::store(program.engine, grant, submission, stdin, memory, &timed)?;
                store.data_mut().callers_context = context.clone();
                (store, None)
            }
        };
        store.data_mut().set_deadline(deadline);
        let deadline = store.data().deadline.clone();
        let ended = in_time(context, &deadline, program.run(&mut store, &mut guest)).await;

        let has_returned = matches!(ended, Ok(Ending::Returned(Ok(_))));
        let trap = ended.as_ref().err();
        let was_crowded =
            matches!(trap.and_then(|trap| trap.downcast_ref()), Some(Exceeded::BatchMemory(_)));
        let backtrace = trap.and_then(|trap| trap.downcast_ref()).map(WasmBacktrace::to_string);
        let state = store.data_mut();
        let output = state.take_output();
        let verdict = match state.host_failure.take() {
            Some(failure) => Err(failure),
            None => ending::verdict(ended, program.is_plain(), state, &output),
        };
        if let Some(guest) = guest.filter(|_| has_returned && verdict.is_ok()) {
            self.instances.offer(store, guest);
        }
        Ok((Call { verdict, output: output.concat(), backtrace }, was_crowded))
    }
}

/// The deadline is read again and again, since Ctrl-Z and calls to a model move it.
async fn in_time(
    context: &RunContext,
    deadline: &Mutex<Deadline>,
    run: impl Future<Output = wasmtime::Result<Ending>>,
) -> wasmtime::Result<Ending> {
    let own = || *deadline.lock().unwrap_or_else(PoisonError::into_inner);
    let remaining = || own().earlier(context.deadline()).remaining();
    let mut run = std::pin::pin!(run);
    loop {
        match tokio::time::timeout(remaining().min(Duration::from_secs(1)), &mut run).await {
            Ok(ended) => return ended,
            Err(_) if remaining().is_zero() => return Err(Exceeded::Time.into()),
            Err(_) => {}
        }
    }
}
