//! Tools that run another command, or wait: `env`, `timeout`, `sleep` and `xargs`.

use std::time::{Duration, Instant};

use super::{Call, options};
use crate::Output;

pub async fn env(call: Call) -> Result<Output, String> {
    let options = options::parse(&call, "+i,ignore-environment u,unset=")?;
    let mut env = call.env.clone();
    env.retain(|name, _| !options.has("i") && options.values("u").all(|unset| unset != name));
    let mut words = options.operands.as_slice();
    while let [word, rest @ ..] = words
        && let Some((name, value)) = word.split_once('=')
    {
        env.insert(name.to_owned(), value.to_owned());
        words = rest;
    }
    if words.is_empty() {
        let mut output = Output::default();
        env.iter().for_each(|(name, value)| output.print(format!("{name}={value}\n")));
        return Ok(output);
    }
    let mut child = call.child(words);
    child.env = env;
    super::run(child).await
}

fn duration(call: &Call, text: &str) -> Result<Duration, String> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0)];
    let with_unit = units.iter().find_map(|&(unit, scale)| Some((text.strip_suffix(unit)?, scale)));
    let (number, scale) = with_unit.unwrap_or((text, 1.0));
    let seconds = number.parse::<f64>().ok();
    (seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds * scale).ok()))
        .ok_or_else(|| call.unsupported(&format!("the duration `{text}`")))
}

pub async fn sleep(call: Call) -> Result<Output, String> {
    for text in options::parse(&call, "")?.inputs() {
        tokio::time::sleep(duration(&call, text)?).await;
    }
    Ok(Output::default())
}

pub async fn timeout(call: Call) -> Result<Output, String> {
    let options = options::parse(&call, "+k,kill-after= foreground")?;
    let [limit, words @ ..] = options.operands.as_slice() else {
        return Ok(Output::failure(125, "timeout: missing operand"));
    };
    if words.is_empty() {
        return Ok(Output::failure(125, "timeout: missing operand"));
    }
    let limit = duration(&call, limit)?;
    let running = super::run(call.child(words));
    if limit.is_zero() {
        return running.await;
    }
    let started = Instant::now();
    // A real tool can't be interrupted from here, so its time is checked afterwards.
    match tokio::time::timeout(limit, running).await {
        Ok(result) if result.is_err() || started.elapsed() < limit => result,
        _ => Ok(Output { exit_code: 124, ..Output::default() }),
    }
}

const XARGS_OPTIONS: &str = "+0,null r,no-run-if-empty n,max-args= I= d,delimiter= P,max-procs= L=";
/// The most that GNU xargs puts on one command line.
const LONGEST_COMMAND_LINE: usize = 128 << 10;

pub async fn xargs(mut call: Call) -> Result<Output, String> {
    let options = options::parse(&call, XARGS_OPTIONS)?;
    let input = String::from_utf8(call.read_stdin())
        .map_err(|_| call.unsupported("input that is not UTF-8"))?;
    call.stdin = Default::default();
    let command = match options.operands.as_slice() {
        [] => vec!["echo".to_owned()],
        words => words.to_vec(),
    };
    let placeholder = options.value("I");
    let delimiter = match options.value("d") {
        _ if options.has("0") => Some("\0"),
        Some("\\n") => Some("\n"),
        Some(other) if other.len() != 1 => return Err(call.unsupported("that delimiter")),
        other => other,
    };
    let lines: Vec<Vec<String>> = match delimiter {
        Some(delimiter) => {
            input.split_terminator(delimiter).map(|item| vec![item.into()]).collect()
        }
        None => (input.split('\n').map(|line| split_items(line, placeholder.is_none())))
            .filter(|items| items.as_ref().is_none_or(|items| !items.is_empty()))
            .collect::<Option<_>>()
            .ok_or_else(|| call.unsupported("input with unmatched quotes or NUL bytes"))?,
    };

    let mut command_lines: Vec<Vec<String>> = Vec::new();
    match (placeholder, options.number(&call, "L")?, options.number(&call, "n")?) {
        (Some(placeholder), None, None) => {
            let fill = |item: &String| {
                command.iter().map(|word| word.replace(placeholder, item)).collect()
            };
            command_lines.extend(lines.iter().flatten().map(fill));
        }
        (None, Some(count @ 1..), None) => {
            let complete = |group: &[Vec<String>]| [command.clone(), group.concat()].concat();
            command_lines.extend(lines.chunks(count).map(complete));
        }
        (None, None, most @ (None | Some(1..))) => {
            command_lines = batches(&command, lines.concat(), most)
        }
        _ => return Err(call.unsupported("that mix of -I, -L and -n")),
    }
    if lines.is_empty() && placeholder.is_none() && !options.has("r") {
        command_lines.push(command);
    }

    let mut output = Output::default();
    for words in command_lines {
        match output.absorb(super::run(call.child(&words)).await?) {
            0 => {}
            255 => return Ok(Output { exit_code: 124, ..output }),
            _ => output.exit_code = 123,
        }
    }
    Ok(output)
}

/// Command lines that each hold as many of the items as fit.
pub fn batches(command: &[String], items: Vec<String>, most: Option<usize>) -> Vec<Vec<String>> {
    let fixed: usize = command.iter().map(|word| word.len() + 1).sum();
    let mut batches: Vec<Vec<String>> = Vec::new();
    let mut length = 0;
    for item in items {
        length += item.len() + 1;
        match batches.last_mut() {
            Some(batch)
                if length <= LONGEST_COMMAND_LINE && Some(batch.len() - command.len()) != most =>
            {
                batch.push(item)
            }
            _ => {
                length = fixed + item.len() + 1;
                batches.push([command, &[item]].concat());
            }
        }
    }
    batches
}

/// One line's items, without quotes and backslashes. `None` if the line is malformed.
fn split_items(line: &str, at_blanks: bool) -> Option<Vec<String>> {
    let mut items = Vec::new();
    let mut item: Option<String> = None;
    let mut characters = line.trim_start_matches([' ', '\t']).chars();
    while let Some(character) = characters.next() {
        match character {
            '\0' => return None,
            ' ' | '\t' if at_blanks => items.extend(item.take()),
            '\\' => item.get_or_insert_default().push(characters.next()?),
            '\'' | '"' => {
                let (quoted, rest) = characters.as_str().split_once(character)?;
                item.get_or_insert_default().push_str(quoted);
                characters = rest.chars();
            }
            _ => item.get_or_insert_default().push(character),
        }
    }
    items.extend(item);
    Some(items)
}
