//! Checks shell code before bashkit runs it, and mends what a rewrite can mend.

mod builtins;
mod syntax;

use std::ops::Range;

use bashkit::parser::{Command, CompoundCommand, WordPart};

use crate::bytes;
pub use builtins::{check_builtin, is_builtin};
use syntax::Syntax;
pub use syntax::check as check_syntax;

/// bashkit leaves a longer range unexpanded.
const LONGEST_BRACE_RANGE: u64 = 10_000;
const UNSET_MARKER: &str = "unset_array_element_";

/// A script's text. `mend` accepts a BOM and CRLF, which bash itself stumbles over.
pub fn decode(content: &[u8], mend: bool) -> Result<String, String> {
    let text = str::from_utf8(content).map_err(|_| "the script is not UTF-8")?;
    let mended = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if !mend && mended != text {
        return Err("the script has a BOM or CRLF line ends, and is not pinned".into());
    }
    Ok(mended)
}

/// The text to give to bashkit in place of `text`.
pub fn prepare(text: &str) -> Result<String, String> {
    let script = syntax::parse(text)?;
    let syntax = Syntax::of(&script);
    syntax.commands.iter().copied().try_for_each(check_command)?;
    for word in &syntax.words {
        word.parts.iter().try_for_each(check_part)?;
        if let Some(raw) = &word.raw {
            check_quoted_escapes(raw)?;
        }
    }
    guard_array_elements(text)
}

fn check_command(command: &Command) -> Result<(), String> {
    match command {
        Command::Compound(CompoundCommand::Coproc(_), _) => Err(unsupported("`coproc`")),
        Command::Compound(CompoundCommand::Select(_), _) => Err(unsupported("`select`")),
        _ => Ok(()),
    }
}

fn check_part(part: &WordPart) -> Result<(), String> {
    match part {
        WordPart::ProcessSubstitution { is_input: false, .. } => Err(unsupported("`>(...)`")),
        WordPart::Literal(text) if has_long_brace_range(text) => {
            Err(unsupported("a brace range of more than 10,000 items"))
        }
        _ => Ok(()),
    }
}

fn has_long_brace_range(text: &str) -> bool {
    let length = |range: &str| {
        let mut bounds = range.split_once('}')?.0.split("..").map(str::parse::<i64>);
        Some(bounds.next()?.ok()?.abs_diff(bounds.next()?.ok()?))
    };
    let mut ranges = text.split('{').skip(1).filter_map(length);
    ranges.any(|length| length >= LONGEST_BRACE_RANGE)
}

fn check_quoted_escapes(word: &str) -> Result<(), String> {
    let mut strings = word.split("$'").skip(1);
    let is_text = |string| str::from_utf8(&bytes::decode_numeric_escapes(string)).is_ok();
    if strings.all(|rest| is_text(rest.split('\'').next().unwrap_or(rest))) {
        return Ok(());
    }
    Err(unsupported(&format!("{word}, which is not UTF-8,")))
}

pub fn unsupported(what: &str) -> String {
    format!("{what} is not supported by the built-in shell")
}

/// bashkit's `set -u` overlooks `${a[i]}`. As `${a[i]-$never_set}` it is caught, and without
/// `set -u` it means the same.
fn guard_array_elements(text: &str) -> Result<String, String> {
    let mut ends: Vec<usize> = text
        .match_indices("${")
        .filter_map(|(start, _)| Some(array_element(text, start + 2)?.end))
        .collect();
    if ends.is_empty() {
        return Ok(text.to_owned());
    }
    ends.sort_unstable();
    let marker = |end: usize| format!("-${UNSET_MARKER}{end}_");
    let rewrite = |ends: &[usize]| {
        let mut rewritten = text.to_owned();
        for &end in ends.iter().rev() {
            rewritten.insert_str(end, &marker(end));
        }
        rewritten
    };
    // A marker that ends up in literal text was inside quotes, where it must not be.
    let trial = syntax::parse(&rewrite(&ends))?;
    for part in Syntax::of(&trial).words.iter().flat_map(|word| &word.parts) {
        if let WordPart::Literal(literal) = part
            && literal.contains(UNSET_MARKER)
        {
            ends.retain(|&end| !literal.contains(&marker(end)[2..]));
        }
    }
    Ok(rewrite(&ends))
}

/// The span of `name[index]` if it starts at `start` and a closing brace follows it.
fn array_element(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let subscript = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let is_whole_array = subscript.starts_with("[@]") || subscript.starts_with("[*]");
    if subscript.len() == rest.len() || !subscript.starts_with('[') || is_whole_array {
        return None;
    }
    let mut depth = 0;
    let close = subscript.find(|character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        depth == 0
    })?;
    let end = text.len() - subscript.len() + close + 1;
    text[end..].starts_with('}').then_some(start..end)
}
