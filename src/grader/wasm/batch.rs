//! What the guests of a batch share: a pool of memories, and one cap on how much they use.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use rustix::process::{Resource, getrlimit};
use tokio::sync::RwLock;
use wasmtime::{Enabled, PoolingAllocationConfig};

const DEFAULT_MAX_MEMORY: u64 = 4 << 30;
/// A guest that may use more than this does not run from the pool.
pub const MAX_POOLED_MEMORY: u64 = 4 << 30;
/// For one guest. One that needs more runs outside the pool.
const MEMORIES: u32 = 2;
const TABLES: u32 = 16;
const CORE_INSTANCES: u32 = 128;

pub static BATCH: OnceLock<Batch> = OnceLock::new();

pub struct Batch {
    threads: u32,
    max_memory: Option<u64>,
    pub memory_used: AtomicU64,
    /// Calls share it. One that the others left no room for takes it alone, and starts again, so
    /// that no verdict depends on what ran beside it.
    pub turn: RwLock<()>,
}

/// Comes before any grader is loaded. At most `threads` guests may then run at once.
pub fn expect_batch(threads: u16, max_memory: Option<u64>) {
    let (memory_used, turn) = Default::default();
    let _ = BATCH.set(Batch { threads: threads.into(), max_memory, memory_used, turn });
}

impl Batch {
    /// Unless the user says otherwise, it leaves room for one guest with this limit of its own.
    pub fn max_memory(&self, own_limit: u64) -> u64 {
        self.max_memory.unwrap_or(DEFAULT_MAX_MEMORY.max(own_limit))
    }
}

/// None under `ulimit -v`, where the address space that a pool reserves would be missed.
pub fn pool() -> Option<PoolingAllocationConfig> {
    let threads = BATCH.get().filter(|_| getrlimit(Resource::As).current.is_none())?.threads;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(threads).total_stacks(threads);
    pool.max_memories_per_component(MEMORIES).max_memories_per_module(MEMORIES);
    pool.max_tables_per_component(TABLES).max_tables_per_module(TABLES).table_elements(1 << 20);
    pool.max_core_instances_per_component(CORE_INSTANCES);
    pool.total_memories(threads * MEMORIES).total_tables(threads * TABLES);
    pool.total_core_instances(threads * CORE_INSTANCES);
    pool.linear_memory_keep_resident(64 << 20).table_keep_resident(1 << 20);
    pool.pagemap_scan(Enabled::Yes);
    Some(pool)
}
