//! File access straight through WASI.
//!
//! With `std::fs` linked, libc and the preview 1 adapter set up their file tables in every fresh
//! instance, even if it reads no file. That takes longer than checking a short answer.

use std::io::{Error, ErrorKind, Result};
use std::path::Path;

use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};

const CHUNK_BYTES: u64 = 1 << 20;

pub fn is_regular_file(path: &Path) -> Result<bool> {
    let (root, path) = split_at_preopen(path)?;
    let stat = root.stat_at(PathFlags::SYMLINK_FOLLOW, &path).map_err(to_io_error)?;
    Ok(stat.type_ == DescriptorType::RegularFile)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let (root, path) = split_at_preopen(path)?;
    let file = root
        .open_at(PathFlags::SYMLINK_FOLLOW, &path, OpenFlags::empty(), DescriptorFlags::READ)
        .map_err(to_io_error)?;
    let mut content = Vec::new();
    loop {
        let (chunk, at_end) = file.read(CHUNK_BYTES, content.len() as u64).map_err(to_io_error)?;
        content.extend(chunk);
        if at_end {
            return Ok(content);
        }
    }
}

/// The open folder that holds `path`, and the way from there.
fn split_at_preopen(path: &Path) -> Result<(Descriptor, String)> {
    get_directories()
        .into_iter()
        .find_map(|(root, name)| match path.strip_prefix(name).ok()?.to_str()? {
            "" => Some((root, ".".into())),
            rest => Some((root, rest.into())),
        })
        .ok_or_else(|| to_io_error(ErrorCode::NotPermitted))
}

fn to_io_error(code: ErrorCode) -> Error {
    match code {
        ErrorCode::NoEntry => ErrorKind::NotFound.into(),
        ErrorCode::NotDirectory => ErrorKind::NotADirectory.into(),
        ErrorCode::NotPermitted => Error::other("it is outside the files that this grader may see"),
        other => Error::other(other.name()),
    }
}
