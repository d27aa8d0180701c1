//! A file that the user names or, for `-`, standard input. It may be a pipe, so reading may block.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

#[derive(Clone)]
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// None for standard input.
    pub path: Option<PathBuf>,
}

impl Input {
    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        let Some(path) = &self.path else { return Ok(Box::new(std::io::stdin())) };
        ensure!(!path.is_dir(), "{} is a folder; name a file", self.name);
        Ok(Box::new(std::fs::File::open(path).with_context(|| self.failure())?))
    }

    pub fn failure(&self) -> String {
        format!("cannot read {}", self.name)
    }

    /// None unless it is a regular file.
    pub fn size(&self) -> Option<u64> {
        let metadata = self.path.as_ref()?.metadata().ok()?;
        metadata.is_file().then_some(metadata.len())
    }
}
