//! Decides what a command name runs: a granted tool, a script or an imitation of a common tool.
//!
//! Throughout, `Err` is a refusal: the command can't be run faithfully. A command that fails as the
//! real one would returns `Ok` with its exit code.

mod bc;
mod call;
mod diff;
mod find;
mod grep;
mod jq;
mod launch;
mod options;
mod paths;
mod pattern;
mod quirks;
mod real;
mod shell;
mod stock;
mod text;

use std::pin::Pin;

use crate::files::{Files, WORK, base_name, child, is_under, parent};
use crate::interpreter::Origin;
use crate::session::Session;
use crate::{Kind, Output, interpreter};
pub use call::Call;
pub use shell::run_verify_script;

type Running = Pin<Box<dyn Future<Output = Result<Output, String>> + Send>>;

enum Imitation {
    Plain(fn(&Call) -> Result<Output, String>),
    /// One that runs other commands, or waits.
    Nesting(fn(Call) -> Running),
}

fn imitation(name: &str) -> Option<Imitation> {
    use Imitation::{Nesting, Plain};
    Some(match name {
        "cat" => Plain(text::cat),
        "bc" => Plain(bc::run),
        "comm" => Plain(text::comm),
        "dirname" => Plain(paths::dirname),
        "ls" => Plain(paths::ls),
        "readlink" => Plain(paths::readlink),
        "realpath" => Plain(paths::realpath),
        "diff" => Plain(diff::run),
        "egrep" | "fgrep" | "grep" => Plain(grep::run),
        "head" => Plain(text::head),
        "tail" => Plain(text::tail),
        "tee" => Plain(text::tee),
        "wc" => Plain(text::wc),
        "which" => Plain(which),
        "bash" | "sh" => Nesting(|call| Box::pin(shell::run(call))),
        "env" => Nesting(|call| Box::pin(launch::env(call))),
        "find" => Nesting(|call| Box::pin(find::run(call))),
        "jq" => Nesting(|call| Box::pin(jq::run(call))),
        "sleep" => Nesting(|call| Box::pin(launch::sleep(call))),
        "timeout" => Nesting(|call| Box::pin(launch::timeout(call))),
        "xargs" => Nesting(|call| Box::pin(launch::xargs(call))),
        "[" | "echo" | "false" | "printf" | "pwd" | "test" | "true" => Nesting(|call| {
            Box::pin(async move {
                interpreter::run(&call, interpreter::RUN_ARGUMENTS, Origin::Text).await
            })
        }),
        _ if stock::has(name) => Nesting(|call| Box::pin(stock::run(call))),
        _ => return None,
    })
}

pub fn run(mut call: Call) -> Running {
    Box::pin(async move {
        let session = call.session.clone();
        session.refusal.check()?;
        if !real::is_granted(&call) && is_system_folder(&session.files, parent(&call.name)) {
            call.name = base_name(&call.name).to_owned();
        }
        let output = if real::is_granted(&call) {
            real::run(&call)
        } else if call.name.is_empty() {
            Ok(Output::failure(127, "bash: : command not found"))
        } else if call.name.contains('/') {
            shell::run_file(call.name.clone(), call).await
        } else if let Some(path) = search_path(&call, &call.name) {
            shell::run_file(path, call).await
        } else {
            match imitation(&call.name) {
                Some(Imitation::Plain(tool)) => tool(&call),
                Some(Imitation::Nesting(tool)) => tool(call).await,
                None => real::run(&call),
            }
        };
        session.refusal.check()?;
        output
    })
}

/// Whether `folder` is one of the host's folders of programs, which the grader can't see into.
pub fn is_system_folder(files: &Files, folder: &str) -> bool {
    folder.starts_with('/')
        && matches!(base_name(folder), "bin" | "sbin")
        && !is_under(folder, WORK)
        && !files.is_known(folder)
}

/// Fails unless the program is sure to be there: "not installed" would make a script skip checks.
pub fn check_installed(session: &Session, name: &str) -> Result<(), String> {
    let mut granted = session.grants.iter().filter_map(|prefix| prefix.first());
    if imitation(name).is_some() || granted.any(|program| program == name) {
        return Ok(());
    }
    Err(format!(
        "the script asks whether `{name}` is installed, which the built-in shell can't tell: \
         grant it with --allow-exec {name}"
    ))
}

/// The executable that `$PATH` finds among the files that the script can see.
fn search_path(call: &Call, name: &str) -> Option<String> {
    let files = call.files();
    for folder in call.env.get("PATH")?.split(':') {
        let folder = if folder.is_empty() { "." } else { folder };
        if files.is_known(&call.path(folder)) {
            let candidate = child(folder, name);
            let path = call.path(&candidate);
            if files.is_known(&path)
                && files.kind(&path, true).is_ok_and(|kind| kind == Kind::File)
                && files.mode(&path, true).is_ok_and(|mode| mode & 0o111 != 0)
            {
                return Some(candidate);
            }
        } else if is_system_folder(files, folder) && imitation(name).is_some() {
            break;
        }
    }
    None
}

fn which(call: &Call) -> Result<Output, String> {
    let mut output = Output::default();
    let names = options::parse(call, "")?.operands;
    output.exit_code = i32::from(names.is_empty());
    for name in names {
        let path = match search_path(call, &name) {
            Some(path) => path,
            None => check_installed(&call.session, &name).map(|()| child("/usr/bin", &name))?,
        };
        output.print(path + "\n");
    }
    Ok(output)
}
