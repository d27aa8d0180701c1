//! Runs a script on the current folder without WASM: `cargo run --example native -- verify.sh`.
//! Exits with 0 on a pass, 1 on a fail and 4 on an error.

#[path = "../tests/support/mod.rs"]
mod support;

use std::process::ExitCode;

fn main() -> std::io::Result<ExitCode> {
    let path = std::env::args().nth(1).expect("usage: native SCRIPT");
    Ok(match support::LocalHost::new(".", std::fs::read(path)?).verify() {
        Ok(verdict) => {
            verdict.reasons.iter().for_each(|reason| println!("{reason}"));
            ExitCode::from(u8::from(!verdict.passed))
        }
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::from(4)
        }
    })
}
