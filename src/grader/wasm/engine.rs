//! The one engine, and the imports that it offers.

use std::sync::{LazyLock, Once};
use std::time::Duration;

use wasmtime::component::HasSelf;
use wasmtime::{Config, Engine};

use super::host;
use super::sandbox::State;

/// How often a running guest is stopped to look at its deadline.
const TICK: Duration = Duration::from_millis(20);
const GUEST_STACK: usize = 2 << 20;

pub static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true);
    // Host functions run on the guest's stack too.
    config.max_wasm_stack(GUEST_STACK).async_stack_size(2 * GUEST_STACK);
    // Only debuggers and profilers read these, and loading them costs time.
    config.native_unwind_info(false).generate_address_map(false);
    Engine::new(&config).expect("these settings are valid")
});

pub static COMPONENT_IMPORTS: LazyLock<wasmtime::component::Linker<State>> = LazyLock::new(|| {
    let mut linker = wasmtime::component::Linker::new(&ENGINE);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker).expect("the linker is empty");
    host::Grader::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)
        .expect("our names are not WASI's");
    linker
});

pub static MODULE_IMPORTS: LazyLock<wasmtime::Linker<State>> = LazyLock::new(|| {
    let mut linker = wasmtime::Linker::new(&ENGINE);
    wasmtime_wasi::p1::add_to_linker_async(&mut linker, |state: &mut State| &mut state.wasi)
        .expect("the linker is empty");
    linker
});

pub fn keep_ticking() {
    static TICKER: Once = Once::new();
    TICKER.call_once(|| {
        std::thread::spawn(|| {
            loop {
                std::thread::sleep(TICK);
                ENGINE.increment_epoch();
            }
        });
    });
}

pub fn host_error(error: wasmtime::Error) -> anyhow::Error {
    anyhow::anyhow!("{error:#}")
}
