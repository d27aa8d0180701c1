//! Source excerpts with a numbered gutter. Their numbers and context move with any nearby edit.

use super::cursor::Cursor;
use super::lines;

pub struct Excerpts {
    /// Without an underline anywhere, `1 | text` is a table row.
    present: bool,
    /// The other common layout: `3: code`, with `=>` before the line in question.
    has_arrows: bool,
}

impl Excerpts {
    pub fn of(output: &str) -> Self {
        let has_bar = output.contains('|') || output.contains('│');
        let present = has_bar && lines::plain(output).any(|line| is_underline(&line.text));
        let has_arrows = output.contains("=> ")
            && lines::plain(output)
                .any(|line| arrow(&line.text).and_then(numbered_with_colon).is_some());
        Self { present, has_arrows }
    }

    /// The line without its number, or `None` if it is only context.
    pub fn without_gutter<'a>(&self, line: &'a str, next: &str) -> Option<&'a str> {
        if self.has_arrows {
            if let Some(code) = arrow(line).and_then(numbered_with_colon) {
                return Some(&line[code.at..]);
            }
            if numbered_with_colon(Cursor::new(line, 0)).is_some() {
                return None;
            }
        }
        if !self.present {
            return Some(line);
        }
        let start = Cursor::new(line, 0).spaces();
        let pointer = start.any_text(&[">", "❯"]);
        let Some(number) = pointer.unwrap_or(start).spaces().integer() else {
            let is_padding = bar(start).is_some_and(|end| end.spaces().rest().is_empty());
            return (!is_padding).then_some(line);
        };
        if bar(number.spaces()).is_some() {
            return (pointer.is_some() || is_underline(next)).then(|| &line[number.at..]);
        }
        let suggests_edit = number.any_text(&[" + ", " - ", " ~ "]).is_some();
        Some(if suggests_edit { &line[number.at..] } else { line })
    }
}

pub fn is_excerpt(line: &str) -> bool {
    let start = Cursor::new(line, 0).spaces();
    let number = start.maybe(|start| start.any_text(&[">", "❯"])).spaces();
    bar(number.maybe(Cursor::integer).spaces()).is_some()
}

fn is_underline(line: &str) -> bool {
    bar(Cursor::new(line, 0).spaces()).is_some_and(|end| {
        let marks = line[end.at..].trim_start_matches([' ', '\t', '|', '_', '-', '~']);
        marks.starts_with('^')
    })
}

fn arrow(line: &str) -> Option<Cursor<'_>> {
    Cursor::new(line, 0).spaces().text("=>")
}

fn numbered_with_colon(start: Cursor) -> Option<Cursor> {
    start.text(" ")?.spaces().integer()?.text(":")?.word_end()
}

fn bar(start: Cursor) -> Option<Cursor> {
    start.any_text(&["|", "│"])
}
