//! Limits a guest's memories and tables: its own allowance, and its share of a batch's.

use std::sync::atomic::Ordering;

use wasmtime::ResourceLimiter;

use super::batch::{BATCH, Batch};
use super::sandbox::Exceeded;

/// Each memory reserves gigabytes of address space, however small it is.
const MAX_MEMORIES: usize = 32;

pub struct Memory {
    pub used: u64,
    limit: u64,
    /// No other guest is running.
    is_alone: bool,
    batch: Option<&'static Batch>,
}

impl Memory {
    pub fn new(limit: u64, is_alone: bool) -> Self {
        Self { used: 0, limit, is_alone, batch: BATCH.get() }
    }

    fn take(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
        unit: u64,
    ) -> wasmtime::Result<bool> {
        let growth = (desired.saturating_sub(current) as u64).saturating_mul(unit);
        if growth > self.limit - self.used {
            return Err(Exceeded::Memory.into());
        }
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.used += growth;
        let Some(batch) = self.batch else { return Ok(true) };
        let by_all = batch.memory_used.fetch_add(growth, Ordering::Relaxed) + growth;
        let cap = batch.max_memory(self.limit);
        match if self.is_alone { self.used } else { by_all } {
            used if used > cap => Err(Exceeded::BatchMemory(cap).into()),
            _ => Ok(true),
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(batch) = self.batch {
            batch.memory_used.fetch_sub(self.used, Ordering::Relaxed);
        }
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.take(current, desired, maximum, 1)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.take(current, desired, maximum, size_of::<usize>() as u64)
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES
    }
}
