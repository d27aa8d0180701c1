//! Splits a patch that `workspace::diff` wrote into files and numbered lines.

#[derive(Default)]
pub struct FileDiff {
    pub path: String,
    /// What the header says beyond the path, such as `new file mode 100644`.
    pub notes: Vec<String>,
    pub added: usize,
    pub removed: usize,
    pub lines: Vec<Line>,
}

pub struct Line {
    /// The CSS class.
    pub kind: &'static str,
    /// In the old file for a removed line, else in the new one.
    pub number: Option<usize>,
    pub text: String,
}

pub fn parse(patch: &str) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    let (mut old, mut new) = (0, 0);
    for text in patch.split('\n') {
        if let Some(names) = text.strip_prefix("diff --git ") {
            files.push(FileDiff { path: path_of(names), ..FileDiff::default() });
            continue;
        }
        let Some(file) = files.last_mut() else { continue };
        let (kind, number) = match text.bytes().next() {
            Some(b'@') => {
                let start = |word: &str| word.get(1..)?.split(',').next()?.parse::<usize>().ok();
                let mut starts = text.split(' ').skip(1).map(|word| start(word).unwrap_or(1));
                (old, new) = (starts.next().unwrap_or(1), starts.next().unwrap_or(1));
                ("hunk", None)
            }
            // Before the first hunk, these are the `---` and `+++` lines.
            Some(b'-' | b'+') if file.lines.is_empty() => continue,
            _ if file.lines.is_empty() => {
                file.notes.push(text.to_owned());
                continue;
            }
            Some(b'+') => {
                file.added += 1;
                ("add", Some(advance(&mut new)))
            }
            Some(b'-') => {
                file.removed += 1;
                ("del", Some(advance(&mut old)))
            }
            Some(b' ') => {
                advance(&mut old);
                ("same", Some(advance(&mut new)))
            }
            _ => ("hunk", None),
        };
        file.lines.push(Line { kind, number, text: text.to_owned() });
    }
    files
}

fn advance(counter: &mut usize) -> usize {
    std::mem::replace(counter, counter.saturating_add(1))
}

/// From `a/PATH b/PATH`. There are no renames, so the halves are equally long.
fn path_of(names: &str) -> String {
    let first = &names[..names.floor_char_boundary(names.len() / 2)];
    let Some(quoted) = first.strip_prefix("\"a/") else {
        return first.strip_prefix("a/").unwrap_or(first).to_owned();
    };
    let mut rest = quoted.strip_suffix('"').unwrap_or(quoted).as_bytes();
    let mut path = Vec::new();
    loop {
        let (byte, after) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return String::from_utf8_lossy(&path).into_owned(),
        };
        path.push(byte);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn lines_that_look_like_headers_are_counted_as_changes() {
        let files = parse(
            "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +9,2 @@\n same\n--- old\n+++ new",
        );
        let lines: Vec<_> = files[0].lines.iter().map(|line| (line.kind, line.number)).collect();
        assert_eq!(lines, [("hunk", None), ("same", Some(9)), ("del", Some(8)), ("add", Some(10))]);
        assert_eq!((files[0].path.as_str(), files[0].added, files[0].removed), ("q.sql", 1, 1));
    }

    #[test]
    fn a_quoted_path_is_shown_as_its_user_knows_it() {
        let files = parse(r#"diff --git "a/caf\303\251 \"x\"" "b/caf\303\251 \"x\"""#);
        assert_eq!(files[0].path, "café \"x\"");
    }
}
