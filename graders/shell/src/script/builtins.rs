//! The shell builtins that a script may use, and their unsupported corners.

use super::{lists, unsupported};
use crate::session::Session;
use crate::{Kind, bytes, files};

const SUPPORTED: &str = ". : [ alias break builtin cd command continue declare dirs echo eval exec \
    exit export false getopts hash let local mapfile popd printf pushd pwd read readarray readonly \
    return set shift shopt source test trap true type typeset unalias unset wait";

const UNSUPPORTED: &str = "bg bind caller compgen complete compopt disown enable fc fg help history \
    jobs kill logout suspend times ulimit umask";

const SHELL_OPTIONS: &str = "dotglob expand_aliases extglob failglob globstar inherit_errexit \
    lastpipe nocaseglob nocasematch nullglob";

/// The argument with which rewritten code reports an unset array element to `:`.
pub const UNSET_ELEMENT: &str = "outcome:unset-element";

pub fn is_builtin(name: &str) -> bool {
    lists(SUPPORTED, name)
}

/// Fails on a use of a builtin that bashkit would get wrong.
pub fn check_builtin(session: &Session, name: &str, arguments: &[String]) -> Result<(), String> {
    let refuse = |argument: Option<&String>| match argument {
        Some(argument) => Err(unsupported(&format!("`{name} {argument}`"))),
        None => Ok(()),
    };
    match name {
        "echo" | "printf" => {
            // These are the only builtins that can make bytes that are not UTF-8.
            let has_escapes =
                name == "printf" || arguments.first().is_some_and(|a| a.starts_with('-'));
            for argument in arguments.iter().filter(|a| has_escapes && a.contains('\\')) {
                session.transit.send(&bytes::decode_numeric_escapes(argument));
            }
            Ok(())
        }
        "shopt" => {
            refuse(arguments.iter().find(|argument| {
                !lists("-s -u -q -p", argument) && !lists(SHELL_OPTIONS, argument)
            }))
        }
        "test" | "[" => refuse(arguments.windows(2).map(|pair| &pair[0]).find(|word| {
            lists("-O -G -N -b -c -S -ef", word)
                && !arguments.iter().any(|other| lists("= == !=", other))
        })),
        "trap" => refuse(arguments.iter().skip(1).find(|condition| *condition == "DEBUG")),
        ":" => match arguments {
            [marker, flags] if marker == UNSET_ELEMENT && flags.contains('u') => {
                Err("an array element is unset under `set -u`".into())
            }
            _ => Ok(()),
        },
        _ if lists(UNSUPPORTED, name) => Err(unsupported(&format!("`{name}`"))),
        _ => Ok(()),
    }
}

/// Replaces the parts of a `test` expression that bashkit gets wrong with ones that it gets right.
pub fn mend_test(session: &Session, directory: &str, words: &mut [String]) {
    for index in 1..words.len() {
        let is_compared = index > 1 && lists("= == !=", &words[index - 2]);
        let [operator, operand] = &mut words[index - 1..=index] else {
            continue;
        };
        if is_compared || lists("= == != ]", operand) {
            continue;
        }
        let is_path_test = lists("-e -f -d -s -r -w -x -L -h -p", operator);
        let kind = |follow| session.files.kind(&files::absolute(directory, operand), follow).ok();
        if is_path_test && operand.is_empty() {
            *operator = "-n".into();
        } else if (is_path_test && operand.ends_with('/') && kind(true) != Some(Kind::Directory))
            || (operator == "-f" && operand == "/dev/null")
        {
            *operator = "-z".into();
        } else if lists("-L -h", operator) {
            *operator = if kind(false) == Some(Kind::Symlink) { "-n" } else { "-z" }.into();
        }
    }
    // bash allows only blanks after a number, so that `1\r` is an error.
    if words.iter().any(|word| lists("-eq -ne -lt -le -gt -ge", word)) {
        for word in words
            .iter_mut()
            .filter(|word| word.ends_with(['\r', '\n']) && word.trim().parse::<i64>().is_ok())
        {
            word.push('?');
        }
    }
}
