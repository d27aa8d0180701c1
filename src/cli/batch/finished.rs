//! The file of `--resume`: the rows that are done, and the place where new ones are added.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Deserialize;

use crate::context::RunContext;
use crate::record::Outcome;
use crate::results::MAX_ROW;

/// A temporary database keeps only a few pages in memory, however many rows there are.
const SCHEMA: &str = "PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; BEGIN;
    CREATE TABLE rows (line, attempt, key, row, PRIMARY KEY (line, attempt))";

pub struct Finished {
    name: String,
    file: Mutex<File>,
    rows: Mutex<Connection>,
    /// The shell sends the rows there too, as with `>>`.
    pub is_stdout: bool,
}

#[derive(Deserialize)]
struct Saved {
    line: i64,
    attempt: Option<u32>,
    result: Outcome,
    key: Option<String>,
}

impl Finished {
    pub fn open(path: &Path, name: String, context: &RunContext) -> Result<Self> {
        ensure!(!path.exists() || path.is_file(), "--resume needs a file, and {name} is none");
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.with_context(|| format!("cannot open {name}"))?;
        ensure!(file.try_lock().is_ok(), "another batch is adding to {name}; give each its own");
        let (own, stdout) = (file.metadata()?, std::fs::metadata("/dev/stdout"));
        let is_stdout = stdout.is_ok_and(|it| (it.dev(), it.ino()) == (own.dev(), own.ino()));
        let rows = Connection::open("")?;
        rows.execute_batch(SCHEMA)?;
        index(&file, &name, &rows, context)?;
        Ok(Self { name, file: file.into(), rows: rows.into(), is_stdout })
    }

    pub fn is_empty(&self) -> Result<bool> {
        let rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(!rows.prepare("SELECT 1 FROM rows")?.exists([])?)
    }

    /// The row of an attempt that has a pass or a fail.
    pub fn row(&self, line: u64, attempt: u32, key: &str) -> Result<Option<String>> {
        let rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        let found: Option<(String, String)> = rows
            .prepare_cached("SELECT key, row FROM rows WHERE (line, attempt) = (?, ?)")?
            .query_row(params![line as i64, attempt], |found| Ok((found.get(0)?, found.get(1)?)))
            .optional()?;
        ensure!(
            found.as_ref().is_none_or(|(saved, _)| saved == key),
            "the row for line {line} in {} was made with another case, checks, agent, --group-by or --label; undo that change, or give --resume a new file",
            self.name
        );
        Ok(found.map(|(_, row)| row))
    }

    pub fn add(&self, row: &str) -> Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(row.as_bytes()).with_context(|| format!("cannot add to {}", self.name))
    }
}

fn index(mut file: &File, name: &str, rows: &Connection, context: &RunContext) -> Result<()> {
    let mut insert = rows.prepare("REPLACE INTO rows VALUES (?, ?, ?, ?)")?;
    let (mut reader, mut bytes, mut offset) = (BufReader::new(file), Vec::new(), 0);
    for number in 1_u64.. {
        context.check()?;
        bytes.clear();
        let size = (&mut reader).take(MAX_ROW).read_until(b'\n', &mut bytes)? as u64;
        let row = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let is_last = !bytes.ends_with(b"\n") && size < MAX_ROW;
        match serde_json::from_slice::<Saved>(row) {
            Ok(Saved { result: Outcome::Error, .. }) => {}
            Ok(Saved { line, attempt, key: Some(key), .. }) => {
                let row = format!("{}\n", str::from_utf8(row)?);
                insert.execute(params![line, attempt.unwrap_or(1), key, row])?;
            }
            Err(_) if row.is_empty() => {}
            // The process was killed in the middle of this row.
            Err(error)
                if is_last && error.is_eof() && (number > 1 || row.contains_str("\"line\":")) =>
            {
                return Ok(file.set_len(offset)?);
            }
            _ => bail!("{name}:{number} is not a row with a `key`, as a batch prints it"),
        }
        if is_last {
            return Ok(file.write_all(if size > 0 { b"\n" } else { b"" })?);
        }
        offset += size;
    }
    Ok(())
}
