//! Turns bytes into text that is the same whichever system wrote them.

use std::borrow::Cow;

/// The byte order mark.
pub const BOM: char = '\u{feff}';

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark. The error says what was found.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let text = match bytes {
        [0xff, 0xfe, ..] => Cow::Owned(decode_utf16(bytes, u16::from_le_bytes)?),
        [0xfe, 0xff, ..] => Cow::Owned(decode_utf16(bytes, u16::from_be_bytes)?),
        _ => Cow::Borrowed(str::from_utf8(bytes).map_err(|error| {
            let valid = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
            format!("invalid UTF-8 at {}", position(&valid, valid.len()))
        })?),
    };
    // UTF-16 without a mark can be valid UTF-8, in which no word would ever be found.
    match text.find('\0') {
        Some(offset) => Err(format!("a NUL byte at {}", position(&text, offset))),
        None => Ok(text),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks();
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<String, _>>()
        .ok()
        .filter(|_| rest.is_empty())
        .ok_or_else(|| "invalid UTF-16".into())
}

/// Drops a leading byte order mark and turns CRLF into LF.
pub fn clean(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    if text.contains('\r') { Cow::Owned(text.replace("\r\n", "\n")) } else { Cow::Borrowed(text) }
}

/// `line:column` of a byte offset, from 1, with the column in characters.
pub fn position(text: &str, offset: usize) -> String {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    format!("{line}:{column}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_line_endings_make_no_difference() {
        let files: [&[u8]; 4] =
            [b"a\n", b"\xef\xbb\xbfa\r\n", b"\xff\xfea\0\r\0\n\0", b"\xfe\xff\0a\0\n"];
        for bytes in files {
            assert_eq!(clean(&decode(bytes).unwrap()), "a\n");
        }
    }

    #[test]
    fn undecodable_bytes_are_refused() {
        assert_eq!(decode(b"a\ncaf\xe9").unwrap_err(), "invalid UTF-8 at 2:4");
        assert_eq!(decode(b"a\0b\0").unwrap_err(), "a NUL byte at 1:2");
        assert_eq!(decode(b"\xff\xfea\0b").unwrap_err(), "invalid UTF-16");
    }

    #[test]
    fn column_counts_characters() {
        assert_eq!(position("a\néé!", 6), "2:3");
    }
}
