//! Parses shell code and flattens its tree.

use bashkit::parser::{
    AssignmentValue, Command, CompoundCommand, ParseOptions, Parser, Redirect, Script, Word,
    WordPart,
};

const DEEPEST_NESTING: usize = 100;

pub fn parse(text: &str) -> Result<Script, String> {
    // The script may turn `extglob` on before it needs it.
    let options = ParseOptions {
        extglob: text.contains("extglob"),
        ..ParseOptions::default()
    };
    let parser = Parser::with_limits(text, DEEPEST_NESTING, usize::MAX).with_options(options);
    let script = parser.parse().map_err(|error| error.to_string())?;
    script.trailing_error.clone().map_or(Ok(script), Err)
}

pub fn check(text: &str) -> Result<(), String> {
    parse(text).map(drop)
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
            CompoundCommand::Subshell(body) | CompoundCommand::BraceGroup(body) => self.add_all(body),
            CompoundCommand::Time(time) => time.command.iter().for_each(|timed| self.add(timed)),
            CompoundCommand::Conditional(words) => self.add_words(words),
            CompoundCommand::Arithmetic(_) | CompoundCommand::Select(_) | CompoundCommand::Coproc(_) => {}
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
