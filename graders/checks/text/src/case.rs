//! Compares text with or without regard to case.

use std::borrow::Cow;

use unicase::UniCase;

/// Text in the form in which it is compared.
pub struct Comparable<'a> {
    original: &'a str,
    form: Cow<'a, str>,
    ignore_case: bool,
}

impl<'a> Comparable<'a> {
    pub fn new(original: &'a str, ignore_case: bool) -> Self {
        let form = if ignore_case { Cow::Owned(fold(original)) } else { Cow::Borrowed(original) };
        Self { original, form, ignore_case }
    }

    /// Where `needle` first occurs, as an offset into the original.
    pub fn find(&self, needle: &str) -> Option<usize> {
        let needle = Comparable::new(needle, self.ignore_case);
        self.form.find(&*needle.form).map(|offset| self.original_offset(offset))
    }

    /// Where the text first differs from `other`, as an offset into the original.
    pub fn first_difference(&self, other: &str) -> Option<usize> {
        let other = Comparable::new(other, self.ignore_case);
        (self.form != other.form).then(|| {
            let shared =
                self.form.bytes().zip(other.form.bytes()).take_while(|(a, b)| a == b).count();
            self.original_offset(self.form.floor_char_boundary(shared))
        })
    }

    /// Folding changes lengths: `ẞ` has three bytes, and its `ss` two.
    fn original_offset(&self, offset: usize) -> usize {
        if !self.ignore_case {
            return offset;
        }
        let mut folded_end = 0;
        for (start, c) in self.original.char_indices() {
            folded_end += if c.is_ascii() { 1 } else { fold(c.encode_utf8(&mut [0; 4])).len() };
            if folded_end > offset {
                return start;
            }
        }
        self.original.len()
    }
}

fn fold(text: &str) -> String {
    UniCase::new(text).to_folded_case()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_is_folded_in_full() {
        for (a, b) in [("STRASSE", "straße"), ("ΟΔΟΣ", "οδος"), ("οδοσ", "οδος"), ("\u{212a}", "k")]
        {
            assert_eq!(Comparable::new(a, true).first_difference(b), None);
            assert!(Comparable::new(a, false).first_difference(b).is_some());
        }
    }

    #[test]
    fn offsets_refer_to_the_original() {
        assert_eq!(Comparable::new("ẞẞ X", true).find("x"), Some(7));
        assert_eq!(Comparable::new("aé", false).first_difference("aè"), Some(1));
        assert_eq!(Comparable::new("A", true).first_difference("ab"), Some(1));
    }
}
