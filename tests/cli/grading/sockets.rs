//! A guest that connects to the test's own listener.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};

use wasmtime::component::{Component, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::p2::bindings::sync::Command;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::grade_alone;

struct Host(WasiCtx, ResourceTable);

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

/// Runs the guest in a host of our own that lets it use TCP on the listener's machine.
fn run_with_network(guest: &[u8], listener: SocketAddr) {
    let engine = Engine::default();
    let mut linker = Linker::new(&engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker).unwrap();
    let mut wasi = WasiCtx::builder();
    wasi.allow_tcp(true).socket_addr_check(move |address, _| {
        Box::pin(async move { address == listener || address.port() == 0 })
    });
    let mut store = Store::new(&engine, Host(wasi.build(), ResourceTable::new()));
    let component = Component::new(&engine, guest).unwrap();
    let command = Command::instantiate(&mut store, &component, &linker).unwrap();
    command.wasi_cli_run().call_run(&mut store).unwrap().unwrap();
}

#[test]
fn a_guest_that_can_connect_elsewhere_cannot_in_the_sandbox() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let source = include_str!("guests/connect.wat");
    let guest = wat::parse_str(source.replace("(;port;) 0", &address.port().to_string())).unwrap();

    grade_alone(&guest, "").exits(1);
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    run_with_network(&guest, address);
    listener.accept().unwrap();
}
