//! The lines that a change adds and removes.

use std::borrow::Cow;

use check_common::encoding::{clean, decode};
use imara_diff::{Algorithm, Diff, InternedInput};

pub struct LineChanges {
    pub added: Vec<AddedLine>,
    pub removed: u64,
}

pub struct AddedLine {
    /// From 1, in the new file.
    pub number: u32,
    bytes: Vec<u8>,
}

impl LineChanges {
    pub fn between(before: &[u8], after: &[u8]) -> Self {
        let (before, after) = (normalise(before), normalise(after));
        let input = InternedInput::new(&*before, &*after);
        let diff = Diff::compute(Algorithm::Myers, &input);
        let added = diff
            .hunks()
            .flat_map(|hunk| hunk.after)
            .map(|index| {
                let line = input.interner[input.after[index as usize]];
                let line = line.strip_suffix(b"\n").unwrap_or(line);
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                AddedLine { number: index + 1, bytes: line.to_vec() }
            })
            .collect();
        Self { added, removed: diff.count_removals().into() }
    }
}

impl AddedLine {
    /// The line as text. If its encoding is unknown, each likely one gives a reading, so that a
    /// banned word is found in Latin-1 and in unmarked UTF-16 too.
    pub fn readings(&self) -> Vec<Cow<'_, str>> {
        let utf8 = String::from_utf8_lossy(&self.bytes);
        if matches!(utf8, Cow::Borrowed(text) if !text.contains('\0')) {
            return vec![utf8];
        }
        let latin1: String =
            self.bytes.iter().filter(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect();
        vec![utf8, latin1.trim_end_matches('\r').to_owned().into()]
    }
}

fn normalise(bytes: &[u8]) -> Cow<'_, [u8]> {
    match decode(bytes) {
        Ok(text) => Cow::Owned(clean(&text).into_owned().into_bytes()),
        Err(_) => Cow::Borrowed(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(before: &[u8], after: &[u8]) -> (Vec<u32>, u64) {
        let changes = LineChanges::between(before, after);
        (changes.added.iter().map(|line| line.number).collect(), changes.removed)
    }

    #[test]
    fn edited_line_is_added_and_removed() {
        assert_eq!(summary(b"a\nb\nc\n", b"a\nB\nc\nd"), (vec![2, 4], 1));
        assert_eq!(summary(b"a\nb\n", b""), (vec![], 2));
    }

    #[test]
    fn bom_and_crlf_change_no_line() {
        assert_eq!(summary(b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n"), (vec![], 0));
    }

    #[test]
    fn different_invalid_bytes_differ() {
        assert_eq!(summary(b"\xe8\n", b"\xe9\n"), (vec![1], 1));
    }
}
