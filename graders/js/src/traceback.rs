//! An exception as text, with the frames that the user wrote and their lines.

use rquickjs::Coerced;

use crate::engine::{self, Value};
use crate::{console, modules};

/// In characters.
const MAX_LINE: usize = 200;
const MAX_MESSAGE: usize = 4000;

pub fn of(thrown: &Value) -> String {
    if !thrown.is_error() {
        return format!("uncaught exception: {}", console::show(thrown));
    }
    let (name, message) = (property(thrown, "name"), property(thrown, "message"));
    let mut text = if message.is_empty() { name } else { format!("{name}: {message}") };
    text = shorten(&text, MAX_MESSAGE);
    let stack = property(thrown, "stack");
    let mut frames: Vec<_> = stack.lines().filter_map(Frame::parse).collect();
    frames.dedup();
    for frame in frames {
        text += &frame.describe().unwrap_or_default();
    }
    text
}

/// The line and column at which a parser gave up.
pub fn position(error: &Value) -> Option<(usize, usize)> {
    property(error, "stack").lines().find_map(Frame::parse).map(|frame| (frame.line, frame.column))
}

fn property(error: &Value, name: &str) -> String {
    let read = || error.get::<engine::Object>()?.get::<_, Coerced<rquickjs::String>>(name);
    read().and_then(|text| text.to_string_lossy()).unwrap_or_else(|_| {
        error.ctx().catch();
        String::new()
    })
}

#[derive(PartialEq)]
struct Frame<'a> {
    function: Option<&'a str>,
    file: &'a str,
    line: usize,
    column: usize,
}

impl<'a> Frame<'a> {
    /// Reads `at function (file:line:column)`, or a syntax error's `at file:line:column`.
    fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_start().strip_prefix("at ")?;
        let (function, place) = match text.strip_suffix(')').and_then(|all| all.split_once(" (")) {
            Some((function, place)) => {
                (Some(function).filter(|name| *name != "<anonymous>"), place)
            }
            None => (None, text),
        };
        let (place, column) = place.rsplit_once(':')?;
        let (file, line) = place.rsplit_once(':')?;
        Some(Self { function, file, line: line.parse().ok()?, column: column.parse().ok()? })
    }

    /// None if the user did not write the file. The column is left out, because a wrapper around a
    /// script shifts those of its first line.
    fn describe(&self) -> Option<String> {
        let source = modules::source(self.file)?;
        // A parser that misses a closing bracket gives up past the last line.
        let (index, line) = source.trim_end().lines().enumerate().take(self.line).last()?;
        let place = format!("{}:{}", modules::display(self.file), index + 1);
        let place = self.function.map_or(place.clone(), |name| format!("{name} ({place})"));
        Some(format!("\n  at {place}\n    {}", shorten(line.trim(), MAX_LINE)))
    }
}

fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}
