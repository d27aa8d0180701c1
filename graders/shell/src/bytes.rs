//! Keeps bytes exact around bashkit, whose variables and text tools hold only UTF-8.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Private-use characters have no case and belong to no class, like high bytes under `LC_ALL=C`.
const STAND_IN_BASE: u32 = 0xE000;

/// Turns each byte into one character, so that a tool working on characters works on bytes.
pub fn widen(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text.to_owned(),
        _ => bytes.iter().copied().map(stand_in).collect(),
    }
}

pub fn stand_in(byte: u8) -> char {
    match char::from_u32(STAND_IN_BASE + u32::from(byte)) {
        Some(wide) if !byte.is_ascii() => wide,
        _ => char::from(byte),
    }
}

/// Replaces each escape for a high byte, as `\xE9` or as `\351`, with that byte's stand-in.
pub fn widen_escapes(text: &str, hexadecimal: bool, octal: bool) -> String {
    let mut widened = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        widened += before;
        let byte = after.get(..3).and_then(|digits| match digits.strip_prefix('x') {
            Some(digits) => u8::from_str_radix(digits, 16).ok().filter(|_| hexadecimal),
            None => u8::from_str_radix(digits, 8).ok().filter(|_| octal),
        });
        if let Some(byte @ 0x80..) = byte {
            widened.push(stand_in(byte));
            rest = &after[3..];
        } else {
            let (escaped, tail) = after.split_at(usize::from(after.starts_with('\\')));
            widened.extend(["\\", escaped]);
            rest = tail;
        }
    }
    widened + rest
}

/// Undoes [`widen`]. `None` if the tool made up a character, whose bytes are then anyone's guess.
pub fn narrow(wide: &[u8]) -> Option<Vec<u8>> {
    if wide.is_ascii() {
        return Some(wide.to_vec());
    }
    let byte = |character: char| match u32::from(character) {
        ascii @ ..0x80 => u8::try_from(ascii).ok(),
        other => u8::try_from(other.checked_sub(STAND_IN_BASE)?).ok(),
    };
    str::from_utf8(wide).ok()?.chars().map(byte).collect()
}

/// Counts the non-UTF-8 bytes that were handed to the interpreter and have not come out again.
///
/// Pipes and redirections deliver them intact. A variable replaces them with U+FFFD, and bashkit
/// does not say when; but then they never arrive, and the count stays above zero.
#[derive(Default)]
pub struct Transit(AtomicUsize);

impl Transit {
    pub fn send(&self, bytes: &[u8]) {
        self.0.fetch_add(count_invalid(bytes), Relaxed);
    }

    pub fn receive(&self, bytes: &[u8]) {
        let under_way = self.0.load(Relaxed);
        if under_way > 0 {
            let rest = under_way.saturating_sub(count_invalid(bytes));
            self.0.store(rest, Relaxed);
        }
    }

    pub fn lost_any(&self) -> bool {
        self.0.load(Relaxed) > 0
    }
}

fn count_invalid(bytes: &[u8]) -> usize {
    if bytes.is_ascii() {
        return 0;
    }
    bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum()
}

/// The bytes that the `\xHH` and octal escapes in `text` stand for, with the rest as it is.
pub fn decode_numeric_escapes(text: &str) -> Vec<u8> {
    let mut decoded = Vec::new();
    let mut rest = text.as_bytes();
    while let Some((&byte, after)) = rest.split_first() {
        let (skip, radix, most) = match (byte, after.first()) {
            (b'\\', Some(b'x')) => (1, 16, 2),
            (b'\\', Some(b'0'..=b'7')) => (0, 8, 3),
            (b'\\', Some(_)) => (1, 8, 0),
            _ => (0, 8, 0),
        };
        let digits = after[skip..].iter().take(most);
        let (count, value) = digits
            .map_while(|&digit| char::from(digit).to_digit(radix))
            .fold((0, 0), |(count, value), digit| (count + 1, value * radix + digit));
        decoded.push(if count == 0 { byte } else { value as u8 });
        rest = &after[skip + count..];
    }
    decoded
}
