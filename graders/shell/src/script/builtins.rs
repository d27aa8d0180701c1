//! The shell builtins that a script may use, and their unsupported corners.

use super::{prepare, unsupported};
use crate::bytes;
use crate::session::Session;

const SUPPORTED: &str = ". : [ alias break builtin cd command continue declare dirs echo eval exec \
    exit export false getopts hash let local mapfile popd printf pushd pwd read readarray readonly \
    return set shift shopt source test trap true type typeset unalias unset wait";

const UNSUPPORTED: &str = "bg bind caller compgen complete compopt disown enable fc fg help history \
    jobs kill logout suspend times ulimit umask";

const SHELL_OPTIONS: &str = "dotglob expand_aliases extglob failglob globstar inherit_errexit \
    lastpipe nocaseglob nocasematch nullglob";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|item| item == name)
}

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
            let has_escapes = name == "printf" || arguments.first().is_some_and(|a| a.starts_with('-'));
            for argument in arguments.iter().filter(|a| has_escapes && a.contains('\\')) {
                session.transit.send(&bytes::decode_numeric_escapes(argument));
            }
            Ok(())
        }
        "shopt" => refuse(arguments.iter().find(|argument| {
            !lists("-s -u -q -p", argument) && !lists(SHELL_OPTIONS, argument)
        })),
        "test" | "[" if arguments.len() > 1 + usize::from(name == "[") => {
            refuse(arguments.first().filter(|first| lists("-O -G -N -b -c -S", first)))
        }
        "trap" => match arguments {
            [action, _, ..] if !action.starts_with('-') => prepare(action).map(drop),
            _ => Ok(()),
        },
        _ if lists(UNSUPPORTED, name) => Err(unsupported(&format!("`{name}`"))),
        _ => Ok(()),
    }
}
