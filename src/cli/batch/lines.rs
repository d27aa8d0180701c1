//! Reads the cases of a batch, one at a time, without looking into them.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;

use super::args::Shard;
use super::table::Table;
use crate::grader::MAX_ANSWER;
use crate::input::Input;

pub struct Lines {
    input: Input,
    /// Opened by the first read, since opening a FIFO blocks too.
    reader: Option<Reader>,
    shard: Option<Shard>,
    /// What a table must have.
    columns: Vec<String>,
    /// In all shards.
    cases: u64,
}

enum Reader {
    Json(JsonLines),
    Table(Box<Table>),
}

#[derive(Clone)]
pub struct Line {
    /// Counted from 1, as an editor or a spreadsheet does.
    pub number: u64,
    /// How far into the file it ends.
    pub end: u64,
    /// JSON, or why there is none.
    pub content: Result<Vec<u8>, String>,
    /// It was a row of a table, so each of its values is text.
    pub is_from_table: bool,
}

impl Lines {
    pub fn new(input: Input, shard: Option<Shard>, columns: Vec<String>) -> Self {
        Self { input, reader: None, shard, columns, cases: 0 }
    }

    /// The next line of this shard that isn't blank.
    pub fn next(&mut self) -> Result<Option<Line>> {
        if self.reader.is_none() {
            self.reader = Some(self.open()?);
        }
        while let Some(line) = self.read().with_context(|| self.input.failure())? {
            if line.content.as_ref().is_ok_and(|content| content.trim_ascii().is_empty()) {
                continue;
            }
            self.cases += 1;
            if self.shard.is_none_or(|shard| shard.holds(self.cases - 1)) {
                return Ok(Some(line));
            }
        }
        // A step that should have written the answers may have failed.
        ensure!(self.cases > 0, "{} holds no case, so nothing was graded", self.input.name);
        Ok(None)
    }

    fn read(&mut self) -> Result<Option<Line>> {
        match self.reader.as_mut().expect("it was just opened") {
            Reader::Json(lines) => lines.next(),
            Reader::Table(table) => table.next(),
        }
    }

    fn open(&self) -> Result<Reader> {
        let mut reader = BufReader::with_capacity(64 << 10, self.input.open()?);
        let start = reader.fill_buf().with_context(|| self.input.failure())?;
        if start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff") {
            bail!("{} is UTF-16; save it with the UTF-8 encoding", self.input.name);
        }
        let ending = self.input.path.as_ref().and_then(|path| path.extension());
        match ending.map(|ending| ending.to_ascii_lowercase()).as_ref().and_then(|it| it.to_str()) {
            Some("csv" | "tsv") => {
                let table = Table::open(reader, &self.columns);
                Ok(Reader::Table(table.with_context(|| self.input.failure())?.into()))
            }
            Some("xlsx" | "xls" | "ods" | "parquet") => {
                bail!("{} can't be read as it is; save it as CSV UTF-8", self.input.name)
            }
            _ => Ok(Reader::Json(JsonLines { reader, number: 0, bytes: 0 })),
        }
    }
}

struct JsonLines {
    reader: BufReader<Box<dyn Read + Send>>,
    number: u64,
    bytes: u64,
}

impl JsonLines {
    fn next(&mut self) -> Result<Option<Line>> {
        let mut content = Vec::new();
        let mut size = (&mut self.reader).take(MAX_ANSWER + 1).read_until(b'\n', &mut content)?;
        if size == 0 {
            return Ok(None);
        }
        let is_too_long = size as u64 > MAX_ANSWER && !content.ends_with(b"\n");
        if is_too_long {
            size += self.reader.skip_until(b'\n')?;
        }
        // On any line, since files are joined with `cat`.
        if content.starts_with("\u{feff}".as_bytes()) {
            content.drain(..3);
        }
        self.number += 1;
        self.bytes += size as u64;
        let content = match is_too_long {
            true => Err(format!("it is longer than the limit of {}", ByteSize(MAX_ANSWER))),
            false => Ok(content),
        };
        Ok(Some(Line { number: self.number, end: self.bytes, content, is_from_table: false }))
    }
}
