//! Reads the files of one run, a line at a time.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::row::Row;
use super::rows::{Added, Place, Rows, Side};
use crate::input::Input;
use crate::job_end::JobEnd;
use crate::text;

/// A row may hold the largest answer, which JSON's escapes make longer still.
pub const MAX_ROW: u64 = 128 << 20;

/// What was read of one run, and what of it doesn't count.
#[derive(Default, Serialize)]
pub struct Reading {
    pub files: Vec<String>,
    pub empty_files: Vec<String>,
    /// Those that end in the middle of a row.
    pub cut_files: Vec<String>,
    pub duplicate_rows: u64,
    pub replaced_errors: u64,
}

pub fn read(files: &[Input], side: Side, rows: &Rows, with_content: bool) -> Result<Reading> {
    let names = files.iter().map(|input| input.name.clone()).collect();
    let mut reading = Reading { files: names, ..Reading::default() };
    let mut has_rows = false;
    for (input, file) in files.iter().zip(0..) {
        let mut lines = Lines::open(input).map_err(JobEnd::blame_input)?;
        let mut is_empty = true;
        while let Some(row) = lines.next_row(with_content).map_err(JobEnd::blame_input)? {
            is_empty = false;
            let place = Place { file, line: lines.number };
            match rows.add(side, place, &row)? {
                Added::New => {}
                Added::Retry => reading.replaced_errors += 1,
                Added::Duplicate => reading.duplicate_rows += 1,
                Added::Contradicts(earlier, how) => {
                    return Err(contradiction(files, &row, [earlier, place], how));
                }
            }
        }
        has_rows |= !is_empty;
        if lines.is_cut {
            reading.cut_files.push(input.name.clone());
        } else if is_empty {
            reading.empty_files.push(input.name.clone());
        }
    }
    if !has_rows {
        let names = text::list_some(&reading.files, 3);
        let whole = if reading.cut_files.is_empty() { "" } else { "whole " };
        return Err(JobEnd::invalid(format!(
            "there is no {whole}row in {names}; see whether the batch that wrote it failed"
        )));
    }
    reading.replaced_errors += rows.drop_mended_lines(side)?;
    Ok(reading)
}

fn contradiction(files: &[Input], row: &Row, places: [Place; 2], how: &str) -> anyhow::Error {
    let [first, second] =
        places.map(|place| format!("line {} of {}", place.line, files[place.file as usize].name));
    JobEnd::invalid(format!(
        "{first} and {second} are the same attempt at {}, but {how}; compare two runs with \
         --against, and give different cases different ids or groups",
        row.name().exact()
    ))
}

impl Reading {
    pub fn warnings(&self) -> Vec<String> {
        let cut = self.cut_files.iter().map(|file| {
            format!("The last line of {file} is cut short and left out: its run did not finish.")
        });
        let empty = self.empty_files.iter().map(|file| format!("There is no row in {file}."));
        let files = text::list_some(&self.files, 3);
        let duplicates = (self.duplicate_rows > 0).then(|| {
            let rows = text::count(self.duplicate_rows, "duplicate row");
            format!("Left out {rows} of {files}: each attempt at a case counts once.")
        });
        let replaced = (self.replaced_errors > 0).then(|| {
            let errors = text::count(self.replaced_errors, "error");
            format!("Left out {errors} of {files} that a retry replaced.")
        });
        cut.chain(empty).chain(duplicates).chain(replaced).collect()
    }
}

struct Lines<'a> {
    name: &'a str,
    reader: BufReader<Box<dyn Read + Send>>,
    buffer: Vec<u8>,
    number: u32,
    is_cut: bool,
}

impl<'a> Lines<'a> {
    fn open(input: &'a Input) -> Result<Self> {
        let reader = BufReader::with_capacity(64 << 10, input.open()?);
        Ok(Self { name: &input.name, reader, buffer: Vec::new(), number: 0, is_cut: false })
    }

    fn next_row(&mut self, with_content: bool) -> Result<Option<Row>> {
        while self.read_line()? {
            // On any line, since files are joined with `cat`.
            let line = self.buffer.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.buffer);
            let line = line.trim_ascii();
            if line.is_empty() {
                continue;
            }
            self.is_cut = !self.buffer.ends_with(b"\n")
                && line.starts_with(b"{")
                && serde_json::from_slice::<IgnoredAny>(line).is_err();
            if self.is_cut {
                break;
            }
            let row = Row::parse(line, with_content);
            let mut row = row.with_context(|| format!("line {} of {}", self.number, self.name))?;
            if row.line == 0 {
                row.line = self.number;
            }
            return Ok(Some(row));
        }
        Ok(None)
    }

    /// Returns false at the end of the file.
    fn read_line(&mut self) -> Result<bool> {
        let name = self.name;
        self.buffer.clear();
        self.number = self.number.saturating_add(1);
        let size = self.reader.by_ref().take(MAX_ROW + 1).read_until(b'\n', &mut self.buffer);
        let size = size.with_context(|| format!("cannot read {name}"))? as u64;
        ensure!(
            size <= MAX_ROW,
            "line {} of {name} is longer than the limit of {}",
            self.number,
            ByteSize(MAX_ROW)
        );
        ensure!(
            !self.buffer.starts_with(b"\xff\xfe") && !self.buffer.starts_with(b"\xfe\xff"),
            "{name} is UTF-16; save it with the UTF-8 encoding"
        );
        Ok(size > 0)
    }
}
