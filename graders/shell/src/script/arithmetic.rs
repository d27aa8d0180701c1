//! bashkit expands the text inside `(( ))` and `$(( ))` by simpler rules than it does words.

use bashkit::parser::{Command, CompoundCommand, WordPart};

use super::rewrite::expansion_length;
use super::syntax::{self, Syntax};
use super::unsupported;

/// Hands what those rules get wrong to the expansion of words.
pub fn rewrite(text: &str) -> Result<String, String> {
    let mut text = text.to_owned();
    if !text.contains("((") {
        return Ok(text);
    }
    let script = syntax::parse(&text)?;
    let syntax = Syntax::of(&script);
    let commands = syntax.commands.iter().filter_map(|command| match command {
        Command::Compound(CompoundCommand::Arithmetic(body), _) => Some(body),
        _ => None,
    });
    let mut commands: Vec<_> =
        commands.filter(|body| substitutes(body) || !is_plain(body)).collect();
    commands.sort();
    commands.dedup();
    for body in commands {
        let (old, new) = (format!("(({body}))"), format!(" let \"{}\"", without_quotes(body)));
        let is_command = |&(at, _): &(usize, &str)| !text[..at].ends_with('$');
        let places: Vec<_> =
            text.match_indices(&old).filter(is_command).map(|(at, _)| at).collect();
        if places.is_empty() {
            return Err(unsupported(&format!("`{old}`")));
        }
        places.into_iter().rev().for_each(|at| text.replace_range(at..at + old.len(), &new));
    }
    for part in syntax.parts() {
        if let WordPart::ArithmeticExpansion(body) = part
            && body.contains("$(")
        {
            text = text.replace(&format!("$(({body}))"), &format!("$(({}))", keep_blanks(body)));
        }
    }
    Ok(text)
}

/// Whether each `${...}` in an expression, outside its commands, has a form that those rules know.
pub fn is_plain(expression: &str) -> bool {
    let is_known = |inner: &str| {
        let name = inner.trim_start_matches('#');
        let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let rest = match rest.strip_prefix('[') {
            Some(subscript) => subscript.split_once(']').map_or(rest, |(_, after)| after),
            None => rest,
        };
        let has_operator = rest.starts_with(['%', '#']) || rest.starts_with(":-");
        rest.is_empty() || (has_operator && !rest.contains(['$', '"', '\'', '`', '\\']))
    };
    pieces(expression).filter_map(|piece| piece.strip_prefix("${")?.strip_suffix('}')).all(is_known)
}

pub fn substitutes(expression: &str) -> bool {
    pieces(expression).any(|piece| is_substitution(piece) || piece.starts_with('`'))
}

fn is_substitution(piece: &str) -> bool {
    piece.starts_with("$(") && !piece.starts_with("$((")
}

/// Each expansion whole, and each other character alone.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let is_expansion = first == '`' || is_substitution(rest) || rest.starts_with("${");
        let length = if is_expansion { expansion_length(rest) } else { first.len_utf8() };
        let piece;
        (piece, rest) = rest.split_at(length);
        Some(piece)
    })
}

fn without_quotes(expression: &str) -> String {
    pieces(expression).filter(|piece| *piece != "\"").collect()
}

/// bashkit takes a command without output for 0, where bash finds an operand missing.
fn keep_blanks(expression: &str) -> String {
    let keep = |piece: &str| match is_substitution(piece) {
        true => format!(r#"$(printed={piece}; echo "${{printed:- }}")"#),
        false => piece.to_owned(),
    };
    pieces(expression).map(keep).collect()
}
