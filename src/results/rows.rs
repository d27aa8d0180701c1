//! The rows that count, each once and in the order of their cases. They lie in a temporary
//! database, which SQLite unlinks at once and of which it keeps only a few pages in memory.

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::value::RawValue;

use super::row::{CaseName, Row};
use crate::record::Outcome;

/// `group_key` and `id_key` are JSON or empty. `case_line` is the line of a case with no id, and
/// otherwise 0. An `ungraded` row is an error that no grader saw. `passed` is null for any error.
/// `digest` is the row's own `key`.
const SCHEMA: &str = "
    PRAGMA temp_store = FILE;
    PRAGMA journal_mode = OFF;
    BEGIN;
    CREATE TABLE rows (
        group_key, id_key, case_line, side, line, attempt, file, file_line, passed, ungraded, row,
        digest
    );
    CREATE UNIQUE INDEX by_case ON rows (group_key, id_key, case_line, side, line, attempt);
    CREATE INDEX ungraded ON rows (side, file, line, attempt) WHERE ungraded;";

const FAILURE: &str = "cannot keep the rows in a temporary file; set TMPDIR to a folder with room";

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    New,
    /// The run that `--against` names.
    Old,
}

/// Where a row was read.
#[derive(Clone, Copy)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

pub enum Added {
    New,
    Duplicate,
    /// One of the two is an error and the other its retry, which alone counts.
    Retry,
    /// The two can't be of one run. The text says why.
    Contradicts(Place, &'static str),
}

pub enum Visit<'a> {
    Row(Side, &'a Row),
    EndOfCase(&'a CaseName),
    EndOfGroup(Option<&'a RawValue>),
}

pub struct Rows {
    database: Connection,
}

impl Rows {
    pub fn new() -> Result<Self> {
        let database = Connection::open("").context(FAILURE)?;
        database.execute_batch(SCHEMA).context(FAILURE)?;
        Ok(Self { database })
    }

    pub fn add(&self, side: Side, place: Place, row: &Row) -> Result<Added> {
        self.try_add(side, place, row).context(FAILURE)
    }

    fn try_add(&self, side: Side, place: Place, row: &Row) -> Result<Added> {
        let statement = |sql| self.database.prepare_cached(sql);
        let (group, id, case_line) = key(row);
        let (side, line, attempt) = (side == Side::Old, row.line, row.attempt.unwrap_or(1));
        let passed = (row.result != Outcome::Error).then_some(row.result == Outcome::Pass);
        let ungraded = passed.is_none() && row.verdicts.is_empty();
        let (Place { file, line: at }, json) = (place, serde_json::to_string(row)?);

        let earlier: Option<(Place, Option<bool>, bool, Option<bool>)> = statement(
            "SELECT file, file_line, passed, row = ?, digest != ? FROM rows
             WHERE (group_key, id_key, case_line, side, line, attempt) = (?, ?, ?, ?, ?, ?)",
        )?
        .query_row(params![json, row.key, group, id, case_line, side, line, attempt], |found| {
            let at = Place { file: found.get(0)?, line: found.get(1)? };
            Ok((at, found.get(2)?, found.get(3)?, found.get(4)?))
        })
        .optional()?;
        let added = match (earlier, passed) {
            (None, _) => Added::New,
            // Another batch's pass must not replace an error. Only `--resume` changes a key, when
            // it adds the row of a mended case to the file that has its error.
            (Some((at, before, _, Some(true))), _) if before.is_some() || at.file != file => {
                return Ok(Added::Contradicts(at, "their cases or checks differ"));
            }
            (Some((_, None, false, _)), _) => Added::Retry,
            // Only errors are tried again, so the verdict is the later row wherever it stands.
            (Some((_, Some(_), ..)), None) => return Ok(Added::Retry),
            (Some((at, before, ..)), _) if before != passed => {
                return Ok(Added::Contradicts(at, "one passed and one failed"));
            }
            (Some(_), _) => return Ok(Added::Duplicate),
        };
        statement("REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
            params![
                group, id, case_line, side, line, attempt, file, at, passed, ungraded, json,
                row.key
            ],
        )?;
        Ok(added)
    }

    /// A line that could not be read gave no id or no group, so its retry has another key. This
    /// drops each such error whose file has a row for the same line, and returns their number.
    pub fn drop_mended_lines(&self, side: Side) -> Result<u64> {
        let sql = "
            DELETE FROM rows WHERE rowid IN (
                SELECT bad.rowid FROM rows AS retry CROSS JOIN rows AS bad INDEXED BY ungraded
                WHERE retry.side = ? AND bad.ungraded AND bad.rowid != retry.rowid
                AND (bad.side, bad.file, bad.line, bad.attempt)
                    = (retry.side, retry.file, retry.line, retry.attempt)
                AND bad.group_key IN ('', retry.group_key) AND bad.id_key IN ('', retry.id_key)
            )";
        Ok(self.database.execute(sql, [side == Side::Old]).context(FAILURE)? as u64)
    }

    /// Goes through the groups, and the cases of each. A case has the rows of both sides.
    pub fn visit(&self, mut visitor: impl FnMut(Visit)) -> Result<()> {
        let sql = "SELECT side, row FROM rows ORDER BY group_key, id_key, case_line, side, line";
        let mut statement = self.database.prepare(sql).context(FAILURE)?;
        let mut found = statement.query([]).context(FAILURE)?;
        let mut next = || -> Result<Option<(Side, Row)>> {
            let Some(found) = found.next().context(FAILURE)? else { return Ok(None) };
            let side = if found.get(0)? { Side::Old } else { Side::New };
            Ok(Some((side, serde_json::from_str(found.get_ref(1)?.as_str()?)?)))
        };
        let mut current = next()?;
        while let Some((side, row)) = current {
            visitor(Visit::Row(side, &row));
            current = next()?;
            let following = current.as_ref().map(|(_, row)| key(row));
            if following != Some(key(&row)) {
                visitor(Visit::EndOfCase(&row.name()));
            }
            if following.map(|(group, ..)| group) != Some(key(&row).0) {
                visitor(Visit::EndOfGroup(row.group.as_deref()));
            }
        }
        Ok(())
    }
}

/// What makes a case: its group, and its id or else its line.
fn key(row: &Row) -> (&str, &str, u32) {
    let group = row.group.as_deref().map_or("", RawValue::get);
    row.id.as_deref().map_or((group, "", row.line), |id| (group, id.get(), 0))
}
