//! Reads CSV as spreadsheets save it, and gives each row as a JSON object of texts.

use std::io::{BufRead, BufReader, Read, Take};

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use csv::ByteRecord;
use serde_json::{Map, Value};

use super::lines::Line;
use super::quotes::Quotes;
use crate::grader::MAX_ANSWER;
use crate::text;

const NOT_UTF_8: &str = "it is not UTF-8 text; save the file as CSV UTF-8";

type File = BufReader<Box<dyn Read + Send>>;

pub struct Table {
    reader: csv::Reader<Take<Quotes<File>>>,
    columns: Vec<String>,
    number: u64,
}

impl Table {
    /// Fails unless it has each of the `wanted` columns.
    pub fn open(mut file: File, wanted: &[String]) -> Result<Self> {
        let delimiter = delimiter(&mut file)?;
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter).has_headers(false).flexible(true);
        let reader = reader.from_reader(Quotes::new(file, delimiter).take(0));
        let mut table = Self { reader, columns: Vec::new(), number: 0 };
        for name in table.record()?.context("it is empty")?.iter() {
            let name = str::from_utf8(name).ok().context(NOT_UTF_8)?.trim().to_owned();
            ensure!(
                name.is_empty() || !table.columns.contains(&name),
                "it has two columns named `{}`; rename one",
                text::one_line(&name, 80)
            );
            table.columns.push(name);
        }
        if let Some(missing) = wanted.iter().find(|name| !table.columns.contains(name)) {
            let columns = text::one_line(&text::list_some(&table.columns, 20), 400);
            bail!("it has no column `{missing}`; its columns are {columns}");
        }
        Ok(table)
    }

    pub fn next(&mut self) -> Result<Option<Line>> {
        let Some(record) = self.record()? else { return Ok(None) };
        let (number, end) = (self.number, self.reader.position().byte());
        Ok(Some(Line { number, end, content: self.object(&record), is_from_table: true }))
    }

    /// The next row that has something in it.
    fn record(&mut self) -> Result<Option<ByteRecord>> {
        let mut record = ByteRecord::new();
        loop {
            self.number += 1;
            self.reader.get_mut().set_limit(MAX_ANSWER);
            let has_record = self.reader.read_byte_record(&mut record)?;
            // The reader takes the limit for the end of the file, so that is checked first.
            ensure!(
                self.reader.get_ref().limit() > 0,
                "row {} is longer than the limit of {}, or a quote in it is never closed",
                self.number,
                ByteSize(MAX_ANSWER)
            );
            ensure!(
                !self.reader.get_ref().get_ref().is_stray,
                "a quote in row {} is not closed at the end of a cell; if it is part of the text, double it and put the cell in quotes",
                self.number
            );
            if !has_record {
                return Ok(None);
            }
            // With one column, an empty cell is a case. The reader itself skips blank lines.
            if self.columns.len() == 1 || !record.as_slice().trim_ascii().is_empty() {
                return Ok(Some(record));
            }
        }
    }

    fn object(&self, record: &ByteRecord) -> Result<Vec<u8>, String> {
        let named = self.columns.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
        let mut beyond = record.iter().skip(self.columns.len());
        if record.len() < named || beyond.any(|cell| !cell.is_empty()) {
            return Err(format!(
                "it has {}, and the first row has {named}; put quotes around a cell with a comma or a line break",
                text::count(record.len(), "cell")
            ));
        }
        let mut object = Map::new();
        for (name, cell) in self.columns.iter().zip(record).filter(|(name, _)| !name.is_empty()) {
            let cell = str::from_utf8(cell).map_err(|_| NOT_UTF_8)?;
            object.insert(name.clone(), cell.replace("\r\n", "\n").into());
        }
        Ok(Value::Object(object).to_string().into_bytes())
    }
}

/// A spreadsheet takes its delimiter from the locale, and may name it in a line of its own.
fn delimiter(file: &mut File) -> Result<u8> {
    if file.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
        file.consume(3);
    }
    let start = file.fill_buf()?;
    if let &[b's', b'e', b'p', b'=', named, b'\r' | b'\n', ..] = start {
        file.consume(6);
        return Ok(named);
    }
    let unquoted = start.trim_ascii_start().split(|byte| *byte == b'"').step_by(2).flatten();
    let header: Vec<_> = unquoted.take_while(|byte| !b"\r\n".contains(byte)).collect();
    let count = |delimiter: &u8| header.iter().filter(|byte| **byte == delimiter).count();
    Ok(b"\t;,".iter().copied().max_by_key(count).expect("there are three"))
}
