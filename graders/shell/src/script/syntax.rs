//! Parses shell code and flattens its tree.

use bashkit::parser::{
    AssignmentValue, Command, CompoundCommand, ParseOptions, Parser, Redirect, Script,
    SimpleCommand, Word, WordPart,
};

const DEEPEST_NESTING: usize = 100;

pub fn parse(text: &str) -> Result<Script, String> {
    // The script may turn `extglob` on before it needs it.
    let options = ParseOptions { extglob: text.contains("extglob"), ..ParseOptions::default() };
    let parser = Parser::with_limits(text, DEEPEST_NESTING, usize::MAX).with_options(options);
    let script = parser.parse().map_err(|error| error.to_string())?;
    script.trailing_error.clone().map_or(Ok(script), Err)
}

pub fn check(text: &str) -> Result<(), String> {
    parse(text).map(drop)
}

/// The word's text, if nothing in it expands.
pub fn literal(word: &Word) -> Option<&str> {
    match word.parts.as_slice() {
        [] => Some(""),
        [WordPart::Literal(text)] => Some(text),
        _ => None,
    }
}

/// The words that give the variable `name` a value, also after `local` or `export`.
pub fn assigned_words<'a>(syntax: &Syntax<'a>, name: &str) -> impl Iterator<Item = &'a Word> {
    syntax.simple_commands().flat_map(move |command| {
        let plain =
            command.assignments.iter().filter_map(move |assignment| match &assignment.value {
                AssignmentValue::Scalar(word) if assignment.name == name => Some(word),
                _ => None,
            });
        let declared = command.args.iter().filter(move |word| match word.parts.first() {
            Some(WordPart::Literal(text)) => {
                text.split_once('=').is_some_and(|(left, _)| left == name)
            }
            _ => false,
        });
        plain.chain(declared)
    })
}

/// Whether the command turns `set -u` on or off.
pub fn nounset_switch(command: &SimpleCommand) -> Option<bool> {
    let mut sign = None;
    let words = command.args.iter().filter(|_| literal(&command.name) == Some("set"));
    words.filter_map(literal).find_map(|word| {
        let letters = word.strip_prefix(['-', '+']);
        sign = letters.map(|_| word.starts_with('-')).or(sign);
        sign.filter(|_| word == "nounset" || letters.is_some_and(|letters| letters.contains('u')))
    })
}

/// Every command and word of a script, at any depth.
#[derive(Default)]
pub struct Syntax<'a> {
    pub commands: Vec<&'a Command>,
    pub words: Vec<&'a Word>,
}

impl<'a> Syntax<'a> {
    pub fn of(script: &'a Script) -> Self {
        let mut syntax = Self::default();
        syntax.add_all(&script.commands);
        syntax
    }

    pub fn within(command: &'a Command) -> Self {
        let mut syntax = Self::default();
        syntax.add(command);
        syntax
    }

    pub fn simple_commands(&self) -> impl Iterator<Item = &'a SimpleCommand> {
        self.commands.iter().filter_map(|command| match command {
            Command::Simple(simple) => Some(simple),
            _ => None,
        })
    }

    pub fn parts(&self) -> impl Iterator<Item = &'a WordPart> {
        self.words.iter().flat_map(|word| &word.parts)
    }

    fn add_all(&mut self, commands: &'a [Command]) {
        commands.iter().for_each(|command| self.add(command));
    }

    fn add(&mut self, command: &'a Command) {
        self.commands.push(command);
        match command {
            Command::Simple(simple) => {
                self.add_word(&simple.name);
                self.add_words(&simple.args);
                self.add_redirects(&simple.redirects);
                for assignment in &simple.assignments {
                    match &assignment.value {
                        AssignmentValue::Scalar(word) => self.add_word(word),
                        AssignmentValue::Array(words) => self.add_words(words),
                    }
                }
            }
            Command::Pipeline(pipeline) => self.add_all(&pipeline.commands),
            Command::List(list) => {
                self.add(&list.first);
                list.rest.iter().for_each(|(_, next)| self.add(next));
            }
            Command::Compound(compound, redirects) => {
                self.add_compound(compound);
                self.add_redirects(redirects);
            }
            Command::Function(function) => self.add(&function.body),
        }
    }

    fn add_compound(&mut self, compound: &'a CompoundCommand) {
        match compound {
            CompoundCommand::If(branches) => {
                self.add_all(&branches.condition);
                self.add_all(&branches.then_branch);
                for (condition, body) in &branches.elif_branches {
                    self.add_all(condition);
                    self.add_all(body);
                }
                self.add_all(branches.else_branch.as_deref().unwrap_or_default());
            }
            CompoundCommand::For(each) => {
                self.add_words(each.words.as_deref().unwrap_or_default());
                self.add_all(&each.body);
            }
            CompoundCommand::ArithmeticFor(each) => self.add_all(&each.body),
            CompoundCommand::While(repeat) => {
                self.add_all(&repeat.condition);
                self.add_all(&repeat.body);
            }
            CompoundCommand::Until(repeat) => {
                self.add_all(&repeat.condition);
                self.add_all(&repeat.body);
            }
            CompoundCommand::Case(case) => {
                self.add_word(&case.word);
                for item in &case.cases {
                    self.add_words(&item.patterns);
                    self.add_all(&item.commands);
                }
            }
            CompoundCommand::Subshell(body) | CompoundCommand::BraceGroup(body) => {
                self.add_all(body)
            }
            CompoundCommand::Time(time) => time.command.iter().for_each(|timed| self.add(timed)),
            CompoundCommand::Conditional(words) => self.add_words(words),
            CompoundCommand::Arithmetic(_)
            | CompoundCommand::Select(_)
            | CompoundCommand::Coproc(_) => {}
        }
    }

    fn add_redirects(&mut self, redirects: &'a [Redirect]) {
        for redirect in redirects {
            self.add_word(&redirect.target);
        }
    }

    fn add_words(&mut self, words: &'a [Word]) {
        words.iter().for_each(|word| self.add_word(word));
    }

    fn add_word(&mut self, word: &'a Word) {
        self.words.push(word);
        for part in &word.parts {
            match part {
                WordPart::CommandSubstitution(commands)
                | WordPart::ProcessSubstitution { commands, .. } => self.add_all(commands),
                WordPart::CompoundAssignment { elements, .. } => self.add_words(elements),
                _ => {}
            }
        }
    }
}
