//! The engines, and the imports that they offer. They differ only in where an instance's memory
//! comes from, so both run the same compiled code.

use std::sync::{LazyLock, Once, OnceLock};
use std::time::Duration;

use wasmtime::component::HasSelf;
use wasmtime::{Config, InstanceAllocationStrategy};

use super::sandbox::State;
use super::{batch, host};

/// How often a running guest is stopped to look at its deadline.
const TICK: Duration = Duration::from_millis(20);
/// The interpreters need this much to recurse about as deep as they do natively.
const GUEST_STACK: usize = 8 << 20;
/// Host functions run on the guest's stack too.
const HOST_STACK: usize = 2 << 20;

pub struct Engine {
    pub wasmtime: wasmtime::Engine,
    component_imports: OnceLock<wasmtime::component::Linker<State>>,
    module_imports: OnceLock<wasmtime::Linker<State>>,
    ticker: Once,
}

/// Maps new memory for each instance, and takes any guest.
pub static ON_DEMAND: LazyLock<Engine> = LazyLock::new(|| {
    Engine::new(InstanceAllocationStrategy::OnDemand).expect("these settings are valid")
});

/// Resets only the pages that the last instance wrote. None outside a batch, and on a system that
/// can't tell which those are.
pub static POOLED: LazyLock<Option<Engine>> =
    LazyLock::new(|| Engine::new(batch::pool()?.into()).ok());

impl Engine {
    fn new(allocation: InstanceAllocationStrategy) -> wasmtime::Result<Self> {
        let mut config = Config::new();
        config
            .allocation_strategy(allocation)
            .epoch_interruption(true)
            .cranelift_nan_canonicalization(true)
            .relaxed_simd_deterministic(true);
        config.max_wasm_stack(GUEST_STACK).async_stack_size(GUEST_STACK + HOST_STACK);
        // Only debuggers and profilers read these, and loading them costs time.
        config.native_unwind_info(false).generate_address_map(false);
        Ok(Self {
            wasmtime: wasmtime::Engine::new(&config)?,
            component_imports: OnceLock::new(),
            module_imports: OnceLock::new(),
            ticker: Once::new(),
        })
    }

    pub fn component_imports(&self) -> &wasmtime::component::Linker<State> {
        self.component_imports.get_or_init(|| {
            let mut linker = wasmtime::component::Linker::new(&self.wasmtime);
            wasmtime_wasi::p2::add_to_linker_async(&mut linker).expect("the linker is empty");
            host::Grader::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)
                .expect("our names are not WASI's");
            linker
        })
    }

    pub fn module_imports(&self) -> &wasmtime::Linker<State> {
        self.module_imports.get_or_init(|| {
            let mut linker = wasmtime::Linker::new(&self.wasmtime);
            wasmtime_wasi::p1::add_to_linker_async(&mut linker, |state: &mut State| {
                &mut state.wasi
            })
            .expect("the linker is empty");
            linker
        })
    }

    pub fn keep_ticking(&'static self) {
        self.ticker.call_once(|| {
            std::thread::spawn(|| {
                loop {
                    std::thread::sleep(TICK);
                    self.wasmtime.increment_epoch();
                }
            });
        });
    }
}

pub fn host_error(error: wasmtime::Error) -> anyhow::Error {
    anyhow::anyhow!("{error:#}")
}
