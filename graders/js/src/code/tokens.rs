//! A rough reading of source as words and marks. What a regular expression or a template holds is
//! read as code.

use std::collections::BTreeSet;

const RESERVED: &str = "arguments await break case catch class const continue debugger default \
    delete do else enum eval export extends false finally for function if implements import in \
    instanceof interface let new null package private protected public return static super switch \
    this throw true try typeof var void while with yield";

pub struct Tokens<'a> {
    source: &'a str,
    /// Without comments. A string on one line is one token, with its quotes.
    code: Vec<&'a str>,
}

impl<'a> Tokens<'a> {
    pub fn of(source: &'a str) -> Self {
        let mut code = Vec::new();
        let mut rest = source.trim_start();
        while let Some(first) = rest.chars().next() {
            let comment = match rest.get(..2) {
                Some("//") => Some(rest.find('\n').unwrap_or(rest.len())),
                Some("/*") => rest[2..].find("*/").map(|end| end + 4),
                _ => None,
            };
            let length = comment.unwrap_or_else(|| match first {
                '"' | '\'' => string_length(rest, first).unwrap_or(1),
                '\\' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
                _ if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            });
            if comment.is_none() {
                code.push(&rest[..length]);
            }
            rest = rest[length..].trim_start();
        }
        Self { source, code }
    }

    pub fn is_empty(&self) -> bool {
        self.code.is_empty()
    }

    pub fn has(&self, sequence: &[&str]) -> bool {
        self.code.windows(sequence.len()).any(|window| window == sequence)
    }

    /// Each word that could name a variable, also in comments and strings.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        let mut words: BTreeSet<_> = self.source.split(|c| !is_in_word(c)).collect();
        for reserved in RESERVED.split(' ') {
            words.remove(reserved);
        }
        words.into_iter().filter(|word| is_name(word))
    }

    /// The words of the code, except those after a dot.
    pub fn variables(&self) -> impl Iterator<Item = &'a str> {
        let is_property = |index: usize| {
            let before = &self.code[..index];
            before.ends_with(&["."]) && !before.ends_with(&[".", "."])
        };
        let words = self.code.iter().enumerate().filter(|(index, _)| !is_property(*index));
        let words: BTreeSet<_> = words.map(|(_, word)| *word).collect();
        words.into_iter().filter(|word| word.starts_with(is_in_word))
    }

    /// Whether the code uses our `assert`, and not a function of its own with that name.
    pub fn hold_assertions(&self) -> bool {
        let is_module = |token: &&str| {
            let name = token.trim_matches(['"', '\'']);
            name != *token
                && ["assert", "assert/strict"].contains(&name.trim_start_matches("node:"))
        };
        let has_its_own = self.has(&["function", "assert"]) || self.has(&["assert", "="]);
        self.code.iter().any(is_module)
            || self.has(&["console", ".", "assert"])
            || (self.has(&["assert"]) && !has_its_own)
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// Asks QuickJS about what is not ASCII, because `²` is alphanumeric and no part of a name.
fn is_name(word: &str) -> bool {
    if word.is_ascii() {
        return word.starts_with(|first: char| !first.is_ascii_digit());
    }
    let ctx = crate::engine::context();
    let checked = crate::engine::check_script(&ctx, "name", &format!("var {word}"));
    checked.inspect_err(|_| drop(ctx.catch())).is_ok()
}

/// None if the quote is not closed on its line.
fn string_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '\n' => return None,
            _ if character == quote => return Some(index + 1),
            _ => {}
        }
    }
    None
}
