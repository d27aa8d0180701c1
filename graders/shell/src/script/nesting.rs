//! Finds the expansions that bashkit drops or misreads when they stand inside another.

use bashkit::parser::{Command, CompoundCommand, ParameterOp, Parser, WordPart};

use super::arithmetic::{is_plain, substitutes};
use super::syntax::{Syntax, literal};
use super::{lists, unsupported};
use crate::session::Env;

const IN_ARITHMETIC: &str = "this `${...}` inside arithmetic, unlike in a variable of its own,";
const IN_EXPANSION: &str = "this expansion inside `${...}`, unlike in a variable of its own,";
const SET_BY_THE_SHELL: &str = "BASHPID BASH_REMATCH BASH_SOURCE BASH_VERSION EUID FUNCNAME HOSTNAME \
    IFS LINENO OLDPWD OPTARG OPTIND OSTYPE PIPESTATUS PPID PWD RANDOM REPLY SECONDS SHELL UID";

/// `environment` is given if the script may run under `set -u`.
pub fn check(text: &str, syntax: &Syntax, environment: Option<&Env>) -> Result<(), String> {
    let checker = Checker { text, syntax, environment };
    let in_loops = syntax.commands.iter().all(|command| match command {
        Command::Compound(CompoundCommand::ArithmeticFor(each), _) => {
            [&each.init, &each.condition, &each.step].into_iter().all(|part| is_plain(part))
        }
        _ => true,
    });
    let fault = syntax.parts().find_map(|part| checker.fault(part));
    fault.or((!in_loops).then(|| unsupported(IN_ARITHMETIC))).map_or(Ok(()), Err)
}

struct Checker<'a> {
    text: &'a str,
    syntax: &'a Syntax<'a>,
    environment: Option<&'a Env>,
}

impl Checker<'_> {
    fn fault(&self, part: &WordPart) -> Option<String> {
        match part {
            WordPart::ArithmeticExpansion(body) => {
                (!is_plain(body)).then(|| unsupported(IN_ARITHMETIC))
            }
            WordPart::Substring { offset, length, .. } => {
                let mut bounds = [offset].into_iter().chain(length);
                bounds
                    .any(|bound| substitutes(bound) || !is_plain(bound))
                    .then(|| unsupported(IN_EXPANSION))
            }
            WordPart::ArrayAccess { name, index } => self.key_fault(name, index),
            WordPart::ParameterExpansion { name, operator, operand, .. } => {
                let element = name.strip_suffix(']').and_then(|name| name.split_once('['));
                let in_key = element.and_then(|(name, index)| self.key_fault(name, index));
                in_key.or_else(|| self.operand_fault(operator, operand))
            }
            _ => None,
        }
    }

    fn operand_fault(&self, operator: &ParameterOp, operand: &str) -> Option<String> {
        use ParameterOp::{
            AssignDefault, Error, ReplaceAll, ReplaceFirst, UseDefault, UseReplacement,
        };
        let runs_commands = matches!(operator, UseDefault | AssignDefault | UseReplacement | Error);
        let operands = match operator {
            ReplaceFirst { pattern, replacement } | ReplaceAll { pattern, replacement } => {
                vec![&**pattern, replacement]
            }
            _ => vec![operand],
        };
        let operands = operands.into_iter().filter(|operand| operand.contains(['$', '`']));
        operands.flat_map(|operand| Parser::parse_word_string(operand).parts).find_map(|part| {
            match &part {
                WordPart::Literal(text) if !text.contains('`') => None,
                WordPart::Length(_) => None,
                WordPart::CommandSubstitution(_) if runs_commands => None,
                WordPart::Variable(name) => self.is_never_set(name).then(|| {
                    format!(
                        "${name} is never set, which `set -u` can't catch inside `${{...}}` here"
                    )
                }),
                WordPart::ArithmeticExpansion(_) | WordPart::ParameterExpansion { .. } => {
                    self.fault(&part)
                }
                _ => Some(unsupported(IN_EXPANSION)),
            }
        })
    }

    /// To be set, a variable must stand somewhere without its `$`.
    fn is_never_set(&self, name: &str) -> bool {
        let is_bare = |(at, _): (usize, &str)| {
            !self.text[..at].trim_end_matches('{').ends_with('$')
                && !self.text[at + name.len()..]
                    .starts_with(|c: char| c.is_alphanumeric() || c == '_')
        };
        let sources = |command: &&bashkit::parser::SimpleCommand| {
            matches!(literal(&command.name), Some("source" | "." | "eval"))
        };
        self.environment.is_some_and(|environment| !environment.contains_key(name))
            && name.starts_with(|c: char| c.is_alphabetic())
            && !lists(SET_BY_THE_SHELL, name)
            && !self.text.match_indices(name).any(is_bare)
            && self.syntax.simple_commands().find(sources).is_none()
    }

    /// bashkit reads the key `$a-b` as one variable, and runs no command in a key.
    fn key_fault(&self, array: &str, key: &str) -> Option<String> {
        let key = key.trim_matches('"');
        let name = key.strip_prefix('$').filter(|rest| !rest.contains('$'));
        let name = name.map(|name| {
            name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name)
        });
        let has_tail =
            name.is_some_and(|name| name.contains(|c: char| !c.is_alphanumeric() && c != '_'));
        ((has_tail || substitutes(key)) && self.is_associative(array))
            .then(|| unsupported(&format!("the key `{key}`, unlike one in a variable of its own,")))
    }

    fn is_associative(&self, array: &str) -> bool {
        self.syntax.simple_commands().any(|command| {
            let words: Vec<_> = command.args.iter().map(ToString::to_string).collect();
            words.iter().any(|word| word.starts_with('-') && word.contains('A'))
                && words.iter().any(|word| word.split(['=', '+']).next() == Some(array))
        })
    }
}
