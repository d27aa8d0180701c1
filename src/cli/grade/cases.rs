//! Reads the lines of a batch, one at a time.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Input;
use super::args::Shard;
use crate::grader::MAX_ANSWER;
use crate::text;

pub struct Lines {
    input: Input,
    /// Opened by the first read, since opening a FIFO blocks too.
    reader: Option<BufReader<Box<dyn Read + Send>>>,
    shard: Option<Shard>,
    number: u64,
    /// In all shards.
    cases: u64,
    bytes: u64,
}

pub struct Line {
    /// Counted from 1, as an editor does.
    pub number: u64,
    /// How far into the file it ends.
    pub end: u64,
    /// None if it is too long to read.
    content: Option<Vec<u8>>,
}

impl Lines {
    pub fn new(input: Input, shard: Option<Shard>) -> Self {
        Self { input, reader: None, shard, number: 0, cases: 0, bytes: 0 }
    }

    /// The next line of this shard that isn't blank.
    pub fn next(&mut self) -> Result<Option<Line>> {
        while let Some(line) = self.read()? {
            if line.content.as_ref().is_some_and(|content| content.trim_ascii().is_empty()) {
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
        let reader = match &mut self.reader {
            Some(reader) => reader,
            unopened => unopened.insert(BufReader::with_capacity(64 << 10, self.input.open()?)),
        };
        let failure = || format!("cannot read {}", self.input.name);
        let mut content = Vec::new();
        let mut size =
            reader.take(MAX_ANSWER + 1).read_until(b'\n', &mut content).with_context(failure)?;
        if size == 0 {
            return Ok(None);
        }
        if self.number == 0
            && (content.starts_with(b"\xff\xfe") || content.starts_with(b"\xfe\xff"))
        {
            bail!("{} is UTF-16; save it with the UTF-8 encoding", self.input.name);
        }
        let is_too_long = size as u64 > MAX_ANSWER && !content.ends_with(b"\n");
        if is_too_long {
            size += reader.skip_until(b'\n').with_context(failure)?;
        }
        // On any line, since files are joined with `cat`.
        if content.starts_with("\u{feff}".as_bytes()) {
            content.drain(..3);
        }
        self.number += 1;
        self.bytes += size as u64;
        let content = (!is_too_long).then_some(content);
        Ok(Some(Line { number: self.number, end: self.bytes, content }))
    }
}

/// `id` and `data` stay as written, so that no long number is rounded.
#[derive(Deserialize)]
pub struct Case<'a> {
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    #[serde(borrow)]
    pub data: Option<&'a RawValue>,
    task: Option<Value>,
    answer: Option<Value>,
    dir: Option<Value>,
}

impl Line {
    pub fn case(&self) -> Result<Case<'_>> {
        let content = self.content.as_ref();
        let content = content
            .with_context(|| format!("it is longer than the limit of {}", ByteSize(MAX_ANSWER)))?;
        let json = text::decode(content, "it")?.trim_end();
        // Serde would take an array as the fields in order.
        ensure!(
            json.trim_start().starts_with('{'),
            "it is not a JSON object; write each case on one line, as {{\"id\": …, \"answer\": …}}"
        );
        serde_json::from_str(json).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            anyhow!("it is not valid JSON: {cause} at column {}", error.column())
        })
    }

    /// The keys that mean nothing here. One may be a misspelt `answer` or `dir`.
    pub fn unknown_keys(&self) -> Vec<String> {
        let keys: IndexMap<String, IgnoredAny> =
            serde_json::from_slice(self.content.as_deref().unwrap_or_default()).unwrap_or_default();
        let known = ["id", "task", "answer", "data", "dir"];
        keys.into_keys().filter(|key| !known.contains(&key.as_str())).collect()
    }
}

impl Case<'_> {
    pub fn task(&self) -> Result<Option<&str>> {
        string("task", &self.task)
    }

    pub fn answer(&self) -> Result<Option<&str>> {
        string("answer", &self.answer)
    }

    /// The real path of `dir`, which must lie under `base`.
    pub fn directory(&self, base: &Path) -> Result<Option<PathBuf>> {
        let Some(typed) = string("dir", &self.dir)? else { return Ok(None) };
        let name = text::one_line(typed, 200);
        let real = base.join(typed).canonicalize();
        let real = real.with_context(|| format!("cannot enter its `dir`, {name}"))?;
        ensure!(real.starts_with(base), "its `dir`, {name}, lies outside the current folder");
        ensure!(real.is_dir(), "its `dir`, {name}, is not a folder");
        Ok(Some(real))
    }
}

fn string<'a>(key: &str, value: &'a Option<Value>) -> Result<Option<&'a str>> {
    let text = |value: &'a Value| {
        value.as_str().with_context(|| format!("its `{key}` is not a string; put it in quotes"))
    };
    value.as_ref().map(text).transpose()
}
