//! Compiled code on disk. An entry is native code, so the folder is private to its user, and an
//! entry that fails its checksum is a miss.

use std::fs::{File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::engine::ON_DEMAND;
use crate::context::RunContext;
use crate::digest::Digest;
use crate::dirs;

const CHECKSUM_SIZE: u64 = 4;

static MAP: AtomicBool = AtomicBool::new(false);

/// Mapping an entry is quicker, but a later write to the file would change the running code. So
/// it is only for a process that starts no agent, reviewer or other program.
pub fn map_instead_of_reading() {
    MAP.store(true, Ordering::Relaxed);
}

/// What the engine made of a guest.
pub enum Artifact {
    Bytes(Vec<u8>),
    File(File),
}

pub struct Entry {
    name: String,
    path: PathBuf,
}

impl Entry {
    /// None where there is no folder that only this user can write.
    pub fn of(guest: Digest) -> Option<Self> {
        let folder = dirs::own(&dirs::cache().ok()?.join("compiled")).ok()?;
        if folder.metadata().ok()?.mode() & 0o022 != 0 {
            return None;
        }
        let mut engine = DefaultHasher::new();
        ON_DEMAND.wasmtime.precompile_compatibility_hash().hash(&mut engine);
        let name = format!("{}-{:016x}", guest.hex(), engine.finish());
        Some(Self { path: folder.join(&name).with_extension("cwasm"), name })
    }

    /// Covers the name too, so that one grader's code can't stand in for another's.
    fn checksum(&self, mut code: impl BufRead) -> io::Result<[u8; 4]> {
        let mut sum = crc32fast::Hasher::new();
        sum.update(self.name.as_bytes());
        while let chunk @ [_, ..] = code.fill_buf()? {
            sum.update(chunk);
            let length = chunk.len();
            code.consume(length);
        }
        Ok(sum.finalize().to_le_bytes())
    }

    pub fn read(&self) -> Result<Artifact> {
        let metadata = self.path.metadata()?;
        ensure!(metadata.is_file() && metadata.len() > CHECKSUM_SIZE, "the entry is damaged");
        let mut file = File::open(&self.path)?;
        let mut code = (&file).take(metadata.len() - CHECKSUM_SIZE);
        let mut bytes = Vec::new();
        let found = if MAP.load(Ordering::Relaxed) {
            self.checksum(BufReader::with_capacity(128 << 10, code))?
        } else {
            bytes.reserve(metadata.len() as usize);
            code.read_to_end(&mut bytes)?;
            self.checksum(&bytes[..])?
        };
        let mut recorded = [0; 4];
        file.read_exact(&mut recorded)?;
        ensure!(found == recorded, "the entry is damaged");
        Ok(if bytes.is_empty() { Artifact::File(file) } else { Artifact::Bytes(bytes) })
    }

    pub fn write(&self, code: &[u8]) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(
            self.path.parent().expect("an entry lies in a folder"),
        )?;
        file.write_all(code)?;
        file.write_all(&self.checksum(code)?)?;
        file.persist(&self.path)?;
        Ok(())
    }

    /// Waits for whoever is compiling the same guest, so that the work is done once.
    pub fn lock(&self, context: &RunContext) -> Result<File> {
        let lock = File::create(self.path.with_extension("lock"))?;
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock))
            && !context.deadline().has_passed()
        {
            context.sleep(Duration::from_millis(20))?;
        }
        Ok(lock)
    }
}
