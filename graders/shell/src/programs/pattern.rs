//! POSIX and Perl regular expressions, and file name globs, over bytes.

use std::ops::Range;

use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind, meta};

use crate::bytes;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Basic,
    Extended,
    Fixed,
    Perl,
    Glob,
}

/// How much of the text a match must cover.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Anywhere,
    Word,
    Whole,
}

pub enum Problem {
    /// GNU tools reject the pattern too.
    Invalid(&'static str),
    Unsupported,
}

pub struct Pattern {
    engine: Engine,
    source: String,
    dialect: Dialect,
}

enum Engine {
    Automaton {
        first: meta::Regex,
        longest: std::sync::OnceLock<Option<meta::Regex>>,
    },
    /// For back-references and look-around. It works on widened text.
    Backtracking(fancy_regex::Regex),
}

impl Pattern {
    pub fn new(
        alternatives: &[&[u8]],
        dialect: Dialect,
        extent: Extent,
        ignore_case: bool,
    ) -> Result<Self, Problem> {
        let translate_all = |wide| {
            let translated =
                alternatives.iter().map(|pattern| Translator::run(pattern, dialect, wide));
            let body = translated.collect::<Result<Vec<_>, _>>()?.join("|");
            let flags = if ignore_case { "(?i)" } else { "" };
            Ok(match extent {
                _ if alternatives.is_empty() => r"\b\B".to_owned(),
                Extent::Anywhere => format!("{flags}{body}"),
                Extent::Word if wide => format!(r"{flags}(?<!\w)(?:{body})(?!\w)"),
                Extent::Word => format!(r"{flags}\b{{start-half}}(?:{body})\b{{end-half}}"),
                Extent::Whole => format!(r"{flags}\A(?:{body})\z"),
            })
        };
        let source = translate_all(false)?;
        let engine = match automaton(&source, dialect, MatchKind::LeftmostFirst) {
            Some(first) => Engine::Automaton { first, longest: Default::default() },
            // Joining several patterns would renumber their groups.
            None if alternatives.len() > 1 => return Err(Problem::Unsupported),
            None => Engine::Backtracking(
                fancy_regex::Regex::new(&translate_all(true)?).map_err(|_| Problem::Unsupported)?,
            ),
        };
        Ok(Self { engine, source, dialect })
    }

    pub fn glob(pattern: &str, ignore_case: bool) -> Result<Self, Problem> {
        Self::new(&[pattern.as_bytes()], Dialect::Glob, Extent::Whole, ignore_case)
    }

    /// False only if no line of `content` matches. One search is much faster than one per line.
    pub fn may_match_a_line(&self, content: &[u8]) -> bool {
        let is_anchored =
            ["\\A", "\\z", "^", "$"].iter().any(|anchor| self.source.contains(anchor));
        match &self.engine {
            Engine::Automaton { first, .. } if !is_anchored => first.is_match(content),
            _ => true,
        }
    }

    pub fn is_match(&self, text: &[u8]) -> Result<bool, Problem> {
        match &self.engine {
            Engine::Automaton { first, .. } => Ok(first.is_match(text)),
            Engine::Backtracking(regex) => {
                regex.is_match(&bytes::widen(text)).map_err(|_| Problem::Unsupported)
            }
        }
    }

    /// The first match from `start` on. POSIX wants the longest one there, Perl the first.
    pub fn find(&self, text: &[u8], start: usize) -> Result<Option<Range<usize>>, Problem> {
        let wants_longest = self.dialect != Dialect::Perl;
        match &self.engine {
            Engine::Automaton { first, longest } => {
                let found = first.find(Input::new(text).range(start..));
                let Some(found) = found.filter(|_| wants_longest) else {
                    return Ok(found.map(|found| found.range()));
                };
                let longest =
                    longest.get_or_init(|| automaton(&self.source, self.dialect, MatchKind::All));
                let input = Input::new(text).range(found.start()..).anchored(Anchored::Yes);
                let end = longest.as_ref().and_then(|regex| regex.search_half(&input));
                Ok(Some(found.start()..end.ok_or(Problem::Unsupported)?.offset()))
            }
            Engine::Backtracking(_) if wants_longest && self.source.contains('|') => {
                Err(Problem::Unsupported)
            }
            Engine::Backtracking(regex) => {
                let wide = bytes::widen(text);
                let found = regex.find_from_pos(&wide, bytes::widen(&text[..start]).len());
                let offset = |wide_offset| wide[..wide_offset].chars().count();
                let found = found.map_err(|_| Problem::Unsupported)?;
                Ok(found.map(|found| offset(found.start())..offset(found.end())))
            }
        }
    }
}

fn automaton(source: &str, dialect: Dialect, kind: MatchKind) -> Option<meta::Regex> {
    // The automaton would read a possessive `a++` as a repeated repeat.
    if dialect == Dialect::Perl && ["++", "*+", "?+", "}+"].iter().any(|mark| source.contains(mark))
    {
        return None;
    }
    let syntax = syntax::Config::new()
        .unicode(false)
        .utf8(false)
        .dot_matches_new_line(dialect != Dialect::Perl);
    let config = meta::Config::new().match_kind(kind).utf8_empty(false);
    meta::Builder::new().syntax(syntax).configure(config).build(source).ok()
}

/// Rewrites a pattern in the syntax of the `regex` crates.
struct Translator<'a> {
    rest: &'a [u8],
    dialect: Dialect,
    wide: bool,
    out: String,
    open_groups: usize,
    /// Whether a branch starts here, so that there is nothing to repeat.
    at_start: bool,
}

impl Translator<'_> {
    fn run(pattern: &[u8], dialect: Dialect, wide: bool) -> Result<String, Problem> {
        let mut this = Translator {
            rest: pattern,
            dialect,
            wide,
            out: String::new(),
            open_groups: 0,
            at_start: true,
        };
        while let Some(byte) = this.next() {
            match dialect {
                Dialect::Fixed => this.literal(byte),
                Dialect::Glob => this.glob(byte)?,
                Dialect::Perl => this.perl(byte)?,
                Dialect::Basic | Dialect::Extended => this.posix(byte)?,
            }
        }
        match this.open_groups {
            0 => Ok(this.out),
            _ => Err(Problem::Invalid("Unmatched ( or \\(")),
        }
    }

    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, expected: &[u8]) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, byte: u8) {
        match byte {
            _ if byte.is_ascii_alphanumeric() => self.out.push(char::from(byte)),
            0x80.. if self.wide => self.out.push(bytes::stand_in(byte)),
            _ => self.out += &format!(r"\x{byte:02X}"),
        }
    }

    fn glob(&mut self, byte: u8) -> Result<(), Problem> {
        match byte {
            b'*' => self.out += ".*",
            b'?' => self.out += ".",
            b'[' if self.rest.contains(&b']') => self.bracket()?,
            b'\\' => self.next().map(|byte| self.literal(byte)).ok_or(Problem::Unsupported)?,
            _ => self.literal(byte),
        }
        Ok(())
    }

    fn posix(&mut self, byte: u8) -> Result<(), Problem> {
        let is_basic = self.dialect == Dialect::Basic;
        let escaped = byte == b'\\';
        let byte =
            if escaped { self.next().ok_or(Problem::Invalid("Trailing backslash"))? } else { byte };
        let is_operator = escaped == is_basic;
        let at_start = std::mem::take(&mut self.at_start);
        let at_end =
            self.rest.is_empty() || self.rest.starts_with(b"\\)") || self.rest.starts_with(b"\\|");
        match byte {
            b'(' | b'|' if is_operator => {
                self.open_groups += usize::from(byte == b'(');
                self.out.push(char::from(byte));
                self.at_start = true;
            }
            b')' if is_operator && self.open_groups > 0 => {
                self.open_groups -= 1;
                self.out.push(')');
            }
            b')' if is_operator && is_basic => return Err(Problem::Invalid("Unmatched ) or \\)")),
            b'*' if !escaped && at_start && is_basic => self.literal(byte),
            b'*' if !escaped => self.repeat("*", at_start)?,
            b'+' if is_operator => self.repeat("+", at_start)?,
            b'?' if is_operator => self.repeat("?", at_start)?,
            b'{' if is_operator => match self.interval() {
                Some(interval) => self.repeat(&interval, at_start)?,
                None if is_basic => return Err(Problem::Unsupported),
                None => self.literal(byte),
            },
            b'^' if !escaped && (at_start || !is_basic) => {
                self.out.push('^');
                self.at_start = is_basic && self.rest.starts_with(b"*");
            }
            b'$' if !escaped && (at_end || !is_basic) => self.out.push('$'),
            b'.' if !escaped => self.out.push('.'),
            b'[' if !escaped => self.bracket()?,
            b'w' | b'W' | b's' | b'S' | b'b' | b'B' | b'<' | b'>' | b'1'..=b'9' if escaped => {
                self.out.extend(['\\', char::from(byte)]);
            }
            b'`' | b'\'' if escaped => return Err(Problem::Unsupported),
            _ => self.literal(byte),
        }
        Ok(())
    }

    fn repeat(&mut self, operator: &str, at_start: bool) -> Result<(), Problem> {
        // Two operators in a row would turn into a lazy or possessive one. `.*?` is a habit from
        // Perl, and means `.*` here.
        match self.out.chars().last() {
            Some('*') if operator == "?" => {}
            Some('+') if operator == "?" => self.out.replace_range(self.out.len() - 1.., "*"),
            Some('*' | '+' | '?' | '}') => return Err(Problem::Unsupported),
            _ if at_start => return Err(Problem::Unsupported),
            _ => self.out += operator,
        }
        Ok(())
    }

    /// Reads the rest of `{2,5}`, if that is what follows.
    fn interval(&mut self) -> Option<String> {
        let length =
            self.rest.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b',').count();
        let (bounds, rest) = self.rest.split_at(length);
        let close: &[u8] = if self.dialect == Dialect::Basic { b"\\}" } else { b"}" };
        let is_open_below = bounds.first()? == &b',';
        if is_open_below && self.dialect == Dialect::Perl {
            return None;
        }
        self.rest = rest.strip_prefix(close)?;
        let zero = if is_open_below { "0" } else { "" };
        Some(format!("{{{zero}{}}}", String::from_utf8_lossy(bounds)))
    }

    fn bracket(&mut self) -> Result<(), Problem> {
        if self.rest.starts_with(b":") && self.dialect != Dialect::Glob {
            let content = self.rest.split(|&byte| byte == b']').next().unwrap_or_default();
            if content.len() > 2 && content.ends_with(b":") {
                return Err(Problem::Invalid(
                    "character class syntax is [[:space:]], not [:space:]",
                ));
            }
        }
        let negated = self.eat(b"^") || (self.dialect == Dialect::Glob && self.eat(b"!"));
        self.out += if negated { "[^" } else { "[" };
        let mut is_first = true;
        loop {
            match self.next().ok_or(Problem::Invalid("Unmatched [, [^, [:, [., or [="))? {
                b']' if !is_first => break,
                b'[' if self.eat(b":") => {
                    let classes =
                        "alnum alpha blank cntrl digit graph lower print punct space upper xdigit";
                    let name =
                        classes.split(' ').find(|name| self.eat(format!("{name}:]").as_bytes()));
                    self.out += &format!("[:{}:]", name.ok_or(Problem::Unsupported)?);
                }
                b'[' if self.rest.starts_with(b".") || self.rest.starts_with(b"=") => {
                    if self.dialect != Dialect::Perl {
                        return Err(Problem::Unsupported);
                    }
                    self.literal(b'[');
                }
                byte => {
                    self.bracket_member(byte)?;
                    if !self.rest.starts_with(b"-]") && self.eat(b"-") {
                        let last = self.next().ok_or(Problem::Unsupported)?;
                        self.out.push('-');
                        self.bracket_member(last)?;
                    }
                }
            }
            is_first = false;
        }
        self.out.push(']');
        Ok(())
    }

    fn bracket_member(&mut self, byte: u8) -> Result<(), Problem> {
        match (byte, self.dialect) {
            (b'\\', Dialect::Perl) => return self.perl_escape(),
            (b'\\', Dialect::Glob) => return Err(Problem::Unsupported),
            _ => self.literal(byte),
        }
        Ok(())
    }

    fn perl(&mut self, byte: u8) -> Result<(), Problem> {
        match byte {
            b'\\' => self.perl_escape()?,
            b'[' => self.bracket()?,
            b'{' => match self.interval() {
                Some(interval) => self.out += &interval,
                None => self.literal(byte),
            },
            b'}' | b']' | 0x80.. => self.literal(byte),
            _ => self.out.push(char::from(byte)),
        }
        Ok(())
    }

    fn perl_escape(&mut self) -> Result<(), Problem> {
        match self.next().ok_or(Problem::Unsupported)? {
            b'x' => {
                let digits =
                    self.rest.split_off(..2).and_then(|digits| str::from_utf8(digits).ok());
                let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
                self.literal(byte.ok_or(Problem::Unsupported)?);
            }
            b'h' => self.out += r"[\x20\t\xA0]",
            byte if b"AKbBdDfnrsStwWz123456789".contains(&byte) => {
                self.out.extend(['\\', char::from(byte)])
            }
            byte if byte.is_ascii_alphanumeric() => return Err(Problem::Unsupported),
            byte => self.literal(byte),
        }
        Ok(())
    }
}
