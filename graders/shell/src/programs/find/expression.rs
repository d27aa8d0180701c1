//! Parses the expression of a `find` command.

use std::cmp::Ordering;
use std::time::SystemTime;

use crate::Kind;
use crate::programs::Call;
use crate::programs::pattern::{Dialect, Extent, Pattern};

pub enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Name(Pattern),
    Path(Pattern),
    Type(Vec<Kind>),
    Empty,
    /// In units of so many bytes, rounded up.
    Size(Bound, u64),
    /// In units of so many seconds, rounded down.
    Age(Bound, u64),
    Newer(SystemTime),
    ModeIs(u32),
    ModeHasAll(u32),
    ModeHasAny(u32),
    Prune,
    Quit,
    Delete,
    /// With a `-printf` format.
    Print(String),
    Exec(Vec<String>),
    /// `-exec ... {} +`, by its index in [`Query::batched`].
    Collect(usize),
}

/// `+n`, `-n` or `n`.
pub struct Bound(pub Ordering, pub u64);

pub struct Query {
    pub expression: Expression,
    pub batched: Vec<Vec<String>>,
    pub min_depth: usize,
    pub max_depth: usize,
    pub children_first: bool,
}

const TRUE: Expression = Expression::All(Vec::new());

struct Parser<'a> {
    call: &'a Call,
    words: &'a [String],
    query: Query,
    has_action: bool,
    extended_regexes: bool,
}

pub fn parse(call: &Call, words: &[String]) -> Result<Query, String> {
    let query = Query {
        expression: TRUE,
        batched: Vec::new(),
        min_depth: 0,
        max_depth: usize::MAX,
        children_first: false,
    };
    let mut parser = Parser { call, words, query, has_action: false, extended_regexes: false };
    let mut expression = if words.is_empty() { TRUE } else { parser.any()? };
    if let Some(word) = parser.words.first() {
        return Err(call.unsupported(&format!("`{word}` at that place")));
    }
    if !parser.has_action {
        expression = Expression::All(vec![expression, Expression::Print("%p\n".into())]);
    }
    Ok(Query { expression, ..parser.query })
}

impl<'a> Parser<'a> {
    fn next_is(&self, choices: &[&str]) -> bool {
        self.words.first().is_some_and(|word| choices.contains(&word.as_str()))
    }

    fn eat(&mut self, choices: &[&str]) -> bool {
        self.next_is(choices) && self.words.split_off_first().is_some()
    }

    fn next(&mut self) -> Result<&'a str, String> {
        let word = self.words.split_off_first().map(String::as_str);
        word.ok_or_else(|| self.call.unsupported("an unfinished expression"))
    }

    fn any(&mut self) -> Result<Expression, String> {
        let mut choices = vec![self.all()?];
        while self.eat(&["-o", "-or"]) {
            choices.push(self.all()?);
        }
        Ok(Expression::Any(choices))
    }

    fn all(&mut self) -> Result<Expression, String> {
        let mut terms = vec![self.term()?];
        while !self.words.is_empty() && !self.next_is(&["-o", "-or", ")"]) {
            self.eat(&["-a", "-and"]);
            terms.push(self.term()?);
        }
        Ok(Expression::All(terms))
    }

    fn term(&mut self) -> Result<Expression, String> {
        let word = self.next()?;
        self.has_action |= matches!(word, "-print" | "-print0" | "-printf" | "-exec" | "-delete");
        self.query.children_first |= matches!(word, "-depth" | "-delete");
        Ok(match word {
            "!" | "-not" => Expression::Not(Box::new(self.term()?)),
            "(" => {
                let inner = self.any()?;
                self.next()?;
                inner
            }
            "-true" | "-depth" => TRUE,
            "-false" => Expression::Any(Vec::new()),
            "-empty" => Expression::Empty,
            "-executable" => Expression::ModeHasAny(0o111),
            "-prune" => Expression::Prune,
            "-quit" => Expression::Quit,
            "-delete" => Expression::Delete,
            "-print" => Expression::Print("%p\n".into()),
            "-print0" => Expression::Print("%p\0".into()),
            "-exec" => self.exec()?,
            _ => {
                let value = self.words.split_off_first().map_or("", String::as_str);
                let test = self.with_value(word, value).filter(|_| !value.is_empty());
                test.ok_or_else(|| self.call.unsupported(&format!("`{word} {value}`")))?
            }
        })
    }

    fn with_value(&mut self, word: &str, value: &str) -> Option<Expression> {
        let ignore_case = word.starts_with("-i");
        match word {
            "-maxdepth" => self.query.max_depth = value.parse().ok()?,
            "-mindepth" => self.query.min_depth = value.parse().ok()?,
            "-regextype" if matches!(value, "posix-extended" | "posix-egrep" | "egrep") => {
                self.extended_regexes = true
            }
            "-name" | "-iname" => {
                return Pattern::glob(value, ignore_case).ok().map(Expression::Name);
            }
            "-path" | "-ipath" | "-wholename" => {
                return Pattern::glob(value, ignore_case).ok().map(Expression::Path);
            }
            "-regex" | "-iregex" => {
                // The default, Emacs syntax, is the basic one but for these.
                let dialect = match self.extended_regexes {
                    true => Dialect::Extended,
                    false if value.contains(['+', '?', '{']) || value.contains("[:") => {
                        return None;
                    }
                    false => Dialect::Basic,
                };
                return Pattern::new(&[value.as_bytes()], dialect, Extent::Whole, ignore_case)
                    .ok()
                    .map(Expression::Path);
            }
            "-type" => {
                let kind = |letter| match letter {
                    "f" => Some(Kind::File),
                    "d" => Some(Kind::Directory),
                    "l" => Some(Kind::Symlink),
                    _ => None,
                };
                return value.split(',').map(kind).collect::<Option<_>>().map(Expression::Type);
            }
            "-size" => {
                let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
                let with_unit = units
                    .iter()
                    .find_map(|&(unit, bytes)| Some((value.strip_suffix(unit)?, bytes)));
                let (number, unit) = with_unit.unwrap_or((value, 512));
                return Some(Expression::Size(bound(number)?, unit));
            }
            "-mtime" => return Some(Expression::Age(bound(value)?, 24 * 60 * 60)),
            "-mmin" => {
                let Bound(order @ (Ordering::Less | Ordering::Greater), minutes) = bound(value)?
                else {
                    return None;
                };
                return Some(Expression::Age(Bound(order, minutes.checked_mul(60)?), 1));
            }
            "-newer" => {
                let stat = self.call.files().stat(&self.call.path(value), false).ok()?;
                return Some(Expression::Newer(stat.modified));
            }
            "-perm" => {
                return Some(match value.split_at_checked(1)? {
                    ("-", bits) => Expression::ModeHasAll(mode(bits)?),
                    ("/", bits) => Expression::ModeHasAny(mode(bits).filter(|&bits| bits != 0)?),
                    _ => Expression::ModeIs(mode(value)?),
                });
            }
            "-printf" => {
                let format = value.replace("\\n", "\n").replace("\\t", "\t").replace("\\0", "\0");
                let known = |directive: &str| {
                    directive.starts_with(['p', 'P', 'f', 'h', 's', 'm', 'y', 'd'])
                };
                let is_supported = !format.contains('\\') && format.split('%').skip(1).all(known);
                return is_supported.then_some(Expression::Print(format));
            }
            _ => return None,
        }
        Some(TRUE)
    }

    fn exec(&mut self) -> Result<Expression, String> {
        let mut command = vec![self.next()?.to_owned()];
        loop {
            match self.next()? {
                ";" => return Ok(Expression::Exec(command)),
                "+" if command.len() > 1 && command.pop_if(|last| last == "{}").is_some() => {
                    self.query.batched.push(command);
                    return Ok(Expression::Collect(self.query.batched.len() - 1));
                }
                word => command.push(word.to_owned()),
            }
        }
    }
}

fn bound(text: &str) -> Option<Bound> {
    let (order, number) = match text.split_at_checked(1)? {
        ("+", number) => (Ordering::Greater, number),
        ("-", number) => (Ordering::Less, number),
        _ => (Ordering::Equal, text),
    };
    Some(Bound(order, number.parse().ok()?))
}

/// Bits in octal, or as `u+x,g=w`.
fn mode(text: &str) -> Option<u32> {
    let bits = |letters: &str, table: &[(char, u32)]| {
        let look_up = |letter| table.iter().find(|(known, _)| *known == letter);
        letters.chars().try_fold(0, |bits, letter| Some(bits | look_up(letter)?.1))
    };
    let add_clause = |mode, clause: &str| {
        let (who, what) = clause.split_once(['+', '=']).filter(|(who, _)| !who.is_empty())?;
        let who = bits(who, &[('u', 0o4700), ('g', 0o2070), ('o', 0o7), ('a', 0o6777)])?;
        let what = bits(what, &[('r', 0o444), ('w', 0o222), ('x', 0o111), ('s', 0o6000)])?;
        Some(mode | (who & what))
    };
    u32::from_str_radix(text, 8).ok().or_else(|| text.split(',').try_fold(0, add_clause))
}
