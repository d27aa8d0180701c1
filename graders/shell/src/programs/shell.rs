//! `bash`, `sh` and executable files.

use super::{Call, real};
use crate::files::base_name;
use crate::interpreter::Origin;
use crate::script::{self, unsupported};
use crate::{Kind, Output, interpreter};

/// What stands between `bash` and the script.
#[derive(Default)]
struct Flags {
    /// `set` commands, on one line so that line numbers stay right.
    prelude: String,
    has_command: bool,
    reads_stdin: bool,
    syntax_only: bool,
}

impl Flags {
    /// Returns the flags and the words after them.
    fn parse(mut words: &[String]) -> Result<(Self, &[String]), String> {
        let mut flags = Self::default();
        while let [word, rest @ ..] = words
            && word.starts_with(['-', '+'])
        {
            words = rest;
            let (sign, letters) = word.split_at(1);
            match word.as_str() {
                "-" | "--" => break,
                "--noprofile" | "--norc" => continue,
                _ => {}
            }
            for letter in letters.chars() {
                match (letter, words) {
                    ('c', _) => flags.has_command = true,
                    ('s', _) => flags.reads_stdin = true,
                    ('n', _) => flags.syntax_only = true,
                    ('a' | 'e' | 'f' | 'u' | 'x' | 'C' | 'E', _) => {
                        flags.prelude += &format!("set {sign}{letter}; ");
                    }
                    ('o', [name, rest @ ..])
                        if script::lists(
                            "errexit errtrace noglob nounset pipefail xtrace",
                            name,
                        ) =>
                    {
                        flags.prelude += &format!("set {sign}o {name}; ");
                        words = rest;
                    }
                    _ => return Err(unsupported(&format!("`bash {word}`"))),
                }
            }
        }
        Ok((flags, words))
    }
}

/// The options of a shell's shebang, or the name of another interpreter.
fn shebang(content: &[u8]) -> Result<Vec<String>, String> {
    let first_line = content.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let first_line = String::from_utf8_lossy(first_line);
    let Some(line) = first_line.trim_start_matches('\u{feff}').strip_prefix("#!") else {
        return Ok(Vec::new());
    };
    let mut words =
        line.split_whitespace().skip_while(|&word| base_name(word) == "env" || word == "-S");
    match words.next().map(base_name) {
        Some("bash" | "sh" | "dash") | None => Ok(words.map(str::to_owned).collect()),
        Some(other) => Err(other.to_owned()),
    }
}

pub async fn run_verify_script(call: Call) -> Result<Output, String> {
    let path = &call.name;
    let content = call.read(path).map_err(|error| format!("{path}: {error}"))?;
    let options = shebang(&content)
        .map_err(|other| format!("{path} is a script for {other}, not for sh or bash"))?;
    let (flags, _) = Flags::parse(&options)?;
    let text = script::decode(&content, true).map_err(|cause| format!("{path}: {cause}"))?;
    run_text(&call, &flags, &text, Origin::File).await
}

/// Runs the executable file that `path` names.
pub async fn run_file(path: String, call: Call) -> Result<Output, String> {
    let files = call.files();
    let location = call.path(&path);
    let fail =
        |exit_code, why: &str| Ok(Output::failure(exit_code, format!("bash: {path}: {why}")));
    match files.kind(&location, true) {
        Err(error) => return fail(127, &error.to_string()),
        Ok(Kind::Directory) => return fail(126, "Is a directory"),
        Ok(_) => {}
    }
    if !files.mode(&location, true).is_ok_and(|mode| mode & 0o111 != 0) {
        return fail(126, "Permission denied");
    }
    let content = call.read(&path).map_err(|error| format!("{path}: {error}"))?;
    let Some(options) = shebang(&content).ok().filter(|_| !content.contains(&0)) else {
        return real::run(&call);
    };
    let (flags, _) = Flags::parse(&options)?;
    let text = decode(&call, &path, &content)?;
    let words = [&[path], call.arguments.as_slice()].concat();
    run_text(&call.child(&words), &flags, &text, Origin::File).await
}

pub async fn run(call: Call) -> Result<Output, String> {
    let (flags, words) = Flags::parse(&call.arguments)?;
    match words {
        [] if flags.has_command => Ok(Output::failure(2, "bash: -c: option requires an argument")),
        [text] if flags.has_command => {
            run_text(&call.child(&["bash".into()]), &flags, text, Origin::Text).await
        }
        [text, words @ ..] if flags.has_command => {
            run_text(&call.child(words), &flags, text, Origin::Text).await
        }
        [path, ..] if !flags.reads_stdin => match call.read(path) {
            Ok(content) => {
                let origin = if call.is_stream(path) { Origin::Text } else { Origin::File };
                run_text(&call.child(words), &flags, &decode(&call, path, &content)?, origin).await
            }
            Err(error) => Ok(Output::failure(127, format!("bash: {path}: {error}"))),
        },
        _ => {
            let text = script::decode(&call.read_stdin(), false)?;
            let mut child = call.child(&[&["bash".into()], words].concat());
            child.stdin = Default::default();
            run_text(&child, &flags, &text, Origin::Text).await
        }
    }
}

fn decode(call: &Call, path: &str, content: &[u8]) -> Result<String, String> {
    let files = call.files();
    let is_pinned =
        (files.locate(&call.path(path), true)).is_ok_and(|place| files.is_pinned(&place.path));
    script::decode(content, is_pinned).map_err(|cause| format!("{path}: {cause}"))
}

async fn run_text(
    call: &Call,
    flags: &Flags,
    text: &str,
    origin: Origin,
) -> Result<Output, String> {
    let name = &call.name;
    if flags.syntax_only {
        let failure = |cause| Output::failure(2, format!("{name}: {cause}"));
        return Ok(script::check_syntax(text).map_or_else(failure, |()| Output::default()));
    }
    if call.arguments.iter().any(|word| word.starts_with("/dev/fd/")) {
        return Err(unsupported("passing `<(...)` to another script"));
    }
    let text = script::prepare(&call.session, &format!("{}{text}", flags.prelude));
    interpreter::run(call, &text.map_err(|cause| format!("{name}: {cause}"))?, origin).await
}
