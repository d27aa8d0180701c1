//! Splits output into the lines a reader would see: no escapes, redraws or CI log prefixes.

use std::borrow::Cow;

use super::cursor::Cursor;
use super::time;

pub struct Line<'a> {
    /// The CI job and step that printed it, or nothing.
    pub origin: &'a str,
    pub text: Cow<'a, str>,
}

pub fn plain(output: &str) -> impl Iterator<Item = Line<'_>> {
    output.lines().map(|line| {
        let (origin, text) = split_ci_prefix(line).unwrap_or(("", line));
        let mut redraws = text.rsplit('\r').map(|text| unescape(text, origin));
        let text = redraws.find(|text| !text.is_empty()).unwrap_or_default();
        Line { origin, text }
    })
}

/// `gh run view --log-failed` prints `job<TAB>step<TAB>timestamp text`.
fn split_ci_prefix(line: &str) -> Option<(&str, &str)> {
    let (job, rest) = line.split_once('\t')?;
    let (step, rest) = rest.split_once('\t')?;
    let rest = rest.trim_start_matches('\u{feff}');
    let end = time::timestamp(Cursor::new(rest, 0)).filter(|end| end.follows("Z"))?;
    if !end.rest().is_empty() {
        end.text(" ")?;
    }
    let text = rest.get(end.at + 1..).unwrap_or_default();
    Some((&line[..job.len() + step.len() + 2], text))
}

fn unescape<'a>(text: &'a str, origin: &str) -> Cow<'a, str> {
    // Newer versions of gh spell the escape character out. Elsewhere `^[` may be a regex.
    let spelled_out = !origin.is_empty() && text.contains("^[");
    if !spelled_out && !text.contains('\x1b') {
        return text.into();
    }
    // The stripper would drop tabs and so join words.
    let mut text = text.replace('\t', " ");
    if spelled_out {
        text = text.replace("^[[", "\x1b[");
    }
    strip_ansi_escapes::strip_str(text).into()
}
