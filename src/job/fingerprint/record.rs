//! Log records in JSON, whose quotes are packaging and don't mark values.

use std::borrow::Cow;

const TIME_KEYS: &[&str] = &["\"time\":", "\"Time\":", "\"timestamp\":", "\"ts\":"];

/// The record as a line of plain text. Other JSON may be a result, and stays as it is.
pub fn unwrapped(line: &str) -> Cow<'_, str> {
    let fields = line.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    let Some(fields) = fields.filter(|fields| TIME_KEYS.iter().any(|key| fields.contains(key)))
    else {
        return line.into();
    };
    let mut text = String::with_capacity(fields.len());
    let mut characters = fields.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => {}
            '\\' => text.extend(characters.next().map(|escaped| match escaped {
                'n' | 't' => ' ',
                other => other,
            })),
            _ => text.push(character),
        }
    }
    text.into()
}
