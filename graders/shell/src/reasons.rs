//! A script's output as a verdict's reasons.

/// Bytes kept from each end of a long output.
const KEPT: usize = 120 << 10;

pub fn from_output(output: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(output);
    if text.len() <= 2 * KEPT {
        return lines(&text).collect();
    }
    let start = &text[..text.floor_char_boundary(KEPT)];
    let start = start.rsplit_once('\n').map_or(start, |(whole, _)| whole);
    let end = &text[text.ceil_char_boundary(text.len() - KEPT)..];
    let end = match end.split_once('\n') {
        Some((_, whole)) if !whole.is_empty() => whole,
        _ => end,
    };
    let left_out = text.len() - start.len() - end.len();
    lines(start)
        .chain([format!("[{left_out} bytes of output left out]")])
        .chain(lines(end))
        .collect()
}

fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter(|line| !line.is_empty()).map(str::to_owned)
}
