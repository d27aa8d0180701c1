//! The requirements that the options state, and whether a text meets them.

use check_common::encoding::{BOM, clean, position};
use check_common::{Options, Problems, Subject, quote, shorten};
use outcome_grader::Verdict;

use crate::case::Comparable;
use crate::escapes::{ESCAPE, strip};
use crate::number::ExpectedNumber;
use crate::pattern::Pattern;

#[derive(Debug)]
pub struct Rules {
    extract: Option<Pattern>,
    contains: Vec<String>,
    contains_any: Vec<String>,
    not_contains: Vec<String>,
    matches: Vec<Pattern>,
    not_matches: Vec<Pattern>,
    equals: Option<String>,
    number: Option<ExpectedNumber>,
    min_words: Option<u64>,
    max_words: Option<u64>,
    ignore_case: bool,
}

impl Rules {
    pub fn new(options: &Options) -> Result<Self, String> {
        let mut requirements =
            crate::OPTIONS.iter().filter(|name| !matches!(**name, "file" | "ignore_case"));
        if !requirements.any(|name| options.value(name).is_some()) {
            return Err("`file` and `ignore_case` check nothing by themselves; add an option such as `contains`".into());
        }
        let ignore_case = options.flag("ignore_case")?;
        let patterns = |name| -> Result<Vec<Pattern>, String> {
            let parse = |source| {
                Pattern::new(source, ignore_case)
                    .map_err(|error| format!("option `{name}`: {error}"))
            };
            options.texts(name)?.into_iter().map(parse).collect()
        };
        let mut extract = patterns("extract")?;
        if extract.len() > 1 {
            return Err("option `extract`: expected one pattern; join several with `|`".into());
        }
        let (min_words, max_words) = (options.count("min_words")?, options.count("max_words")?);
        if let (Some(min), Some(max)) = (min_words, max_words)
            && min > max
        {
            return Err(format!("option `min_words` ({min}) is above `max_words` ({max})"));
        }
        Ok(Self {
            extract: extract.pop(),
            contains: options.texts("contains")?,
            contains_any: options.texts("contains_any")?,
            not_contains: options.texts("not_contains")?,
            matches: patterns("matches")?,
            not_matches: patterns("not_matches")?,
            equals: options.text("equals")?,
            number: ExpectedNumber::new(options)?,
            min_words,
            max_words,
            ignore_case,
        })
    }

    pub fn check(&self, written: &Subject) -> Result<Verdict, String> {
        let coloured = clean(written.text);
        let Some(pattern) = &self.extract else {
            return self.check_part(written.name, &coloured, written.text);
        };
        let text = if pattern.names(ESCAPE) { coloured.as_ref().into() } else { strip(&coloured) };
        match pattern.extract(&text)? {
            Some(part) => {
                self.check_part(&format!("the extract of {}", written.name), part, written.text)
            }
            None => {
                Ok(Problems::one("extract", no_match(written.name, pattern, &text)).into_verdict())
            }
        }
    }

    /// `coloured` is the part to check, and `written` the whole text before any cleaning.
    fn check_part(&self, name: &str, coloured: &str, written: &str) -> Result<Verdict, String> {
        let cleaned = Subject { name, text: &strip(coloured) };
        let mut problems = Problems::default();
        let expects_codes = self.equals.as_ref().is_some_and(|text| text.contains(ESCAPE));
        let text = if expects_codes { coloured } else { cleaned.text };
        self.check_equality(&Subject { text, ..cleaned }, &mut problems);
        if let Some(reason) = self.number.as_ref().and_then(|number| number.problem(&cleaned)) {
            problems.add("number", reason);
        }
        self.check_required(&cleaned, coloured, &mut problems)?;
        self.check_forbidden(&cleaned, written, &mut problems)?;
        self.check_length(&cleaned, &mut problems);
        Ok(problems.into_verdict())
    }

    fn check_equality(&self, &Subject { name, text }: &Subject, problems: &mut Problems) {
        let Some(expected) = self.equals.as_deref().map(clean) else {
            return;
        };
        let (expected, found) = (expected.trim(), text.trim());
        if let Some(offset) = Comparable::new(found, self.ignore_case).first_difference(expected) {
            let place = position(text, text.len() - text.trim_start().len() + offset);
            let rest = match &found[offset..] {
                "" => "it ends".into(),
                rest => format!("it has {}", quote(rest)),
            };
            problems.add(
                "equals",
                format!(
                    "expected {name} to equal {}, found {}; they differ at {place}, where {rest}",
                    quote(expected),
                    quote(found)
                ),
            );
        }
    }

    /// Only a requirement that names the escape character sees the text with its colour codes.
    fn check_required(
        &self,
        &Subject { name, text }: &Subject,
        coloured: &str,
        problems: &mut Problems,
    ) -> Result<(), String> {
        let comparable = Comparable::new(text, self.ignore_case);
        let occurs = |needle: &String| {
            let found = if needle.contains(ESCAPE) {
                Comparable::new(coloured, self.ignore_case).find(&clean(needle))
            } else {
                comparable.find(&clean(needle))
            };
            found.is_some()
        };
        for needle in &self.contains {
            if !occurs(needle) {
                problems.add(
                    "contains",
                    format!("expected {name} to contain {}, found {}", quote(needle), quote(text)),
                );
            }
        }
        if !self.contains_any.is_empty() && !self.contains_any.iter().any(occurs) {
            let needles: Vec<_> = self.contains_any.iter().map(|needle| quote(needle)).collect();
            problems.add(
                "contains_any",
                format!(
                    "expected {name} to contain one of {}, found {}",
                    shorten(&needles.join(", "), 500),
                    quote(text)
                ),
            );
        }
        for pattern in &self.matches {
            let text = if pattern.names(ESCAPE) { coloured } else { text };
            if pattern.find(text)?.is_none() {
                problems.add("matches", no_match(name, pattern, text));
            }
        }
        Ok(())
    }

    /// A ban on what cleaning removes must also see the text as written, or it could never fail.
    fn check_forbidden(
        &self,
        &Subject { name, text }: &Subject,
        written: &str,
        problems: &mut Problems,
    ) -> Result<(), String> {
        let comparable = Comparable::new(text, self.ignore_case);
        for needle in &self.not_contains {
            let found = if needle.contains(['\r', BOM, ESCAPE]) {
                Comparable::new(written, self.ignore_case)
                    .find(needle)
                    .map(|offset| (written, offset))
            } else {
                comparable.find(needle).map(|offset| (text, offset))
            };
            if let Some((text, offset)) = found {
                problems.add(
                    "not_contains",
                    format!(
                        "expected {name} not to contain {}, found {} at {}",
                        quote(needle),
                        quote(&text[offset..]),
                        position(text, offset)
                    ),
                );
            }
        }
        for pattern in &self.not_matches {
            let mut found = pattern.find(text)?.map(|range| (text, range));
            if found.is_none() && text.contains('\r') {
                // What follows a progress bar's carriage return is shown at the start of a line.
                found = pattern.find(&text.replace('\r', "\n"))?.map(|range| (text, range));
            }
            if found.is_none()
                && (pattern.source.contains(['\r', BOM])
                    || pattern.source.contains(r"\r")
                    || pattern.names(ESCAPE))
            {
                found = pattern.find(written)?.map(|range| (written, range));
            }
            if let Some((text, range)) = found {
                let place = position(text, range.start);
                problems.add(
                    "not_matches",
                    format!(
                        "expected {name} not to match /{}/, found {} at {place}",
                        shorten(&pattern.source, 200),
                        quote(&text[range])
                    ),
                );
            }
        }
        Ok(())
    }

    fn check_length(&self, &Subject { name, text }: &Subject, problems: &mut Problems) {
        if self.min_words.is_none() && self.max_words.is_none() {
            return;
        }
        let words = text.split_whitespace().count() as u64;
        if let Some(min) = self.min_words.filter(|&min| words < min) {
            problems.add(
                "min_words",
                format!("expected at least {min} words in {name}, found {words}"),
            );
        }
        if let Some(max) = self.max_words.filter(|&max| words > max) {
            problems
                .add("max_words", format!("expected at most {max} words in {name}, found {words}"));
        }
    }
}

fn no_match(name: &str, pattern: &Pattern, text: &str) -> String {
    format!("expected {name} to match /{}/, found {}", shorten(&pattern.source, 200), quote(text))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn rules(options: &Value) -> Result<Rules, String> {
        Rules::new(&Options::parse(&options.to_string(), || "{}".into(), crate::OPTIONS)?)
    }

    fn check(options: &Value, text: &str) -> Verdict {
        rules(options).unwrap().check(&Subject { name: "the answer", text }).unwrap()
    }

    #[test]
    fn each_option_passes_and_fails_under_its_own_name() {
        for (name, value, good, bad) in [
            ("contains", json!(["a", "b"]), "b a", "a"),
            ("contains_any", json!(["a", "b"]), "b", "c"),
            ("extract", json!("A: (.*)"), "A: 1", "B: 1"),
            ("number", json!(18), "$18.00", "180"),
            ("number", json!(1e-7), "0.0000001", "0"),
            ("number", json!("1,234"), "1234", "1.234"),
            ("number", json!(u64::MAX), "18446744073709551615", "18446744073709551614"),
            ("not_contains", json!(["a", "b"]), "c", "b"),
            ("matches", json!(r"^is \d+$"), "is 42\n", "is 42!"),
            ("not_matches", json!(r"\d$"), "4x\n", "x4\n"),
            ("equals", json!(42), " 42\n", "420"),
            ("equals", json!(""), "\n", "a"),
            ("min_words", json!(2), "a\nb", " a "),
            ("max_words", json!(2), "a  b", "a b\u{2003}c"),
        ] {
            let options = json!({name: value});
            assert!(check(&options, good).passed, "{options}");
            let verdict = check(&options, bad);
            assert!(!verdict.passed, "{options}");
            assert_eq!(verdict.criterion.as_deref(), Some(name));
        }
    }

    #[test]
    fn reasons_say_what_and_where() {
        assert_eq!(
            check(
                &json!({"not_contains": "todo", "not_matches": r"\d+", "ignore_case": true}),
                "é\nẞ 12 TODO"
            )
            .reasons,
            [
                r#"expected the answer not to contain "todo", found "TODO" at 2:6"#,
                r#"expected the answer not to match /\d+/, found "12" at 2:3"#
            ]
        );
        assert_eq!(
            check(&json!({"equals": "abc"}), "\n abd").reasons,
            [
                r#"expected the answer to equal "abc", found "abd"; they differ at 2:4, where it has "d""#
            ]
        );
    }

    #[test]
    fn the_other_rules_see_only_the_extract() {
        let options = json!({"extract": "a: (.*)", "equals": "yes", "not_contains": "no", "max_words": 1, "ignore_case": true});
        assert!(check(&options, "A: no\r\n\x1b[1mA:\x1b[m Yes\r\nno more").passed);
        assert_eq!(check(&options, "A: yes\nA: no way").reasons.len(), 3);
        assert!(!check(&json!({"extract": "A: (.*)", "not_contains": "no"}), "yes").passed);
        assert!(!check(&json!({"extract": ".+", "not_contains": "\x1b"}), RED).passed);
    }

    #[test]
    fn a_missed_number_says_what_was_read() {
        let options = json!({"extract": "A: (.*)", "number": 2.5, "tolerance": 0.1});
        assert!(check(&options, "1 + 1\nA: 2.6").passed);
        for (answer, found) in [
            ("A: -$2.50", "-$2.50"),
            ("A: 2.5 or 2.6", r#"more than one number: "2.5" and "2.6""#),
            ("A: 2,5", r#"a number that is not plain in "2,5""#),
            ("A: none", r#"no number in "none""#),
        ] {
            let expected = "expected the extract of the answer to be the number 2.5 ± 0.1";
            assert_eq!(check(&options, answer).reasons, [format!("{expected}, found {found}")]);
        }
    }

    #[test]
    fn a_large_float_needs_a_tolerance_that_covers_its_rounding() {
        assert!(check(&json!({"number": 6.02e23, "tolerance": 1e21}), "6.022e23").passed);
        for tolerance in [0, 1] {
            let error = rules(&json!({"number": 6.02e23, "tolerance": tolerance})).unwrap_err();
            assert!(error.contains("put it in quotes"));
        }
    }

    #[test]
    fn ignore_case_covers_every_comparison() {
        let mut options = json!({"contains": "É", "matches": "^É", "equals": "ÉTÉ"});
        assert_eq!(check(&options, "été").reasons.len(), 3);
        options["ignore_case"] = json!(true);
        assert!(check(&options, "été").passed);
    }

    #[test]
    fn bom_and_crlf_read_like_a_clean_text() {
        let options = json!({"equals": "a\nb", "matches": "(?m)^a$", "not_contains": "a\nb", "not_matches": "b$"});
        let clean = check(&options, "a\nb\n").reasons;
        assert_eq!(clean.len(), 2);
        assert_eq!(check(&options, "\u{feff}a\r\nb\r\n").reasons, clean);
    }

    #[test]
    fn carriage_returns_can_still_be_banned() {
        for options in [json!({"not_contains": "\r\n"}), json!({"not_matches": r"\r"})] {
            assert!(check(&options, "a\n").passed);
            assert!(!check(&options, "a\r\n").passed);
        }
    }

    const RED: &str = "\x1b[1m\x1b[31mFAILED\x1b[0m a.py \x1b[0m\n";

    #[test]
    fn coloured_output_reads_like_plain_output() {
        for (options, passes) in [
            (json!({"not_matches": "(?m)^FAILED "}), false),
            (json!({"not_contains": "FAILED a.py"}), false),
            (json!({"contains": "31"}), false),
            (json!({"matches": r"\W.*\d"}), false),
            (json!({"min_words": 3}), false),
            (json!({"not_matches": r"\d", "not_contains": "[", "max_words": 2}), true),
            (json!({"equals": "FAILED a.py", "contains": "D a", "matches": "^FAILED"}), true),
        ] {
            let verdict = check(&options, RED);
            assert_eq!(verdict.passed, passes, "{options}");
            assert_eq!(verdict.reasons, check(&options, "FAILED a.py \n").reasons);
        }
    }

    #[test]
    fn colour_codes_can_still_be_required_or_banned() {
        for (required, banned, value) in [
            ("contains", "not_contains", "\x1b[31m"),
            ("matches", "not_matches", r"\x1B\[\d+m"),
            ("matches", "not_matches", r"[\x00-\x08\x0e-\x1f]"),
            ("matches", "not_matches", r"(?-u:[\x1a\x1b])+"),
        ] {
            for (text, has_codes) in [(RED, true), ("FAILED", false)] {
                assert_eq!(check(&json!({required: value}), text).passed, has_codes, "{value}");
                assert_eq!(check(&json!({banned: value}), text).passed, !has_codes, "{value}");
            }
        }
        assert!(check(&json!({"equals": RED}), RED).passed);
    }

    #[test]
    fn a_ban_sees_a_line_that_overwrote_a_progress_bar() {
        assert!(!check(&json!({"not_matches": "(?m)^FAILED"}), "1/2\r\x1b[KFAILED\n").passed);
    }

    #[test]
    fn unusable_options_are_named() {
        for (options, name) in [
            (json!({"not_matches": "("}), "`not_matches`"),
            (json!({"file": "a.txt"}), "`file`"),
            (json!({"extract": ["a", "b"]}), "`extract`"),
            (json!({"contains_any": []}), "`contains_any`"),
            (json!({"number": "3/4"}), "`number`"),
            (json!({"number": null}), "`number`"),
            (json!({"tolerance": 1}), "`tolerance`"),
            (json!({"number": 1, "tolerance": -1}), "`tolerance`"),
            (json!({"number": 1, "tolerance": "5%"}), "`tolerance`"),
            (json!({"equals": ["a"]}), "`equals`"),
            (json!({"equals": "a", "ignore_case": "yes"}), "`ignore_case`"),
            (json!({"min_words": 3, "max_words": 2}), "`min_words`"),
        ] {
            assert!(rules(&options).unwrap_err().contains(name), "{options}");
        }
    }
}
