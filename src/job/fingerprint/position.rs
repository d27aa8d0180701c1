//! Line and column numbers in source files, which any edit above them shifts.

use super::cursor::{Cursor, Word};
use super::noise::Context;
use super::paths::WORK_DIRECTORY;
use super::role::Role;

/// A list, because `db.example:5432` has the same shape as `main.c:12`.
const SOURCE_EXTENSIONS: &str = "py rs js ts go c h java rb cc cpp cxx hh hpp jsx tsx mjs cjs mts \
    cts pyi pyx sh bash bats zsh kt kts scala groovy gradle cs fs vb swift m mm php pl pm t lua \
    tcl r jl ex exs erl hs ml clj dart zig nim d f f90 s asm v sv cu sol sql vue svelte css scss \
    html md rst tex tf nix proto cmake mk awk yaml yml toml";
const SOURCE_NAMES: &str = "makefile gnumakefile dockerfile rakefile gemfile justfile";
/// A later row of data is progress.
const DATA_EXTENSIONS: &str = "csv tsv jsonl ndjson log out dat";

/// What the line has named so far.
#[derive(Default)]
pub struct Files {
    /// Where the last word ended, if it followed a dot.
    extension: Option<(Word, usize)>,
    /// The current path is in the work directory, or follows a word such as `at`.
    is_location: bool,
    /// The current name has a folder before it, which a host name would not.
    is_path: bool,
}

impl Files {
    pub fn see(&mut self, start: Cursor, word: &Word, context: &Context) {
        if start.follows(".") && start.rest()[0].is_ascii_alphabetic() {
            self.extension = Some((*word, start.at + word.as_bytes().len()));
        }
        if !start.follows(".") && !start.follows("-") {
            self.is_path = start.follows("/") && !start.follows("//");
        }
        if start.follows("$") && start.text(&WORK_DIRECTORY[1..]).is_some() {
            self.is_location = true;
        } else if start.follows(" ") {
            let is_introduced = matches!(context.previous.as_bytes(), b"at" | b"in" | b"from");
            self.is_location = is_introduced || (self.is_location && word.as_bytes() == b"line");
        }
    }

    pub fn position<'a>(&self, start: Cursor<'a>, context: &Context) -> Option<Cursor<'a>> {
        let line = start.integer()?.word_end()?;
        let is_hunk_range =
            start.before().starts_with(b"@@ -") && (start.follows(" -") || start.follows(" +"));
        if is_hunk_range {
            return Some(line);
        }
        if context.role == Role::Value && !self.is_location {
            return None;
        }
        let column = line.one_of(":,").and_then(Cursor::integer);
        let end = column.unwrap_or(line);
        if start.starts_line() {
            // Linters list `3:14  error` under the file's name.
            return column
                .filter(|end| end.spaces().any_text(&["error", "warning", "✖", "⚠"]).is_some());
        }
        let follows_name = self.extension.is_some_and(|(_, end)| end + 2 >= start.at);
        let is_position = if start.follows(":") || start.follows(":[") {
            let has_position_shape = (column.is_some() || self.is_path) && !self.names_data();
            (follows_name && (self.names_source() || has_position_shape))
                || context.previous.is_in(SOURCE_NAMES)
                || start.follows("CMakeLists.txt:")
        } else if start.follows("(") {
            follows_name && self.names_source() && end.text("):").is_some()
        } else {
            context.previous.is_in("line lines column col") && self.names_source()
        };
        is_position.then(|| end.maybe(|end| end.text("-")?.integer()))
    }

    fn names_source(&self) -> bool {
        self.extension.is_some_and(|(word, _)| word.is_in(SOURCE_EXTENSIONS))
    }

    fn names_data(&self) -> bool {
        self.extension.is_some_and(|(word, _)| word.is_in(DATA_EXTENSIONS))
    }
}
