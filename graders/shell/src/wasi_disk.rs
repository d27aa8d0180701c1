//! `/work` through WASI descriptors, which takes far fewer host calls than `std::fs`.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};

use crate::{Disk, Kind, Stat};

/// The host allocates what is asked for, so reads start small and grow.
const FIRST_READ: usize = 16 << 10;
const LARGEST_READ: usize = 1 << 20;

pub struct WasiDisk(Descriptor);

impl WasiDisk {
    /// `None` under `files: none`.
    pub fn open() -> Option<Self> {
        let mut directories = get_directories().into_iter();
        let (descriptor, _) = directories.find(|(_, name)| name == "/work")?;
        Some(Self(descriptor))
    }

    fn open_at(&self, path: &str, flags: OpenFlags) -> io::Result<Descriptor> {
        self.0.open_at(PathFlags::empty(), path, flags, DescriptorFlags::READ).map_err(io_error)
    }
}

impl Disk for WasiDisk {
    fn stat(&self, path: &str) -> io::Result<Stat> {
        let stat = self.0.stat_at(PathFlags::empty(), path).map_err(io_error)?;
        let since_epoch = stat
            .data_modification_timestamp
            .map(|time| Duration::new(time.seconds, time.nanoseconds));
        Ok(Stat {
            kind: kind(stat.type_),
            size: stat.size,
            modified: UNIX_EPOCH + since_epoch.unwrap_or_default(),
        })
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Kind)>> {
        let directory = self.open_at(path, OpenFlags::DIRECTORY)?;
        let stream = directory.read_directory().map_err(io_error)?;
        let mut entries = Vec::new();
        while let Some(entry) = stream.read_directory_entry().map_err(io_error)? {
            let kind = match entry.type_ {
                DescriptorType::Unknown => self.stat(&format!("{path}/{}", entry.name))?.kind,
                known => kind(known),
            };
            entries.push((entry.name, kind));
        }
        Ok(entries)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = self.open_at(path, OpenFlags::empty())?;
        let mut content = Vec::new();
        loop {
            let wanted = content.len().clamp(FIRST_READ, LARGEST_READ) as u64;
            let (chunk, ended) = file.read(wanted, content.len() as u64).map_err(io_error)?;
            content.extend_from_slice(&chunk);
            if ended || chunk.is_empty() {
                return Ok(content);
            }
        }
    }

    fn read_link(&self, path: &str) -> io::Result<String> {
        self.0.readlink_at(path).map_err(io_error)
    }
}

fn kind(descriptor: DescriptorType) -> Kind {
    match descriptor {
        DescriptorType::RegularFile => Kind::File,
        DescriptorType::Directory => Kind::Directory,
        DescriptorType::SymbolicLink => Kind::Symlink,
        _ => Kind::Special,
    }
}

fn io_error(code: ErrorCode) -> io::Error {
    match code {
        ErrorCode::NoEntry => io::ErrorKind::NotFound.into(),
        other => io::Error::other(other.message()),
    }
}
