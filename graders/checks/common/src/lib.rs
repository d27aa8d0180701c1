//! What the built-in checks share: reading options and files, and wording reasons.

#[cfg_attr(target_os = "wasi", path = "disk/wasi.rs")]
#[cfg_attr(not(target_os = "wasi"), path = "disk/native.rs")]
mod disk;
pub mod encoding;
mod file;
mod options;
mod problems;
mod subject;

pub use file::{locate, read_regular_file};
pub use options::Options;
pub use problems::{Problems, quote, shorten};
pub use subject::Subject;
