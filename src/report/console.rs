//! The only way to stdout and stderr. Text from users, agents and graders passes through here, so
//! it can neither drive a terminal nor act as a command in a CI log.

use std::borrow::Cow;
use std::io::{IsTerminal, Write};
use std::sync::LazyLock;

use console::Style;
use regex::Regex;
use serde::Serialize;

use crate::text;

/// GitHub Actions takes `::name::` at the start of a line, and `##[name]` anywhere in it.
static WORKFLOW_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(\s*:)(:)|(##)(\[|vso\[)").expect("a valid pattern"));

/// `text` without escapes, and with an invisible character inside each workflow command.
pub fn inert(text: &str) -> String {
    defused(&text::plain(text)).into_owned()
}

fn defused(text: &str) -> Cow<'_, str> {
    if !text.contains("::") && !text.contains("##") {
        return text.into();
    }
    WORKFLOW_COMMAND.replace_all(text, "${1}${3}\u{200b}${2}${4}")
}

// Failed writes are dropped: a reader that has gone, as `head` does, must not end a job.

/// A line of results.
pub fn print(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", inert(text));
}

/// A line of results in a colour, where the terminal takes one.
pub fn print_styled(style: &Style, text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", style.apply_to(inert(text)));
}

/// Content that another program may read, such as an answer or a patch: exact in a pipe or a
/// file, and inert on a terminal or in a CI log.
pub fn print_content(bytes: &[u8]) {
    let mut stdout = std::io::stdout();
    let is_file =
        rustix::fs::fstat(&stdout).is_ok_and(|stat| crate::workspace::Stat::from(stat).is_file());
    let is_log = std::env::var_os("GITHUB_ACTIONS").is_some() && !is_file;
    let _ = match stdout.is_terminal() || is_log {
        true => stdout.write_all(inert(&String::from_utf8_lossy(bytes)).as_bytes()),
        false => stdout.write_all(bytes),
    };
    let _ = stdout.flush();
}

pub fn print_json(value: &impl Serialize) {
    print_json_text(&serde_json::to_string(value).expect("our records serialise"));
}

pub fn print_json_text(json: &str) {
    let _ = writeln!(std::io::stdout(), "{}", inert_json(json));
}

/// The same JSON value, spelt so that it holds no workflow command.
pub fn inert_json(json: &str) -> Cow<'_, str> {
    if json.contains("##") { json.replace("##", "#\\u0023").into() } else { json.into() }
}

/// A line of progress.
pub fn say(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", inert(text));
}

pub fn warning(message: &str) {
    labelled(&Style::new().yellow(), "warning:", message);
}

pub fn error(message: &str) {
    labelled(&Style::new().red(), "error:", message);
}

fn labelled(style: &Style, label: &str, message: &str) {
    let label = style.clone().bold().for_stderr().apply_to(label);
    let _ = writeln!(std::io::stderr(), "{label} {}", inert(message.trim_end()));
}

#[cfg(test)]
mod tests {
    #[test]
    fn workflow_commands_are_broken_up_and_paths_are_not() {
        let printed = super::inert("a::b\n  ::error::x\nsee ##[group]");
        assert_eq!(printed, "a::b\n  :\u{200b}:error::x\nsee ##\u{200b}[group]");
    }
}
