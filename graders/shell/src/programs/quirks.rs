//! Where one of bashkit's tools departs from the real one even with supported options.

use super::Call;
use super::options::Options;
use crate::bytes;
use crate::script::lists;

/// The arguments, with the dash that `tar tzf` leaves out.
pub fn modern_arguments(call: &Call) -> Vec<String> {
    let mut words = call.arguments.clone();
    if let Some(first) =
        words.first_mut().filter(|first| call.name == "tar" && !first.starts_with('-'))
    {
        let letters = first.replace('f', "");
        *first = format!("-{letters}{}", if letters.len() < first.len() { "f" } else { "" });
    }
    words
}

/// Refuses the calls that would go wrong, and spells the others as the tool needs them.
pub fn adapt(call: &Call, options: &mut Options) -> Result<(), String> {
    let refuse = |what| Err(call.unsupported(what));
    let name = call.name.as_str();
    let code = match name {
        "sed" if options.has("e") => options.values("e").collect::<Vec<_>>().join("\n"),
        "sed" | "awk" => options.operands.first().cloned().unwrap_or_default(),
        _ => String::new(),
    };
    if reads_stdin(name, options) && may_stop_early(name, &code) {
        call.check_early_exit(call.stdin.len())?;
    }
    match name {
        "sed" | "awk"
            if has_shadowed_alternative(&code)
                && (name == "sed" || code.contains("sub(") || code.contains("match(")) =>
        {
            refuse("an alternative that is the start of a later one, as in `js|json`")
        }
        "sed" | "awk" => Ok(()),
        "expr" if options.operands.len() > 3 && options.operands[0] != "substr" => {
            refuse("more than one operator")
        }
        "sort"
            if call
                .foreign_locale("LC_COLLATE")
                .is_some_and(|locale| !locale.starts_with("C.")) =>
        {
            refuse("sorting by a language's rules")
        }
        "date" if call.env.get("TZ").is_some_and(|zone| !lists("UTC UTC0 GMT", zone)) => {
            refuse("time zones")
        }
        "chmod" if options.operands.iter().any(|word| word.starts_with("--") || word == "-R") => {
            refuse("options")
        }
        "stat" => {
            let format = options.value("c").unwrap_or("%");
            match format
                .split('%')
                .skip(1)
                .all(|directive| directive.starts_with(['s', 'n', 'a', 'A', 'Y']))
            {
                true => Ok(()),
                false => refuse("anything but -c with %s, %n, %a, %A and %Y"),
            }
        }
        // An empty name would be taken for the current folder.
        _ if options.operands.iter().any(String::is_empty) && !lists("basename expr tr", name) => {
            refuse("an empty file name")
        }
        _ => Ok(()),
    }
}

/// The complement of a set in bashkit's `tr` holds no byte beyond ASCII.
pub fn adapt_input(mut call: Call, options: &Options) -> Result<Call, String> {
    if call.name == "tr" && options.has("c") && !call.stdin.is_ascii() {
        let is_ascii = |set: &String| bytes::widen_escapes(set, false, true).is_ascii();
        if !options.has("d") || !options.operands.iter().all(is_ascii) {
            return Err(call.unsupported("-c on input that is not ASCII, except with -d"));
        }
        call.stdin = call.stdin.iter().copied().filter(u8::is_ascii).collect::<Vec<_>>().into();
    }
    Ok(call)
}

pub fn reads_stdin(name: &str, options: &Options) -> bool {
    let files = match name {
        "tr" => return true,
        "tar" => return options.value("f").is_none_or(Call::is_stdin) && !options.has("c"),
        _ if lists(
            "basename chmod cp date expr ln mkdir mktemp mv printenv rm rmdir seq stat touch",
            name,
        ) =>
        {
            return false;
        }
        "awk" | "sed" if !options.has("e") && !options.has("f") => {
            options.operands.get(1..).unwrap_or_default()
        }
        _ => &options.operands,
    };
    let only_begins = name == "awk"
        && options.operands.first().is_some_and(|code| {
            code.trim_start().starts_with("BEGIN")
                && code.matches('{').count() == 1
                && code.trim_end().ends_with('}')
                && !code.contains("getline")
        });
    !only_begins && (files.is_empty() || files.iter().any(|file| Call::is_stdin(file)))
}

fn may_stop_early(name: &str, code: &str) -> bool {
    match name {
        "awk" => code.split("END").next().is_some_and(|rules| rules.contains("exit")),
        "sed" => code.split([';', '\n', '}']).any(|command| {
            command.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ').ends_with(['q', 'Q'])
        }),
        _ => false,
    }
}

/// POSIX takes the longest alternative that matches, and bashkit the first.
fn has_shadowed_alternative(code: &str) -> bool {
    let code = code.replace("\\|", "|");
    let mut runs = code.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && !"|_-".contains(c));
    runs.any(|run| {
        let words: Vec<_> = run.split('|').collect();
        let is_shadowed = |(index, word): (usize, &&str)| {
            words[..index].iter().any(|earlier| !earlier.is_empty() && word.starts_with(earlier))
        };
        // `s|a|ab|` uses the bar as its delimiter.
        words[0] != "s" && words.iter().enumerate().any(is_shadowed)
    })
}
