//! Rewrites that make bashkit agree with bash.
//!
//! bashkit's tree has no reliable offsets. So each place in the text that looks right gets a
//! numbered marker, and a trial parse shows which of them are code, and not quotes or comments.

use std::ops::Range;

use bashkit::parser::{Command, CompoundCommand, Script, Word, WordPart};

use super::builtins::UNSET_ELEMENT;
use super::syntax::{self, Syntax, literal, nounset_switch};
use super::{lists, unsupported};

const MARKER: &str = "outcome_marker_";
/// In `[[ ]]`, bashkit gets these right but for an empty path, which it takes for `.`.
const PATH_TESTS: &str = "-e -f -d -s -r -w";
/// These it gets right only in `test`.
const MODE_TESTS: &str = "-x -L -h -p -u -g -k -b -c -S -O -G -N";

fn marker(offset: usize) -> String {
    format!("{MARKER}{offset}_")
}

fn marked_offset(text: &str) -> Option<usize> {
    text.strip_prefix(MARKER)?.split('_').next()?.parse().ok()
}

/// Applies edits that don't overlap.
fn edit(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let mut edited = text.to_owned();
    for (range, replacement) in edits.into_iter().rev() {
        edited.replace_range(range, &replacement);
    }
    edited
}

fn insert(text: &str, insertions: Vec<(usize, String)>) -> String {
    edit(text, insertions.into_iter().map(|(offset, text)| (offset..offset, text)).collect())
}

/// Makes `set -u` catch an unset `${a[i]}`, which bashkit overlooks.
pub fn array_elements(text: &str, script: &Script) -> Result<String, String> {
    let ends = text.match_indices("${").filter_map(|(start, _)| element_end(text, start + 2));
    let markers: Vec<_> = ends.map(|end| (end, format!("-{}", marker(end)))).collect();
    if markers.is_empty() {
        return Ok(text.to_owned());
    }
    let guard = match always_has_nounset(script) {
        true => "?unbound variable".to_owned(),
        false => format!("-$(: {UNSET_ELEMENT} $-)"),
    };
    let trial = syntax::parse(&insert(text, markers))?;
    let trial = Syntax::of(&trial);
    let guards = trial.parts().filter_map(|part| match part {
        WordPart::ParameterExpansion { operand, .. } => {
            Some((marked_offset(operand)?, guard.clone()))
        }
        _ => None,
    });
    Ok(insert(text, guards.collect()))
}

fn always_has_nounset(script: &Script) -> bool {
    let syntax = Syntax::of(script);
    let mut opening =
        syntax.simple_commands().take_while(|command| literal(&command.name) == Some("set"));
    opening.any(|command| nounset_switch(command) == Some(true))
        && !syntax.simple_commands().any(|command| nounset_switch(command) == Some(false))
}

/// The offset of the brace after `name[index]`, if that is what starts at `start`.
fn element_end(text: &str, start: usize) -> Option<usize> {
    let rest = &text[start..];
    let subscript = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let (index, after) = subscript.strip_prefix('[')?.split_once(']')?;
    let is_one_element =
        subscript.len() < rest.len() && !matches!(index, "@" | "*") && !index.contains('[');
    // With a guard, bashkit would not count up or down.
    let is_one_element = is_one_element && !index.contains("++") && !index.contains("--");
    (is_one_element && after.starts_with('}')).then_some(text.len() - after.len())
}

/// Mends the file tests in `[[ ]]`, and lets `.` match a line end after `=~`.
pub fn conditionals(text: &str, syntax: &Syntax) -> Result<String, String> {
    let expected = operations(syntax).count();
    if expected == 0 {
        return Ok(text.to_owned());
    }
    let candidates = text.match_indices(['-', '=']).filter_map(|(start, _)| {
        let operand = operand_start(text, start)?;
        Some((operand, marker(start)))
    });
    let trial = syntax::parse(&insert(text, candidates.collect()))?;
    let starts = operations(&Syntax::of(&trial))
        .map(|operand| match operand.parts.first() {
            Some(WordPart::Literal(first)) => marked_offset(first),
            _ => None,
        })
        .collect::<Option<Vec<_>>>();
    let unreadable = || unsupported("this use of `[[ ]]`");
    let mut edits = Vec::new();
    for start in starts.filter(|starts| starts.len() == expected).ok_or_else(unreadable)? {
        let operator = &text[start..start + 2];
        let operand_start = operand_start(text, start).ok_or_else(unreadable)?;
        if operator == "=~" {
            edits.push((operand_start..operand_start, "(?s)".to_owned()));
            continue;
        }
        let end = operand_start + word_length(&text[operand_start..]);
        let operand = &text[operand_start..end];
        let test = match lists(PATH_TESTS, operator) {
            true => format!("{operator} {operand}"),
            // The assignment keeps the operand from being split.
            false => format!(r#"-n $(tested={operand}; test {operator} "$tested" && echo y)"#),
        };
        edits.push((start..end, format!(" ( -n {operand} && {test} ) ")));
    }
    Ok(edit(text, edits))
}

/// The operands of the operators that need mending.
fn operations<'a>(syntax: &Syntax<'a>) -> impl Iterator<Item = &'a Word> {
    let pairs = syntax.commands.iter().flat_map(|command| match command {
        Command::Compound(CompoundCommand::Conditional(words), _) => words.windows(2),
        _ => [].windows(2),
    });
    pairs
        .filter(|pair| !pair[0].quoted && literal(&pair[0]).is_some_and(needs_mending))
        .map(|pair| &pair[1])
}

fn needs_mending(operator: &str) -> bool {
    operator == "=~" || lists(PATH_TESTS, operator) || lists(MODE_TESTS, operator)
}

/// Where the operand starts, if an operator that needs mending is at `start`.
fn operand_start(text: &str, start: usize) -> Option<usize> {
    let (operator, rest) = text[start..].split_at_checked(2)?;
    let operand = rest.trim_start_matches([' ', '\t']);
    let stands_alone =
        text[..start].ends_with([' ', '\t', '\n', '(', '&', '|']) && operand.len() < rest.len();
    let is_word = !operand.starts_with("]]")
        && !operand.starts_with('#')
        && (word_length(operand) > 0 || (operator == "=~" && operand.starts_with('(')));
    (needs_mending(operator) && stands_alone && is_word).then_some(text.len() - operand.len())
}

/// How long the shell word at the start of `text` is.
fn word_length(text: &str) -> usize {
    length_until(text, |byte| b" \t\n;&|()<>".contains(&byte))
}

/// How long the `$(...)`, `${...}` or backquoted command at the start of `text` is.
pub fn expansion_length(text: &str) -> usize {
    length_until(text, |_| true)
}

/// Up to the first byte outside quotes and expansions that `ends` it.
fn length_until(text: &str, ends: fn(u8) -> bool) -> usize {
    let mut closers = Vec::new();
    let mut bytes = text.bytes().enumerate().peekable();
    while let Some((offset, byte)) = bytes.next() {
        match (byte, closers.last().copied()) {
            (_, Some(closer)) if byte == closer => drop(closers.pop()),
            (_, Some(b'\'')) => {}
            (_, None) if ends(byte) && (offset > 0 || !b"$`".contains(&byte)) => return offset,
            (b'\\', _) => drop(bytes.next()),
            (b'$', _) => match bytes.next_if(|(_, next)| matches!(next, b'(' | b'{')) {
                Some((_, b'(')) => closers.push(b')'),
                Some(_) => closers.push(b'}'),
                None => {}
            },
            (b'`', _) => closers.push(byte),
            (_, Some(b'"')) => {}
            (b'"' | b'\'', _) => closers.push(byte),
            (b'(', Some(_)) => closers.push(b')'),
            _ => {}
        }
    }
    text.len()
}
