//! A place in a line, and the small steps that the rules are built from.

use std::ops::RangeInclusive;

/// Rules look no further than this, which keeps a scan linear on any input.
const REACH: usize = 64;

/// Each step returns the place after what it matched, or `None`.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    line: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a str, at: usize) -> Self {
        let line = line.as_bytes();
        Self { line, at }
    }

    pub fn before(self) -> &'a [u8] {
        &self.line[..self.at]
    }

    pub fn rest(self) -> &'a [u8] {
        &self.line[self.at..]
    }

    pub fn up_to(self, end: Self) -> &'a [u8] {
        &self.line[self.at..end.at]
    }

    fn advance(self, count: usize) -> Self {
        let at = self.at + count;
        Self { at, ..self }
    }

    pub fn text(self, text: &str) -> Option<Self> {
        let found = self.rest().starts_with(text.as_bytes());
        found.then(|| self.advance(text.len()))
    }

    pub fn any_text(self, texts: &[&str]) -> Option<Self> {
        texts.iter().find_map(|text| self.text(text))
    }

    pub fn one_of(self, bytes: &str) -> Option<Self> {
        let found = bytes.as_bytes().contains(self.rest().first()?);
        found.then(|| self.advance(1))
    }

    pub fn run(self, length: RangeInclusive<usize>, fits: impl Fn(&u8) -> bool) -> Option<Self> {
        let ahead = self.rest().iter().take(length.end() + 1);
        let count = ahead.take_while(|byte| fits(byte)).count();
        length.contains(&count).then(|| self.advance(count))
    }

    pub fn digits(self, length: RangeInclusive<usize>) -> Option<Self> {
        self.run(length, u8::is_ascii_digit)
    }

    pub fn hex_digits(self, length: RangeInclusive<usize>) -> Option<Self> {
        self.run(length, u8::is_ascii_hexdigit)
    }

    pub fn integer(self) -> Option<Self> {
        self.digits(1..=REACH)
    }

    pub fn decimal(self) -> Option<Self> {
        Some(self.integer()?.maybe(|end| end.text(".")?.integer()))
    }

    pub fn spaces(self) -> Self {
        self.maybe(|start| start.run(1..=REACH, u8::is_ascii_whitespace))
    }

    pub fn maybe(self, step: impl FnOnce(Self) -> Option<Self>) -> Self {
        step(self).unwrap_or(self)
    }

    pub fn word_end(self) -> Option<Self> {
        (!self.rest().first().is_some_and(is_word_byte)).then_some(self)
    }

    pub fn follows(self, text: &str) -> bool {
        self.before().ends_with(text.as_bytes())
    }

    /// The nearest byte to the left that is not a space.
    pub fn previous_mark(self) -> Option<u8> {
        let mut behind = self.before().iter().rev().take(REACH).copied();
        behind.find(|byte| !byte.is_ascii_whitespace())
    }

    pub fn starts_line(self) -> bool {
        self.at < REACH && self.previous_mark().is_none()
    }
}

pub fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// A word in lower case, for matching without allocating. Only the end of a long word is kept.
#[derive(Clone, Copy, Default)]
pub struct Word {
    bytes: [u8; 24],
    length: usize,
}

impl Word {
    pub fn new(text: &[u8]) -> Self {
        let mut word = Self::default();
        word.length = text.len().min(word.bytes.len());
        word.bytes[..word.length].copy_from_slice(&text[text.len() - word.length..]);
        word.bytes.make_ascii_lowercase();
        word
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// Whether it is one of the space-separated `words`, which all start with a letter.
    pub fn is_in(&self, words: &str) -> bool {
        let mut words = words.as_bytes().split(|byte| *byte == b' ');
        self.bytes[0].is_ascii_alphabetic() && words.any(|word| word == self.as_bytes())
    }

    /// The last piece of a `snake_case` name.
    pub fn tail(&self) -> Self {
        let mut pieces = self.as_bytes().rsplit(|byte| *byte == b'_');
        Self::new(pieces.next().unwrap_or_default())
    }
}

/// The words of a line, each with its offset.
pub fn words(line: &str) -> impl Iterator<Item = (usize, &[u8])> {
    let mut offset = 0;
    let pieces = line.as_bytes().split(|byte| !is_word_byte(byte));
    pieces.filter_map(move |piece| {
        let start = offset;
        offset += piece.len() + 1;
        (!piece.is_empty()).then_some((start, piece))
    })
}
