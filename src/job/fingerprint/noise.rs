//! Walks one line and masks whatever a rule knows for noise.

use super::cursor::{Cursor, Word, is_word_byte};
use super::position::Files;
use super::role::{Role, Roles};
use super::{identifier, progress, time};

const MASK: u8 = 0;

/// What a rule knows about the word it is offered.
pub struct Context {
    pub role: Role,
    pub is_quoted: bool,
    pub previous: Word,
    /// The line has already said when it was written.
    pub after_timestamp: bool,
    /// The line has already given a measured time, so more figures break it down.
    pub is_timed: bool,
}

/// A line without its noise. The buffers are reused from line to line.
#[derive(Default)]
pub struct Masked {
    pub text: Vec<u8>,
    /// Kept apart rather than masked: results may swap places, but `3/5` is not `4/5`.
    pub ordinals: Vec<u8>,
}

impl Masked {
    pub fn read(&mut self, line: &str, roles: &Roles) {
        self.text.clear();
        self.ordinals.clear();
        let mut quotes = Quotes::default();
        let mut files = Files::default();
        let mut previous = Word::default();
        let mut after_timestamp = false;
        let mut is_timed = false;
        let mut at = 0;
        while let Some(&byte) = line.as_bytes().get(at) {
            let start = Cursor::new(line, at);
            if !is_word_byte(&byte) {
                quotes.see(start);
                self.push_mark(byte, roles.is_listing || quotes.is_open());
                at += 1;
                continue;
            }
            let context = Context {
                role: if quotes.is_open() { Role::Value } else { roles.at(at) },
                is_quoted: quotes.is_open(),
                previous,
                after_timestamp,
                is_timed,
            };
            let length = start.rest().iter().take_while(|byte| is_word_byte(byte)).count();
            let word = &start.rest()[..length];
            let timestamp = time::moment(start, &context);
            let duration = time::duration(start, &context);
            let noise = timestamp
                .or_else(|| files.position(start, &context))
                .or(duration)
                .or_else(|| identifier::random(start, &context))
                .or_else(|| self.set_ordinal_aside(start, &context));
            after_timestamp |= timestamp.is_some();
            is_timed |= duration.is_some();
            if let Some(end) = noise {
                at = self.push_mask(end);
                previous = Word::default();
            } else {
                self.text.extend_from_slice(word);
                previous = Word::new(word);
                files.see(start, &previous, &context);
                at += length;
            }
        }
        if !roles.is_listing {
            self.text.truncate(self.text.trim_ascii_end().len());
        }
    }

    fn set_ordinal_aside<'a>(
        &mut self,
        start: Cursor<'a>,
        context: &Context,
    ) -> Option<Cursor<'a>> {
        let end = progress::ordinal(start, &context.previous)?;
        if context.role == Role::Value {
            return None;
        }
        self.ordinals.extend_from_slice(start.up_to(end));
        self.ordinals.push(b' ');
        Some(end)
    }

    /// Padding and rules are as wide as the noise beside them leaves room for.
    fn push_mark(&mut self, byte: u8, is_exact: bool) {
        if is_exact {
            self.text.push(byte);
        } else if byte.is_ascii_whitespace() {
            if !matches!(self.text.last(), None | Some(b' ' | b'[' | b'(')) {
                self.text.push(b' ');
            }
        } else if !(b"=-*".contains(&byte) && self.text.ends_with(&[byte; 3])) {
            self.text.push(byte);
        }
    }

    /// Returns where reading goes on.
    fn push_mask(&mut self, end: Cursor) -> usize {
        match (self.text.last(), end.rest().first()) {
            // Runners leave out the `(3 ms)` of a quick test.
            (Some(b'('), Some(b')')) | (Some(b'['), Some(b']')) => {
                self.text.pop();
                return end.at + 1;
            }
            // A random number may have either sign.
            (Some(b'-'), _) => {
                self.text.pop();
                self.text.push(MASK);
            }
            _ => self.text.push(MASK),
        }
        end.at
    }
}

#[derive(Default)]
struct Quotes {
    open: Option<u8>,
}

impl Quotes {
    fn is_open(&self) -> bool {
        self.open.is_some()
    }

    fn see(&mut self, place: Cursor) {
        let [mark @ (b'"' | b'\'' | b'`'), ahead @ ..] = place.rest() else {
            return;
        };
        match self.open {
            // Older tools quote `like this'.
            Some(open) if open == *mark || (open, *mark) == (b'`', b'\'') => self.open = None,
            Some(_) => {}
            None => {
                let is_apostrophe = place.before().last().is_some_and(is_word_byte);
                if !is_apostrophe && !ahead.is_empty() {
                    self.open = Some(*mark);
                }
            }
        }
    }
}
