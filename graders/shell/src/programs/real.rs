//! Runs a real tool through the host, which checks the grant.

use super::Call;
use crate::Output;
use crate::files::{WORK, is_under};

/// The shell maintains these, and the host sets its own.
const SHELL_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

pub fn is_granted(call: &Call) -> bool {
    call.session.grants.iter().any(|prefix| {
        prefix.split_first().is_some_and(|(program, arguments)| {
            *program == call.name && call.arguments.starts_with(arguments)
        })
    })
}

pub fn run(call: &Call) -> Result<Output, String> {
    let session = &call.session;
    let words = [std::slice::from_ref(&call.name), &call.arguments].concat();
    let set_by_script = call.env.iter().filter(|&(name, value)| {
        session.initial_env.get(name) != Some(value) && !SHELL_VARIABLES.contains(&name.as_str())
    });
    let env: Vec<_> = set_by_script.map(|(name, value)| (name.clone(), value.clone())).collect();
    // Without a grant, the host's error about that is the more useful one.
    if is_granted(call) {
        check_sees_the_same(call, words.iter().chain(env.iter().map(|(_, value)| value)))?;
    }
    let output = session.host.exec(&words, &call.directory, &env, &call.read_stdin());
    session.files.forget_disk();
    // The host may match grants more loosely than `is_granted`.
    if output.is_ok() && !is_granted(call) {
        check_sees_the_same(call, words.iter().chain(env.iter().map(|(_, value)| value)))?;
    }
    output
}

fn check_sees_the_same<'a>(
    call: &Call,
    mut words: impl Iterator<Item = &'a String>,
) -> Result<(), String> {
    let files = call.files();
    let unseen = (files.first_write_in_project())
        .or_else(|| (!is_under(&call.directory, WORK)).then(|| call.directory.clone()))
        .or_else(|| call.pipes.first().map(|(path, _)| path.clone()))
        .or_else(|| words.find_map(|word| files.memory_path_in(word, &call.directory)));
    match unseen {
        Some(path) => Err(format!(
            "`{}` is a real tool, and can't see {path} as the script has it in memory: \
             pass data on stdin, and keep scratch files under /tmp",
            call.name
        )),
        None => Ok(()),
    }
}
