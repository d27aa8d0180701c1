//! Regular expressions that are cheap to build.
//!
//! Every call runs in a fresh instance, so a pattern is built for one text only. For a short text
//! that costs far more than the search, and the cheapest engine wins.

use std::ops::Range;

use regex_automata::meta;
use regex_automata::nfa::thompson::backtrack::BoundedBacktracker;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::captures::Captures;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Capture, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

/// From this many bytes of text on, the full engine repays the cost of building it.
const LONG_TEXT: usize = 4096;
const MAX_PROGRAM_BYTES: usize = 64 << 20;

/// A parsed regular expression.
#[derive(Debug)]
pub struct Pattern {
    pub source: String,
    hir: Hir,
}

impl Pattern {
    pub fn new(source: String, ignore_case: bool) -> Result<Self, String> {
        let parsed = ParserBuilder::new().case_insensitive(ignore_case).build().parse(&source);
        Ok(Self { hir: parsed.map_err(|error| error.to_string())?, source })
    }

    /// Whether the pattern asks for this control character, by itself or in a class such as
    /// `[[:cntrl:]]`. A class that also has visible ASCII, such as `.` or `\W`, does not.
    pub fn names(&self, control: char) -> bool {
        names(&self.hir, control)
    }

    /// The first match. As in Python and Perl, `$` also matches before a final newline.
    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, String> {
        let found = self.find_exactly(text)?;
        match text.strip_suffix('\n') {
            Some(line)
                if found.is_none() && self.hir.properties().look_set().contains(Look::End) =>
            {
                self.find_exactly(line)
            }
            _ => Ok(found),
        }
    }

    fn find_exactly(&self, text: &str) -> Result<Option<Range<usize>>, String> {
        if text.len() < LONG_TEXT
            && let Ok(found) = self.backtrack(text)
        {
            return Ok(found);
        }
        Ok(self.full_engine(WhichCaptures::Implicit)?.find(text).map(|found| found.range()))
    }

    fn backtrack(&self, text: &str) -> Result<Option<Range<usize>>, TooLarge> {
        let engine = self.backtracker(text, WhichCaptures::Implicit)?;
        let found = engine.try_find(&mut engine.create_cache(), text).map_err(|_| TooLarge)?;
        Ok(found.map(|found| found.range()))
    }

    /// The last match that is not empty, narrowed to the first group that took part in it.
    pub fn extract<'a>(&self, text: &'a str) -> Result<Option<&'a str>, String> {
        let mut last = self.last_match(text)?;
        if let Some(line) = text.strip_suffix('\n')
            && self.hir.properties().look_set().contains(Look::End)
        {
            let both = last.into_iter().chain(self.last_match(line)?);
            last = both.max_by_key(|found| found.get_match().map(|it| (it.start(), it.end())));
        }
        let first_group = usize::from(self.hir.properties().explicit_captures_len() > 0);
        Ok(last.map(|found| {
            found.iter().skip(first_group).flatten().next().map_or("", |span| &text[span.range()])
        }))
    }

    fn last_match(&self, text: &str) -> Result<Option<Captures>, String> {
        if text.len() < LONG_TEXT
            && let Ok(found) = self.backtrack_to_last(text)
        {
            return Ok(found);
        }
        Ok(self.full_engine(WhichCaptures::All)?.captures_iter(text).filter(is_filled).last())
    }

    fn backtrack_to_last(&self, text: &str) -> Result<Option<Captures>, TooLarge> {
        let engine = self.backtracker(text, WhichCaptures::All)?;
        engine.try_captures_iter(&mut engine.create_cache(), text).try_fold(None, |last, found| {
            Ok(Some(found.map_err(|_| TooLarge)?).filter(is_filled).or(last))
        })
    }

    fn backtracker(
        &self,
        text: &str,
        groups: WhichCaptures,
    ) -> Result<BoundedBacktracker, TooLarge> {
        let config =
            thompson::Config::new().which_captures(groups).nfa_size_limit(Some(MAX_PROGRAM_BYTES));
        let nfa = thompson::Compiler::new()
            .configure(config)
            .build_from_hir(&narrow(&self.hir, &alphabet(text)))
            .map_err(|_| TooLarge)?;
        BoundedBacktracker::new_from_nfa(nfa).map_err(|_| TooLarge)
    }

    fn full_engine(&self, groups: WhichCaptures) -> Result<meta::Regex, String> {
        let config =
            meta::Config::new().which_captures(groups).nfa_size_limit(Some(MAX_PROGRAM_BYTES));
        meta::Builder::new()
            .configure(config)
            .build_from_hir(&self.hir)
            .map_err(|_| format!("the pattern /{}/ is too large", self.source))
    }
}

/// Otherwise the last match of `\d*` would be the empty one at the end of the text.
fn is_filled(found: &Captures) -> bool {
    found.get_match().is_some_and(|found| !found.is_empty())
}

fn names(hir: &Hir, control: char) -> bool {
    let class = match hir.kind() {
        HirKind::Literal(literal) => return literal.0.contains(&(control as u8)),
        HirKind::Class(Class::Unicode(class)) => Some(class.clone()),
        HirKind::Class(Class::Bytes(class)) => class.to_unicode_class(),
        kind => return kind.subs().iter().any(|part| names(part, control)),
    };
    let ranges = || class.iter().flat_map(ClassUnicode::ranges);
    let has = |low, high| ranges().any(|range| range.start() <= high && low <= range.end());
    has(control, control) && !has('!', '~')
}

/// The pattern and text together exceed what the backtracker can hold.
#[derive(Debug, PartialEq)]
struct TooLarge;

/// ASCII, and the other characters of `text`.
fn alphabet(text: &str) -> ClassUnicode {
    let others = text.chars().filter(|c| !c.is_ascii()).map(|c| ClassUnicodeRange::new(c, c));
    ClassUnicode::new(others.chain([ClassUnicodeRange::new('\0', '\x7f')]))
}

/// Drops from each class the characters that the text lacks. That changes no match, and shrinks
/// `\w` from hundreds of ranges to a few.
fn narrow(hir: &Hir, alphabet: &ClassUnicode) -> Hir {
    let narrow_all = |parts: &[Hir]| parts.iter().map(|part| narrow(part, alphabet)).collect();
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut narrowed = alphabet.clone();
            narrowed.intersect(class);
            Hir::class(Class::Unicode(narrowed))
        }
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(narrow(&repetition.sub, alphabet)))
        }
        HirKind::Capture(group) => Hir::capture(Capture {
            index: group.index,
            name: None,
            sub: Box::new(narrow(&group.sub, alphabet)),
        }),
        HirKind::Concat(parts) => Hir::concat(narrow_all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(narrow_all(parts)),
        _ => hir.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(source: &str, text: &str) -> Option<Range<usize>> {
        Pattern::new(source.into(), false).unwrap().find(text).unwrap()
    }

    #[test]
    fn both_engines_find_the_same() {
        let atoms = [
            r"\d",
            r"\w+",
            r"\W",
            r"\s*",
            ".",
            "[^a]",
            r"\b",
            r"\B",
            "^",
            "$",
            "(?m:$)",
            "k",
            "é",
            r"\p{Greek}",
            r"\p{Greek}*",
            r"(\p{Han}|a)?",
            r"(?:\p{Han}+|\d){2}",
            "",
        ];
        let texts = ["", "a 12\n", "K\u{212a}k", "٣4", "É é", "αβ a", "漢字1", "a\u{a0}😀"];
        for (first, second) in atoms.iter().flat_map(|a| atoms.map(|b| (a, b))) {
            for ignore_case in [false, true] {
                let pattern = Pattern::new(format!("{first}{second}"), ignore_case).unwrap();
                let full = meta::Builder::new().build_from_hir(&pattern.hir).unwrap();
                for text in texts {
                    let expected = full.find(text).map(|found| found.range());
                    assert_eq!(
                        pattern.backtrack(text),
                        Ok(expected),
                        "/{}/ on {text:?}",
                        pattern.source
                    );
                    let spans = |found: Captures| found.iter().flatten().collect::<Vec<_>>();
                    assert_eq!(
                        pattern.backtrack_to_last(text).unwrap().map(spans),
                        full.captures_iter(text).filter(is_filled).last().map(spans),
                        "/{}/ on {text:?}",
                        pattern.source
                    );
                }
            }
        }
    }

    #[test]
    fn the_last_match_is_extracted_from_short_and_long_texts() {
        for (source, text, part) in [
            ("A: *(.*)", "A: 1\nA: 2\nbye", Some("2")),
            ("A: *(.*)", "A: 1\nA:", Some("")),
            (r"\d*", "12 34 x", Some("34")),
            (r"(\d)(\d)", "12 34", Some("3")),
            (r"a(\d)|b(\d)", "a1 b2", Some("2")),
            (r"a(\d)?", "a1 a", Some("")),
            (r"(\d)(?:;|$)", "1; 2\n", Some("2")),
            (r"\d*", "none", None),
        ] {
            let pattern = Pattern::new(source.into(), false).unwrap();
            for padding in [0, LONG_TEXT] {
                assert_eq!(pattern.extract(&(" ".repeat(padding) + text)), Ok(part), "{source}");
            }
        }
    }

    #[test]
    fn long_text_is_searched_to_its_end() {
        let text = "é ".repeat(LONG_TEXT) + "٣\n";
        assert_eq!(find(r"\b\d$", &text), Some(text.len() - 3..text.len() - 1));
    }

    #[test]
    fn pattern_too_large_to_backtrack_is_still_searched() {
        let text = "a".repeat(2000);
        let pattern = Pattern::new("^a{2000}".into(), false).unwrap();
        assert_eq!(pattern.backtrack(&text), Err(TooLarge));
        assert_eq!(pattern.find(&text), Ok(Some(0..2000)));
    }

    #[test]
    fn dollar_matches_on_either_side_of_a_final_newline() {
        assert_eq!(find(r"^\d+$", "42\n"), Some(0..2));
        assert_eq!(find(r"\n$", "42\n"), Some(2..3));
        assert_eq!(find(r"^\d+$", "42\nmore\n"), None);
    }
}
