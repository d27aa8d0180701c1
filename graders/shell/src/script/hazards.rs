//! Faults of bashkit that depend on both the code and the data, and so are caught as it runs.

use bashkit::parser::{Command, ParameterOp, RedirectKind, SimpleCommand, WordPart};

use super::syntax::{Syntax, assigned_words, literal, nounset_switch};
use super::unsupported;

/// bashkit gives up on `${x##[ab]*}` and its kin after this many characters, without a word.
const LONGEST_TRIMMED_VALUE: usize = 10_000;

#[derive(Default)]
pub struct Hazards {
    pub may_use_nounset: bool,
    /// A variable that holds a command's output and is trimmed with a costly pattern.
    trimmed_output: Option<String>,
    /// The commands that have no input of their own, and so share that of the code around them.
    input_sharers: Vec<Shape>,
    /// What one of those read last.
    consumed_input: Vec<u8>,
}

/// Enough of a command's text to recognise it when it runs.
#[derive(PartialEq)]
struct Shape {
    name: String,
    literal_arguments: Vec<String>,
    /// `None` if expansions may add or drop arguments.
    argument_count: Option<usize>,
}

impl Hazards {
    pub(super) fn learn(&mut self, syntax: &Syntax) {
        self.may_use_nounset |=
            syntax.simple_commands().any(|command| nounset_switch(command) == Some(true));

        let holds_output = |name: &&String| {
            let mut parts = assigned_words(syntax, name).flat_map(|word| &word.parts);
            parts.any(|part| matches!(part, WordPart::CommandSubstitution(_)))
        };
        if let Some(name) = syntax.parts().filter_map(trimmed_at_cost).find(holds_output) {
            self.trimmed_output = Some(name.clone());
        }

        let piped_into: Vec<&Command> = (syntax.commands.iter())
            .flat_map(|command| match command {
                Command::Pipeline(pipeline) => &pipeline.commands[1..],
                _ => &[],
            })
            .collect();
        for &command in &syntax.commands {
            if let Command::Simple(simple) = command
                && !piped_into.iter().any(|&stage| std::ptr::eq(stage, command))
                && let Some(shape) = Shape::of_input_sharer(simple)
                && !self.input_sharers.contains(&shape)
            {
                self.input_sharers.push(shape);
            }
        }
    }

    /// Call with the size of each output or file that may end up in a variable.
    pub fn check_size(&self, size: usize) -> Result<(), String> {
        match &self.trimmed_output {
            Some(name) if size > LONGEST_TRIMMED_VALUE => Err(unsupported(&format!(
                "trimming ${name} with `?`, `[...]` or two `*`, when it may be over 10,000 bytes long,"
            ))),
            _ => Ok(()),
        }
    }

    /// Call when a tool reads its stdin. bashkit offers the same input to the next command again.
    pub fn check_input(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &[u8],
    ) -> Result<(), String> {
        if input.is_empty() || !self.input_sharers.iter().any(|shape| shape.fits(name, arguments)) {
            return Ok(());
        }
        if self.consumed_input.ends_with(input) {
            return Err(unsupported(&format!(
                "`{name}` reading an input that an earlier command has read"
            )));
        }
        self.consumed_input = input.to_vec();
        Ok(())
    }
}

fn trimmed_at_cost(part: &WordPart) -> Option<&String> {
    use ParameterOp::{RemovePrefixLong, RemovePrefixShort, RemoveSuffixLong, RemoveSuffixShort};
    let WordPart::ParameterExpansion {
        name,
        operand,
        operator: RemovePrefixLong | RemovePrefixShort | RemoveSuffixLong | RemoveSuffixShort,
        ..
    } = part
    else {
        return None;
    };
    (operand.contains(['[', '?', '(']) || operand.matches('*').count() > 1).then_some(name)
}

impl Shape {
    fn of_input_sharer(command: &SimpleCommand) -> Option<Self> {
        use RedirectKind::{DupInput, HereDoc, HereDocStrip, HereString, Input};
        let mut kinds = command.redirects.iter().map(|redirect| redirect.kind);
        if kinds.any(|kind| matches!(kind, Input | DupInput | HereDoc | HereDocStrip | HereString))
        {
            return None;
        }
        let is_one_word = |word: &bashkit::parser::Word| {
            literal(word).is_some() || (word.quoted && !word.to_string().contains('@'))
        };
        Some(Self {
            name: literal(&command.name)?.to_owned(),
            literal_arguments: command.args.iter().filter_map(literal).map(str::to_owned).collect(),
            argument_count: command.args.iter().all(is_one_word).then_some(command.args.len()),
        })
    }

    fn fits(&self, name: &str, arguments: &[String]) -> bool {
        self.name == name
            && self.argument_count.is_none_or(|count| count == arguments.len())
            && self.literal_arguments.iter().all(|known| arguments.contains(known))
    }
}
