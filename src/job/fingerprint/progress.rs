//! Progress reports, which depend on caches and scheduling rather than on the failure.

use std::borrow::Cow;

use super::cursor::{Cursor, Word, words};
use super::role::is_failure_word;

const BUILD_VERBS: &str = "compiling checking building built linking generating scanning \
    consolidate documenting fresh downloading downloaded fetching installing adding updating \
    locking blocking";

/// A step that a warm build skips. The verb alone is not enough: a script's `Checking users`
/// shows how far it got.
pub fn is_build_step(line: &str) -> bool {
    let start = Cursor::new(line, 0).spaces();
    let meter = percentage(start).or_else(|| fraction(start.text("[")?)?.text("]"));
    let verb = meter.unwrap_or(start).spaces();
    let Some(end) = verb.run(5..=12, u8::is_ascii_alphabetic) else {
        return false;
    };
    let word = Word::new(verb.up_to(end));
    if end.text(" ").is_none() || !word.is_in(BUILD_VERBS) {
        return false;
    }
    let names_version = || {
        words(line).any(|(at, _)| {
            let major = Cursor::new(line, at).text("v").and_then(Cursor::integer);
            major.is_some_and(|end| end.text(".").is_some())
        })
    };
    let is_right_aligned = start.at > 0 && end.at == 12;
    let is_laid_out_as_step = (meter.is_some() || is_right_aligned) && !word.is_in("checking");
    // The first word is a name, and may be `thiserror`.
    let failed = || {
        line[end.at..]
            .split_whitespace()
            .skip(1)
            .any(|word| is_failure_word(&Word::new(word.trim_end_matches(':').as_bytes())))
    };
    (is_laid_out_as_step || names_version()) && !failed()
}

/// Sorts a row of one-character results such as `..F.E`, and drops the percentage after it.
pub fn with_sorted_marks(line: &str) -> Cow<'_, str> {
    let trimmed = line.trim_end();
    let before_percentage = trimmed
        .strip_suffix("%]")
        .and_then(|rest| rest.rsplit_once('['))
        .map(|(before, _)| before.trim_end());
    let row = before_percentage.unwrap_or(trimmed);
    let label = row.trim_end_matches(['.', 'F', 'E', 'S', 's', 'x', 'X', '*']);
    let stands_alone = label.is_empty() || (before_percentage.is_some() && label.ends_with(' '));
    if !stands_alone {
        return line.into();
    }
    let mut marks: Vec<char> = row[label.len()..].chars().collect();
    marks.sort_unstable();
    label.chars().chain(marks).collect::<String>().into()
}

/// A result's place in the run: `(2/5)`, `[ 40%]`, `2/5 Test`, `2)` or `ok 2`.
pub fn ordinal<'a>(start: Cursor<'a>, previous: &Word) -> Option<Cursor<'a>> {
    let number = start.integer()?;
    if start.starts_line() {
        return fraction(start).or_else(|| number.text(")"));
    }
    if matches!(start.previous_mark(), Some(b'(' | b'[')) {
        let end = fraction(start).or_else(|| number.text("%"))?;
        return end.one_of(")]").map(|_| end);
    }
    number.word_end().filter(|_| previous.as_bytes() == b"ok")
}

fn fraction(start: Cursor) -> Option<Cursor> {
    start.spaces().integer()?.text("/")?.integer()
}

fn percentage(start: Cursor) -> Option<Cursor> {
    start.text("[")?.spaces().integer()?.text("%]")
}
