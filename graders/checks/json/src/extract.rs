//! Finds the last piece of JSON in prose, in linear time.
//!
//! A piece that is meant as JSON counts even if it is broken. Passing over it would put an earlier
//! draft, or a value from inside it, in the place of the real answer.

use std::ops::Range;

use serde_json::Value;

/// The whole text if it is JSON, else the last fenced block, object or array.
pub fn last_json(text: &str) -> Option<Range<usize>> {
    if parses(text) {
        return Some(0..text.len());
    }
    let mut search = Search { text, last: None };
    let mut from = 0;
    while let Some(block) = next_block(text, from) {
        search.prose(from..block.start);
        search.block(&block);
        from = block.end;
    }
    search.prose(from..text.len());
    search.last
}

fn parses(text: &str) -> bool {
    serde_json::from_str::<Value>(text).is_ok()
}

/// A fenced block of Markdown. One that is never closed runs to the end of the text.
struct Block<'a> {
    start: usize,
    language: &'a str,
    content: Range<usize>,
    end: usize,
}

fn next_block(text: &str, from: usize) -> Option<Block<'_>> {
    let mut lines = text[from..].split_inclusive('\n').scan(from, |offset, line| {
        let start = std::mem::replace(offset, *offset + line.len());
        Some((start..*offset, line))
    });
    let (opening, (fence, language)) =
        lines.find_map(|(range, line)| Some((range, opening_fence(line)?)))?;
    // The closing fence may follow the content on its last line.
    let closing = lines.find(|(_, line)| line.trim_end().ends_with(fence));
    let (content_end, end) = closing.map_or((text.len(), text.len()), |(range, line)| {
        (range.start + line.trim_end().trim_end_matches(['`', '~']).len(), range.end)
    });
    Some(Block { start: opening.start, language, content: opening.end..content_end, end })
}

/// The fence, and the language after it.
fn opening_fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let label = line.trim_start_matches(['`', '~']);
    let fence = &line[..line.len() - label.len()];
    (fence.len() >= 3 && !label.contains(['`', '{', '[']))
        .then(|| (fence, label.split_whitespace().next().unwrap_or_default()))
}

struct Search<'a> {
    text: &'a str,
    last: Option<Range<usize>>,
}

impl Search<'_> {
    fn block(&mut self, block: &Block) {
        let content = &self.text[block.content.clone()];
        if block.language.eq_ignore_ascii_case("json") || parses(content) {
            self.last = Some(block.content.clone());
        } else {
            self.prose(block.content.clone());
        }
    }

    fn prose(&mut self, Range { start: mut from, end }: Range<usize>) {
        while let Some(offset) = self.text[from..end].find(['{', '[']) {
            let start = from + offset;
            let rest = &self.text[start..end];
            if !opens_json(rest) {
                // Looking at each bracket of a long run again would take quadratic time.
                from = start + (rest.len() - inside_arrays(rest).len()).max(1);
                continue;
            }
            from = start + bracketed_length(rest);
            if !self.is_notation(start..from) {
                self.last = Some(start..from);
            }
        }
    }

    /// Whether this is an index as in `a[0]`, a check box, or a footnote mark after the JSON.
    fn is_notation(&self, range: Range<usize>) -> bool {
        let piece = &self.text[range.clone()];
        let Some(inside) = piece.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
            return false;
        };
        let is_number = !inside.is_empty() && inside.bytes().all(|byte| byte.is_ascii_digit());
        let is_key = inside.starts_with(['"', '\'']) && !inside.contains(',');
        let after_name = self.text[..range.start].ends_with(|c: char| c.is_ascii_alphanumeric());
        // After another array, `[1]` may be a correction. A short look keeps the search linear.
        let after_object = self.last.clone().is_some_and(|last| {
            self.text[last].bytes().take(64).find(|byte| !b"[ \t\n".contains(byte)) == Some(b'{')
        });
        inside == " " || (after_name && (is_number || is_key)) || (is_number && after_object)
    }
}

fn inside_arrays(text: &str) -> &str {
    text.trim_start_matches(|c: char| c == '[' || c.is_whitespace())
}

/// Tells an attempt at an object or array from the likes of `{name}`, `[a link]` and `[0, 1)`.
fn opens_json(text: &str) -> bool {
    let inside = inside_arrays(text);
    if let Some(members) = inside.strip_prefix('{').map(str::trim_start) {
        let after_key = members.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        return members.is_empty()
            || members.starts_with(['"', '\'', '“', '}', '/'])
            || after_key.trim_start().starts_with(':');
    }
    if !text.starts_with('[') {
        return false;
    }
    let after_word = ["true", "false", "null"].iter().find_map(|word| inside.strip_prefix(word));
    let after_numbers = inside.trim_start_matches(|c| "0123456789+-.eE, \t\n".contains(c));
    let numbers = &inside[..inside.len() - after_numbers.len()];
    inside.is_empty()
        || inside.starts_with(['"', '\'', ']'])
        || after_word.is_some_and(|rest| rest.trim_start().starts_with([',', ']']))
        || (numbers.contains(',') && !after_numbers.starts_with(')'))
        || (parses(numbers) && (after_numbers.is_empty() || after_numbers.starts_with(']')))
}

/// Up to the bracket that closes the first one, or else all of `text`.
fn bracketed_length(text: &str) -> usize {
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 1 => depth -= 1,
            b'}' | b']' if !starts_with_member(&text[offset + 1..]) => return offset + 1,
            _ => {}
        }
    }
    text.len()
}

/// A `, "key":` after the last bracket shows that the object was closed too early.
fn starts_with_member(text: &str) -> bool {
    let key = text.trim_start().strip_prefix(',').and_then(|it| it.trim_start().strip_prefix('"'));
    key.and_then(|key| key.split_once('"')).is_some_and(|(_, after)| after.starts_with(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Option<&str> {
        last_json(text).map(|range| text[range].trim())
    }

    #[test]
    fn an_object_is_found_whatever_surrounds_it() {
        let json = r#"{"é": ["}\"", {"b": "```"}]}"#;
        for text in [
            "@",
            "Sure, it's \"this\": @.",
            "```json\n@\n```\nDone.",
            "  ~~~~ JSON\n@\n  ~~~~",
            "```\n@```",
            "```json\n@",
            "```json @```",
            "Here: ```json\n@\n```",
            "```js\n@\n```",
            "```\nResult: @\n```",
            "Draft: {\"a\": 1}. Final: @",
            "Draft: {a: 1,}. Final: @",
            "```json\n{\"a\": 1}\n```\nNo, rather @",
            "{\"a\": 1}\n```json\n@\n```",
            "For {name} in [0, 1) :-[ use @, see [1], [a link](x), [[wiki]] and [2024-01-01].",
            "@\n- [ ] read a[0] and a[\"b\"]",
            "{\"a\": 1}\n```jsonc\n// Corrected\n@\n```",
            "{\"a\": 1}\n~~~ Final answer ~~~\nIt is @",
            r"\boxed{@}",
        ] {
            assert_eq!(found(&text.replace('@', json)), Some(json), "{text}");
        }
    }

    #[test]
    fn arrays_are_found_anywhere_and_scalars_only_alone() {
        for (text, json) in [
            ("It is [1].", Some("[1]")),
            ("Not [1, 2] but [3]", Some("[3]")),
            ("So [[-1.5e3], []] it is", Some("[[-1.5e3], []]")),
            ("So [true] or [null, 1]", Some("[null, 1]")),
            ("{\"a\": 1} or rather []", Some("[]")),
            (r#""a [1]""#, Some(r#""a [1]""#)),
            ("It is\n```\n42\n```", Some("42")),
            ("It is 42, or \"true\".", None),
            ("", None),
        ] {
            assert_eq!(found(text), json, "{text}");
        }
    }

    #[test]
    fn broken_json_yields_neither_a_part_nor_an_earlier_draft() {
        for broken in [
            r#"{"a": {"ok": true}"#,
            r#"{"a": oops, "b": {"ok": true}}"#,
            r#"{a: {"ok": true}}"#,
            r#"{'a': {"ok": true}}"#,
            r#"{"a": 1}, "b": {"ok": true}}"#,
            r#"[{"ok": true},"#,
            r#"[1, {"ok": true},]"#,
            "{",
            "[1",
            "\n```json\nnone\n```",
            "\n```js\n{ok: false}\n```",
        ] {
            let text = format!(r#"Draft: {{"ok": true}}. Final: {broken}"#);
            assert!(!parses(found(&text).unwrap()), "{broken}");
        }
    }
}
