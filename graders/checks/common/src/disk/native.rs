//! File access in a native build, as for unit tests.

use std::path::Path;
use std::{fs, io};

pub use fs::read;

pub fn is_regular_file(path: &Path) -> io::Result<bool> {
    Ok(fs::metadata(path)?.is_file())
}
