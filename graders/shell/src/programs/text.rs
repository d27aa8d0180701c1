//! Tools that must treat their input as exact bytes: `cat`, `head`, `tail`, `wc`, `tee` and `comm`.

use super::Call;
use super::options::{self, Options};
use crate::Output;

/// Lines with their line ends.
pub fn lines(content: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    content.split_inclusive(|&byte| byte == b'\n')
}

/// White space in the C locale.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The readable inputs. The others are complained about, with exit code 1.
pub fn read_inputs<'a>(
    call: &Call,
    options: &'a Options,
    output: &mut Output,
) -> Vec<(&'a str, Vec<u8>)> {
    let read = |name| match call.read(name) {
        Ok(content) => Some((name, content)),
        Err(error) => {
            output.complain(1, format!("{}: {name}: {error}", call.name));
            None
        }
    };
    options.inputs().into_iter().filter_map(read).collect()
}

pub fn cat(call: &Call) -> Result<Output, String> {
    let options = options::parse(call, "n,number")?;
    let mut output = Output::default();
    for (_, mut content) in read_inputs(call, &options, &mut output) {
        output.stdout.append(&mut content);
    }
    if options.has("n") {
        for (line, number) in lines(&std::mem::take(&mut output.stdout)).zip(1..) {
            output.print(format!("{number:6}\t"));
            output.print(line);
        }
    }
    Ok(output)
}

pub fn head(call: &Call) -> Result<Output, String> {
    excerpt(call, |content, count| {
        let end = match count.sign {
            Some('-') => content.len() - count.length_at_end(content),
            _ => count.length_at_start(content),
        };
        0..end
    })
}

pub fn tail(call: &Call) -> Result<Output, String> {
    excerpt(call, |content, count| {
        let start = match count.sign {
            Some('+') => {
                Count { number: count.number.saturating_sub(1), ..count }.length_at_start(content)
            }
            _ => content.len() - count.length_at_end(content),
        };
        start..content.len()
    })
}

#[derive(Clone, Copy)]
struct Count {
    sign: Option<char>,
    number: usize,
    in_bytes: bool,
}

impl Count {
    fn length_at_start(self, content: &[u8]) -> usize {
        match self.in_bytes {
            true => self.number.min(content.len()),
            false => lines(content).take(self.number).map(<[u8]>::len).sum(),
        }
    }

    fn length_at_end(self, content: &[u8]) -> usize {
        match self.in_bytes {
            true => self.number.min(content.len()),
            false => lines(content).rev().take(self.number).map(<[u8]>::len).sum(),
        }
    }
}

fn excerpt(
    call: &Call,
    select: fn(&[u8], Count) -> std::ops::Range<usize>,
) -> Result<Output, String> {
    let mut words = call.arguments.clone();
    if let Some(first) = words.first_mut()
        && (first.starts_with('-') || (first.starts_with('+') && call.name == "tail"))
        && first[1..].parse::<usize>().is_ok()
    {
        *first = format!("-n{}", first.trim_start_matches('-'));
    }
    let options = options::parse_words(call, &words, "n,lines= c,bytes= q,quiet,silent")?;
    let unit = options.last_of(&["n", "c"]);
    let text = unit.and_then(|unit| options.value(unit)).unwrap_or("10");
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let count = Count {
        sign: text.chars().next(),
        number: digits.parse().map_err(|_| call.unsupported(&format!("the count `{text}`")))?,
        in_bytes: unit == Some("c"),
    };
    let mut output = Output::default();
    for (name, content) in read_inputs(call, &options, &mut output) {
        let range = select(&content, count);
        if Call::is_stdin(name) {
            call.check_early_exit(content.len() - range.end)?;
        }
        if options.operands.len() > 1 && !options.has("q") {
            let gap = if output.stdout.is_empty() { "" } else { "\n" };
            let name = if name == "-" { "standard input" } else { name };
            output.print(format!("{gap}==> {name} <==\n"));
        }
        output.print(&content[range]);
    }
    Ok(output)
}

pub fn wc(call: &Call) -> Result<Output, String> {
    let options = options::parse(call, "l,lines w,words m,chars c,bytes L,max-line-length")?;
    let mut columns: Vec<_> =
        ["l", "w", "m", "c", "L"].into_iter().filter(|name| options.has(name)).collect();
    if columns.is_empty() {
        columns = vec!["l", "w", "c"];
    }
    let mut output = Output::default();
    let inputs = read_inputs(call, &options, &mut output);
    let size: usize = inputs.iter().map(|(_, content)| content.len()).sum();
    let width = match size.to_string().len() {
        _ if columns.len() == 1 && options.operands.len() <= 1 => 1,
        digits if inputs.iter().any(|(name, _)| call.is_stream(name)) => digits.max(7),
        digits => digits,
    };
    let row = |counts: &[usize], name: Option<&str>| {
        let cells = counts.iter().map(|count| format!("{count:width$}"));
        cells.chain(name.map(str::to_owned)).collect::<Vec<_>>().join(" ") + "\n"
    };
    let mut totals = vec![0; columns.len()];
    for (name, content) in &inputs {
        let mut counts = Vec::new();
        for (&column, total) in columns.iter().zip(&mut totals) {
            if !matches!(column, "l" | "c") {
                call.check_locale(content)?;
            }
            let count = match column {
                "l" => memchr::memchr_iter(b'\n', content).count(),
                "w" => (content.split(|&byte| is_space(byte)))
                    .filter(|word| word.iter().any(u8::is_ascii_graphic))
                    .count(),
                "L" => widest_line(content),
                _ => content.len(),
            };
            *total = if column == "L" { count.max(*total) } else { count + *total };
            counts.push(count);
        }
        output.print(row(&counts, (!options.operands.is_empty()).then_some(name)));
    }
    if options.operands.len() > 1 {
        output.print(row(&totals, Some("total")));
    }
    Ok(output)
}

fn widest_line(content: &[u8]) -> usize {
    let advance = |column: usize, byte: &u8| match byte {
        b'\t' => (column / 8 + 1) * 8,
        b' '..=b'~' => column + 1,
        _ => column,
    };
    let lines = content.split(|byte| matches!(byte, b'\n' | b'\r' | b'\x0c'));
    lines.map(|line| line.iter().fold(0, advance)).max().unwrap_or(0)
}

pub fn tee(call: &Call) -> Result<Output, String> {
    let options = options::parse(call, "a,append")?;
    let content = call.read_stdin();
    let mut output = Output::default();
    for name in &options.operands {
        let path = call.path(name);
        let mut written = Ok(());
        match name.as_str() {
            "/dev/stdout" => output.print(&content),
            "/dev/stderr" => output.stderr.extend(&content),
            _ if options.has("a") => written = call.files().append(&path, &content),
            _ => written = call.files().write(&path, &content),
        }
        if let Err(error) = written {
            output.complain(1, format!("tee: {name}: {error}"));
        }
    }
    output.print(content);
    Ok(output)
}

pub fn comm(call: &Call) -> Result<Output, String> {
    let options = options::parse(call, "1 2 3")?;
    let mut output = Output::default();
    let inputs = read_inputs(call, &options, &mut output);
    let [(_, left), (_, right)] = inputs.as_slice() else {
        output.complain(1, "comm: expected two files");
        return Ok(output);
    };
    let [left, right] = [left, right].map(|content| records(content, b'\n').collect::<Vec<_>>());
    // Whether GNU comm fails on it depends on where the disorder is.
    if left != right && !(left.is_sorted() && right.is_sorted()) {
        return Err(call.unsupported("unsorted input"));
    }
    let shown = ["1", "2", "3"].map(|column| !options.has(column));
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    loop {
        let (column, line) = match (left.peek(), right.peek()) {
            (Some(first), Some(second)) if first == second => (2, left.next().and(right.next())),
            (Some(first), second) if second.is_none_or(|second| first < second) => (0, left.next()),
            _ => (1, right.next()),
        };
        let Some(line) = line else {
            return Ok(output);
        };
        if shown[column] {
            let indent = shown[..column].iter().filter(|&&shown| shown).count();
            output.print([&b"\t".repeat(indent), line, b"\n"].concat());
        }
    }
}

/// Lines without their ends.
pub fn records(mut content: &[u8], end: u8) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = memchr::memchr(end, content).unwrap_or(content.len());
        let record = (!content.is_empty()).then(|| &content[..length]);
        content = content.get(length + 1..).unwrap_or_default();
        record
    })
}
