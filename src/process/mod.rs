//! Child processes: started, confined, captured, and ended with everything they spawned.

mod capture;
mod child;
mod confine;
pub mod interrupt;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod namespace;
pub mod secrets;
mod stage;
mod supervisor;

pub use capture::Captured;
pub use child::{Child, Finished, Stream};
pub use confine::{Isolation, namespace_problem};
pub use stage::{Layout, Role, Stage};
