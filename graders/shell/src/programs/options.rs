//! Splits a command line as GNU tools do, against the list of options that a tool supports.
//!
//! A list reads `"i,ignore-case e,regexp= color?"`: an option's names, then `=` if it takes a value
//! or `?` if it may have one attached. A leading `+` ends the options at the first operand.

use super::Call;

#[derive(Default)]
pub struct Options {
    /// Each option under its first name, in order.
    pub given: Vec<(&'static str, Option<String>)>,
    pub operands: Vec<String>,
}

pub fn parse(call: &Call, supported: &'static str) -> Result<Options, String> {
    parse_words(call, &call.arguments, supported)
}

pub fn parse_words(
    call: &Call,
    words: &[String],
    supported: &'static str,
) -> Result<Options, String> {
    let look_up = |name: &str, dashes: &str| {
        let mut entries = supported.trim_start_matches('+').split(' ');
        let found = entries.find_map(|entry| {
            let mut names = entry.trim_end_matches(['=', '?']).split(',');
            let first = names.clone().next()?;
            let matches = names.any(|known| known == name) && (name.len() == 1) == (dashes == "-");
            matches.then_some((first, entry.ends_with('='), entry.ends_with('?')))
        });
        found.ok_or_else(|| call.unsupported(&format!("the option {dashes}{name}")))
    };
    let mut options = Options::default();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let mut next_word = || {
            let value = words.next().cloned();
            value.ok_or_else(|| call.unsupported(&format!("{word} without a value")))
        };
        if word == "--" {
            break;
        } else if let Some(long) = word.strip_prefix("--") {
            let (name, attached) = long.split_once('=').map_or((long, None), |(n, v)| (n, Some(v)));
            let (key, needs_value, takes_value) = look_up(name, "--")?;
            let value = match attached {
                Some(_) if !needs_value && !takes_value => return Err(call.unsupported(word)),
                None if needs_value => Some(next_word()?),
                _ => attached.map(str::to_owned),
            };
            options.given.push((key, value));
        } else if word.len() > 1 && word.starts_with('-') {
            for (at, letter) in word.char_indices().skip(1) {
                let (name, rest) = word[at..].split_at(letter.len_utf8());
                let (key, needs_value, takes_value) = look_up(name, "-")?;
                if (needs_value || takes_value) && !rest.is_empty() {
                    options.given.push((key, Some(rest.to_owned())));
                    break;
                }
                options.given.push((key, needs_value.then(&mut next_word).transpose()?));
            }
        } else {
            options.operands.push(word.clone());
            if supported.starts_with('+') {
                break;
            }
        }
    }
    options.operands.extend(words.cloned());
    Ok(options)
}

impl Options {
    pub fn has(&self, name: &str) -> bool {
        self.given.iter().any(|(key, _)| *key == name)
    }

    /// Whichever of several options that override each other came last.
    pub fn last_of(&self, names: &[&str]) -> Option<&'static str> {
        self.given.iter().map(|(key, _)| *key).rfind(|key| names.contains(key))
    }

    pub fn values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        let named = self.given.iter().filter(move |(key, _)| *key == name);
        named.filter_map(|(_, value)| value.as_deref())
    }

    pub fn value(&self, name: &'static str) -> Option<&str> {
        self.values(name).last()
    }

    pub fn number(&self, call: &Call, name: &'static str) -> Result<Option<usize>, String> {
        let parse = |value: &str| {
            value.parse().map_err(|_| call.unsupported(&format!("the number `{value}`")))
        };
        self.value(name).map(parse).transpose()
    }

    /// The operands, or `-` for stdin if there are none.
    pub fn inputs(&self) -> Vec<&str> {
        match self.operands.as_slice() {
            [] => vec!["-"],
            operands => operands.iter().map(String::as_str).collect(),
        }
    }

    /// The same command line with one option to a word, which leaves a tool nothing to misread.
    pub fn spelled_out(&self, supported: &str) -> Vec<String> {
        let mut words = Vec::new();
        for (name, value) in &self.given {
            match value {
                Some(value)
                    if supported.split(' ').any(|entry| {
                        entry.starts_with(&format!("{name},")) && entry.ends_with('?')
                    }) =>
                {
                    words.push(format!("-{name}{value}"))
                }
                Some(value) if name.len() > 1 => words.push(format!("--{name}={value}")),
                None if name.len() > 1 => words.push(format!("--{name}")),
                _ => words.extend([format!("-{name}")].into_iter().chain(value.clone())),
            }
        }
        if self.operands.iter().any(|word| word.len() > 1 && word.starts_with('-')) {
            words.push("--".into());
        }
        words.extend(self.operands.iter().cloned());
        words
    }
}
