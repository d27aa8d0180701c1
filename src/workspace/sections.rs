//! Cuts line-based files into named parts, so that one part can be put back alone.

/// A name, and the text that goes with it, its header included.
pub type Section<'a> = (&'a str, String);

/// Python's `splitlines`, with which pytest reads, ends a line at each of these.
const PYTHON_LINE_ENDS: [char; 10] =
    ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];

/// Cut only at the lines that every INI parser takes for a header.
pub fn ini(text: &str) -> Vec<Section<'_>> {
    cut(text, certain_header)
}

/// For each line that only some parsers take for a header, all that follows it.
pub fn doubtful_ini(text: &str) -> Vec<Section<'_>> {
    let (mut found, mut offset) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let pieces = line.split(PYTHON_LINE_ENDS).filter(|_| certain_header(line).is_none());
        let names =
            pieces.filter_map(|piece| piece.trim_start().strip_prefix('[')?.split_once(']'));
        found.extend(names.map(|(name, _)| (name.trim(), text[offset..].to_owned())));
        offset += line.len();
    }
    found
}

fn certain_header(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix('[')?.split_once(']')?;
    let is_plain =
        !name.contains(['#', ';']) && rest.trim_matches([' ', '\t', '\r', '\n']).is_empty();
    (is_plain && !name.contains(PYTHON_LINE_ENDS)).then(|| name.trim())
}

/// Each directive, with its block if it has one.
pub fn go_mod(text: &str) -> Vec<Section<'_>> {
    let mut in_block = false;
    cut(text, |line| {
        let code = line.split("//").next().unwrap_or_default().trim();
        if in_block {
            in_block = !code.starts_with(')');
            return None;
        }
        in_block = code.ends_with('(');
        code.split(|c: char| !c.is_ascii_alphabetic()).next()
    })
}

fn cut<'a>(text: &'a str, mut header: impl FnMut(&'a str) -> Option<&'a str>) -> Vec<Section<'a>> {
    let mut sections = vec![("", String::new())];
    for line in text.split_inclusive('\n') {
        sections.extend(header(line).map(|name| (name, String::new())));
        sections.last_mut().expect("there is a first section").1.push_str(line);
    }
    sections.retain(|(_, section)| !section.is_empty());
    sections
}
