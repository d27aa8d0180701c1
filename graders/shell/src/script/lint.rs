//! Finds the constructs that bashkit runs differently from bash, and that no rewrite mends.

use bashkit::parser::{
    Command, CommandList, CompoundCommand, FunctionDef, ListOperator, Redirect, RedirectKind,
    SimpleCommand, WordPart,
};

use super::syntax::{Syntax, assigned_words, literal};
use super::{lists, unsupported};
use crate::bytes;

/// bashkit leaves a longer range unexpanded.
const LONGEST_BRACE_RANGE: u64 = 10_000;

pub fn check(text: &str, syntax: &Syntax) -> Result<(), String> {
    let in_commands = syntax.commands.iter().find_map(|command| command_fault(command, syntax));
    let fault = in_commands
        .or_else(|| syntax.parts().find_map(part_fault))
        .or_else(|| has_binary_string(text).then_some("a `$'...'` string that is not UTF-8"));
    fault.map_or(Ok(()), |fault| Err(unsupported(fault)))
}

fn command_fault(command: &Command, syntax: &Syntax) -> Option<&'static str> {
    match command {
        Command::Simple(simple) => overwrites_its_input(simple)
            .then_some("redirecting a command's output to a file that it reads")
            .or_else(|| {
                redirects_the_shell(simple).then_some("sending all output to a file with `exec`")
            })
            .or_else(|| redirect_fault(&simple.redirects)),
        Command::Compound(CompoundCommand::Coproc(_), _) => Some("`coproc`"),
        Command::Compound(CompoundCommand::Select(_), _) => Some("`select`"),
        Command::Compound(CompoundCommand::Conditional(words), _) => {
            words.windows(2).find_map(|pair| {
                match (literal(&pair[0]).filter(|_| !pair[0].quoted)?, pair[1].parts.as_slice()) {
                    ("-nt" | "-ot" | "-ef", _) => {
                        Some("comparing files in `[[ ]]`, unlike in `[ ]`,")
                    }
                    ("=~", [WordPart::Variable(name)]) => {
                        let mut texts = assigned_words(syntax, name).filter_map(literal);
                        texts
                            .any(has_perl_syntax)
                            .then_some("syntax such as `\\d` or `[]` in a pattern for `=~`")
                    }
                    _ => None,
                }
            })
        }
        Command::Compound(_, redirects) => {
            let opens_input = redirects.iter().any(|redirect| redirect.fd > Some(2));
            let reads_it = |inner: &SimpleCommand| {
                inner.redirects.iter().any(|r| r.kind == RedirectKind::DupInput)
            };
            (opens_input && Syntax::within(command).simple_commands().any(reads_it))
                .then_some("`<&N` inside a block that opens N, unlike `read -u N`,")
                .or_else(|| redirect_fault(redirects))
        }
        Command::Function(function) => {
            let replaces_shell = |inner: &SimpleCommand| {
                literal(&inner.name) == Some("exec") && !inner.args.is_empty()
            };
            let body = Syntax::within(&function.body);
            body.simple_commands().any(replaces_shell).then_some("`exec COMMAND` in a function")
        }
        Command::List(list) => background_jobs(list)
            .any(|job| changes_shell_state(job, syntax, 0))
            .then_some("a background job that sets variables or changes folder outside `( )`"),
        Command::Pipeline(_) => None,
    }
}

fn overwrites_its_input(command: &SimpleCommand) -> bool {
    let is_reader = literal(&command.name).is_some_and(|name| !lists("echo printf", name));
    let mut outputs =
        command.redirects.iter().filter(|redirect| redirect.kind == RedirectKind::Output);
    is_reader
        && outputs.any(|output| {
            let target = output.target.to_string();
            !target.starts_with("/dev/")
                && command.args.iter().any(|argument| argument.to_string() == target)
        })
}

/// bashkit goes on printing, so the file would stay empty.
fn redirects_the_shell(command: &SimpleCommand) -> bool {
    use RedirectKind::{Append, Clobber, Output, OutputBoth};
    let fills_a_file = |redirect: &Redirect| {
        matches!(redirect.kind, Output | Append | Clobber | OutputBoth)
            && redirect.fd.is_none_or(|fd| fd <= 2)
            && !redirect.target.to_string().starts_with("/dev/")
    };
    literal(&command.name) == Some("exec")
        && command.args.is_empty()
        && command.redirects.iter().any(fills_a_file)
}

fn redirect_fault(redirects: &[Redirect]) -> Option<&'static str> {
    let copies = redirects.iter().filter(|redirect| redirect.kind == RedirectKind::DupOutput);
    let targets: Vec<_> =
        copies.filter_map(|copy| literal(&copy.target)?.parse::<u32>().ok()).collect();
    (targets.len() > 1 && targets.iter().any(|&target| target > 2))
        .then_some("swapping output descriptors")
}

fn background_jobs(list: &CommandList) -> impl Iterator<Item = &Command> {
    let commands = [&*list.first].into_iter().chain(list.rest.iter().map(|(_, command)| command));
    let followed = commands.zip(&list.rest);
    followed.filter_map(|(command, (operator, _))| {
        (*operator == ListOperator::Background).then_some(command)
    })
}

/// Background jobs run in the shell itself here, so what they set would outlive them.
fn changes_shell_state(job: &Command, script: &Syntax, depth: usize) -> bool {
    const DEEPEST_CALL: usize = 4;
    if matches!(job, Command::Pipeline(_) | Command::Compound(CompoundCommand::Subshell(_), _)) {
        return false;
    }
    let function = |name: &str| -> Option<&FunctionDef> {
        script.commands.iter().find_map(|command| match command {
            Command::Function(function) if function.name == name => Some(function),
            _ => None,
        })
    };
    let inside = Syntax::within(job);
    let declarations =
        inside.simple_commands().filter(|command| literal(&command.name) == Some("local"));
    let locals: Vec<_> =
        declarations.flat_map(|command| &command.args).map(ToString::to_string).collect();
    let is_local = |name: &str| locals.iter().any(|local| local.split('=').next() == Some(name));
    inside.simple_commands().any(|command| match literal(&command.name) {
        Some("") => !command.assignments.iter().all(|assignment| is_local(&assignment.name)),
        Some(name) => {
            lists("cd export let pushd set shift shopt source . trap unset", name)
                || function(name).is_some_and(|called| {
                    depth > DEEPEST_CALL || changes_shell_state(&called.body, script, depth + 1)
                })
        }
        None => false,
    })
}

/// Syntax that bashkit's regular expressions understand and POSIX ones read otherwise.
fn has_perl_syntax(pattern: &str) -> bool {
    let mut brackets = pattern.match_indices('[').filter(|&(at, _)| !pattern[..at].ends_with('\\'));
    let has_class_escape = |(at, _)| {
        let members = pattern[at..].split(']').next().unwrap_or_default();
        ["\\w", "\\s", "\\W", "\\S"].iter().any(|escape| members.contains(escape))
    };
    ["\\d", "\\D", "\\n", "\\t", "(?", "*?", "+?", "[]"].iter().any(|mark| pattern.contains(mark))
        || brackets.any(has_class_escape)
}

fn part_fault(part: &WordPart) -> Option<&'static str> {
    match part {
        WordPart::ProcessSubstitution { is_input: false, .. } => Some("`>(...)`"),
        WordPart::Literal(text) if has_long_brace_range(text) => {
            Some("a brace range of more than 10,000 items")
        }
        _ => None,
    }
}

fn has_long_brace_range(text: &str) -> bool {
    let length = |range: &str| {
        let mut bounds = range.split_once('}')?.0.split("..").map(str::parse::<i64>);
        Some(bounds.next()?.ok()?.abs_diff(bounds.next()?.ok()?))
    };
    let mut lengths = text.split('{').skip(1).filter_map(length);
    lengths.any(|length| length >= LONGEST_BRACE_RANGE)
}

fn has_binary_string(text: &str) -> bool {
    let mut strings = text.split("$'").skip(1).filter_map(|rest| rest.split('\'').next());
    strings.any(|string| str::from_utf8(&bytes::decode_numeric_escapes(string)).is_err())
}
