//! Tools that name files: `ls`, `dirname`, `readlink` and `realpath`.

use std::io;

use super::{Call, options};
use crate::files::{self, child};
use crate::{Kind, Output};

pub fn ls(call: &Call) -> Result<Output, String> {
    let mut options = options::parse(call, "1 a,all A,almost-all d,directory")?;
    if options.operands.is_empty() {
        options.operands.push(".".into());
    }
    options.operands.sort();
    let mut output = Output::default();
    let mut folders = Vec::new();
    for name in &options.operands {
        let kind = |follow| call.files().kind(&call.path(name), follow);
        match kind(true).or_else(|_| kind(false)) {
            Ok(Kind::Directory) if !options.has("d") && !name.is_empty() => folders.push(name),
            Ok(_) if !name.is_empty() => output.print(format!("{name}\n")),
            _ => {
                output.complain(2, format!("ls: cannot access '{name}': No such file or directory"))
            }
        }
    }
    let hidden = options.last_of(&["a", "A"]);
    for folder in folders {
        if options.operands.len() > 1 {
            let gap = if output.stdout.is_empty() { "" } else { "\n" };
            output.print(format!("{gap}{folder}:\n"));
        }
        let entries = call
            .files()
            .list(&call.path(folder))
            .map_err(|error| format!("ls: {folder}: {error}"))?;
        let mut names: Vec<_> = entries.iter().map(|(name, _)| name.as_str()).collect();
        match hidden {
            None => names.retain(|name| !name.starts_with('.')),
            Some("a") => names.extend([".", ".."]),
            Some(_) => {}
        }
        names.sort_unstable();
        names.iter().for_each(|name| output.print(format!("{name}\n")));
    }
    Ok(output)
}

pub fn dirname(call: &Call) -> Result<Output, String> {
    let names = options::parse(call, "")?.operands;
    if names.is_empty() {
        return Ok(Output::failure(1, "dirname: missing operand"));
    }
    let mut output = Output::default();
    for name in names {
        let folder = match files::parent(name.trim_end_matches('/')).trim_end_matches('/') {
            "" if name.starts_with('/') => "/",
            "" => ".",
            folder => folder,
        };
        output.print(format!("{folder}\n"));
    }
    Ok(output)
}

fn resolve(call: &Call, name: &str, must_exist: bool) -> io::Result<String> {
    match must_exist {
        _ if name.is_empty() => Err(files::error(io::ErrorKind::NotFound)),
        true => Ok(call.files().find(&call.path(name), true)?.0.path),
        false => Ok(call.files().locate(&call.path(name), true)?.path),
    }
}

pub fn readlink(call: &Call) -> Result<Output, String> {
    let options = options::parse(call, "f,canonicalize e,canonicalize-existing")?;
    let mut output =
        Output { exit_code: i32::from(options.operands.is_empty()), ..Output::default() };
    for name in &options.operands {
        let target = match options.last_of(&["f", "e"]) {
            Some(option) => resolve(call, name, option == "e"),
            None => call.files().read_link(&call.path(name)),
        };
        match target {
            Ok(target) => output.print(target + "\n"),
            Err(_) => output.exit_code = 1,
        }
    }
    Ok(output)
}

pub fn realpath(call: &Call) -> Result<Output, String> {
    let options = options::parse(call, "e,canonicalize-existing relative-to=")?;
    let mut output =
        Output { exit_code: i32::from(options.operands.is_empty()), ..Output::default() };
    let resolve = |name| resolve(call, name, options.has("e"));
    for name in &options.operands {
        let path = resolve(name).and_then(|path| match options.value("relative-to") {
            Some(base) => Ok(relative(&path, &resolve(base)?)),
            None => Ok(path),
        });
        match path {
            Ok(path) => output.print(path + "\n"),
            Err(error) => output.complain(1, format!("realpath: {name}: {error}")),
        }
    }
    Ok(output)
}

fn relative(path: &str, base: &str) -> String {
    let (mut path, mut base) =
        (path.split_terminator('/').peekable(), base.split_terminator('/').peekable());
    while path.next_if(|name| base.peek() == Some(name)).is_some() {
        base.next();
    }
    let steps = base.map(|_| "..").chain(path).map(str::to_owned);
    steps.reduce(|folder, name| child(&folder, &name)).unwrap_or_else(|| ".".into())
}
