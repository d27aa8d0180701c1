//! Runs a verify script in bashkit, and refuses whatever bashkit would not run as bash does.
//!
//! bashkit supplies the shell language. Every command that is not a shell builtin goes through
//! [`programs`], which picks a granted tool, a project script or an imitation.

mod bytes;
#[cfg(target_arch = "wasm32")]
mod component;
mod files;
mod host;
mod interpreter;
mod programs;
mod reasons;
mod script;
mod session;
mod verify;
#[cfg(target_arch = "wasm32")]
mod wasi_disk;
mod watcher;

pub use host::{Disk, Host, Kind, Output, Stat};
pub use verify::verify;
