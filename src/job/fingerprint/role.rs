//! Finds where a line stops framing and starts saying what went wrong.
//!
//! The same text can be noise or substance: `30s` after `finished in`, or after `expected`.

use super::cursor::{Cursor, Word, words};

/// Later roles are masked less.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Role {
    Frame,
    /// After a word that reports a failure.
    Message,
    /// Compared or quoted.
    Value,
}

pub struct Roles {
    message_from: usize,
    values_from: usize,
    pub mentions_failure: bool,
    /// Part of a diff or of an expected/actual block, where order and spacing matter.
    pub is_listing: bool,
}

impl Roles {
    pub fn of(line: &str) -> Self {
        let start = Cursor::new(line, 0).spaces();
        let (mut failure, mut comparison) = (None, None);
        let mut states_limit = false;
        for (at, text) in words(line) {
            let end = Cursor::new(line, at + text.len());
            let word = Word::new(text);
            if failure.is_none() && is_failure_word(&word) {
                failure = Some(end.at);
            }
            states_limit |= is_limit_word(&word);
            if comparison.is_none() && introduces_value(&word, end) {
                comparison = Some((at, end));
            }
        }
        let is_labelled = comparison.is_some_and(|(at, end)| at == start.at && is_label(end));
        let is_listing = is_labelled || is_diff(start);
        let has_operator = line.contains('=')
            && [" == ", " != ", " === ", " !== ", " <= ", " >= "]
                .iter()
                .any(|operator| line.contains(operator));
        let is_diff_header = start.any_text(&["--- ", "+++ "]).is_some() && line.contains('\t');
        let values_from = if is_diff_header {
            None
        } else if is_listing {
            Some(0)
        } else if has_operator || states_limit {
            // The measured side comes first, before any word could announce it.
            Some(failure.unwrap_or(0))
        } else {
            comparison.map(|(_, end)| end.at)
        };
        Self {
            message_from: failure.unwrap_or(usize::MAX),
            values_from: values_from.unwrap_or(usize::MAX),
            mentions_failure: failure.is_some(),
            is_listing,
        }
    }

    pub fn at(&self, offset: usize) -> Role {
        if offset >= self.values_from {
            Role::Value
        } else if offset >= self.message_from {
            Role::Message
        } else {
            Role::Frame
        }
    }
}

pub fn is_failure_word(word: &Word) -> bool {
    let word = word.as_bytes();
    word.starts_with(b"fail")
        || word.ends_with(b"error")
        || word.ends_with(b"exception")
        || matches!(word, b"errors" | b"fatal" | b"panic" | b"panicked")
        || matches!(word, b"invalid" | b"cannot" | b"wrong" | b"bad")
}

fn is_limit_word(word: &Word) -> bool {
    matches!(
        word.as_bytes(),
        b"exceeds" | b"exceeded" | b"budget" | b"threshold" | b"slow" | b"slower" | b"under"
    )
}

fn introduces_value(word: &Word, end: Cursor) -> bool {
    match word.as_bytes() {
        b"got" | b"want" | b"wanted" | b"actual" | b"received" | b"returned" | b"differ"
        | b"differs" | b"mismatch" | b"must" | b"unexpected" => true,
        b"left" | b"right" | b"found" | b"was" | b"have" => is_label(end),
        word => word.starts_with(b"assert") || word.starts_with(b"expect"),
    }
}

fn is_label(end: Cursor) -> bool {
    end.spaces().text(":").is_some()
}

fn is_diff(start: Cursor) -> bool {
    let is_rule_or_arrow = start.any_text(&["--", "++", "->", ">>"]).is_some();
    let is_marked = start.one_of("+-").is_some() || start.any_text(&["< ", "> "]).is_some();
    (is_marked && !is_rule_or_arrow) || start.text("E  ").is_some()
}
