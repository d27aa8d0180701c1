//! The limits that the options set, and whether a changeset keeps to them.

use std::cmp::Reverse;

use check_common::{Options, Problems, quote, shorten};
use outcome_grader::{Change, ChangeKind, Verdict};
use regex::Regex;

use crate::globs::Globs;
use crate::lines::{AddedLine, LineChanges};
use crate::versions::Versions;

/// How many files a reason about a total names.
const FILES_NAMED: usize = 10;

#[derive(Debug)]
pub struct Rules {
    allowed: Globs,
    forbidden: Globs,
    max_files: Option<u64>,
    max_lines: Option<u64>,
    not_added: Vec<Regex>,
}

impl Rules {
    pub fn new(options: &Options) -> Result<Self, String> {
        let globs = |name| {
            Globs::new(options.texts(name)?).map_err(|error| format!("option `{name}`: {error}"))
        };
        let regex = |source: &String| {
            Regex::new(source).map_err(|error| format!("option `not_added`: {error}"))
        };
        Ok(Self {
            allowed: globs("allowed")?,
            forbidden: globs("forbidden")?,
            max_files: options.count("max_files")?,
            max_lines: options.count("max_lines")?,
            not_added: options.texts("not_added")?.iter().map(regex).collect::<Result<_, _>>()?,
        })
    }

    /// `read` is called only if a rule is about lines.
    pub fn check(
        &self,
        changes: &[Change],
        read: impl Fn(&Change) -> Result<Versions, String>,
    ) -> Result<Verdict, String> {
        let mut problems = Problems::default();
        for change in changes {
            self.check_path(change, &mut problems);
        }
        if let Some(max) = self.max_files.filter(|&max| changes.len() as u64 > max) {
            let files = list(changes.iter().map(|change| change.path.clone()));
            problems.add(
                "max_files",
                format!("expected at most {max} changed files, found {}: {files}", changes.len()),
            );
        }
        if self.max_lines.is_some() || !self.not_added.is_empty() {
            self.check_lines(changes, read, &mut problems)?;
        }
        Ok(problems.into_verdict())
    }

    fn check_path(&self, Change { path, kind }: &Change, problems: &mut Problems) {
        let kind = match kind {
            ChangeKind::Added => "added",
            ChangeKind::Modified => "modified",
            ChangeKind::Deleted => "deleted",
        };
        if let Some(pattern) = self.forbidden.covering(path) {
            problems.add(
                "forbidden",
                format!("expected no change to `{pattern}`, but {path} was {kind}"),
            );
        } else if !self.allowed.patterns.is_empty() && self.allowed.covering(path).is_none() {
            let allowed = self.allowed.patterns.join("`, `");
            problems.add(
                "allowed",
                format!(
                    "expected changes only to `{}`, but {path} was {kind}",
                    shorten(&allowed, 300)
                ),
            );
        }
    }

    fn check_lines(
        &self,
        changes: &[Change],
        read: impl Fn(&Change) -> Result<Versions, String>,
        problems: &mut Problems,
    ) -> Result<(), String> {
        let mut counts = Vec::new();
        for change in changes {
            let path = &change.path;
            let Versions { before, after } = read(change)?;
            if after.is_none() && !self.not_added.is_empty() {
                problems.add("not_added", format!("expected to read what was added, but {path} is a symlink that leaves the project"));
            }
            let lines = LineChanges::between(&before, after.as_deref().unwrap_or_default());
            for line in &lines.added {
                self.check_added_line(path, line, problems);
            }
            // A withheld symlink target is still one line.
            counts.push((
                path,
                lines.added.len() as u64 + u64::from(after.is_none()) + lines.removed,
            ));
        }
        let total: u64 = counts.iter().map(|(_, count)| count).sum();
        if let Some(max) = self.max_lines.filter(|&max| total > max) {
            counts.sort_by_key(|&(_, count)| Reverse(count));
            let files = list(counts.iter().map(|(path, count)| format!("{path} ({count})")));
            problems.add(
                "max_lines",
                format!("expected at most {max} added and removed lines, found {total}: {files}"),
            );
        }
        Ok(())
    }

    fn check_added_line(&self, path: &str, line: &AddedLine, problems: &mut Problems) {
        let readings = line.readings();
        for pattern in &self.not_added {
            if let Some((text, found)) =
                readings.iter().find_map(|text| Some((text, pattern.find(text)?)))
            {
                let column = text[..found.start()].chars().count() + 1;
                problems.add(
                    "not_added",
                    format!(
                        "expected no added line to match /{}/, found {} at {path}:{}:{column}",
                        shorten(pattern.as_str(), 200),
                        quote(&text[found.start()..]),
                        line.number
                    ),
                );
            }
        }
    }
}

fn list(files: impl ExactSizeIterator<Item = String>) -> String {
    let more = if files.len() > FILES_NAMED { ", …" } else { "" };
    files.take(FILES_NAMED).collect::<Vec<_>>().join(", ") + more
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn rules(options: &Value) -> Result<Rules, String> {
        Rules::new(&Options::parse(&options.to_string(), || "{}".into(), crate::OPTIONS)?)
    }

    /// Two files that held "TODO old" and now hold `after`.
    fn reasons(options: &Value, after: Option<&[u8]>) -> Vec<String> {
        let changes = ["src/a.rs", "tests/b.rs"]
            .map(|path| Change { path: path.into(), kind: ChangeKind::Modified });
        let read =
            |_: &Change| Ok(Versions { before: b"TODO old\n".into(), after: after.map(Vec::from) });
        rules(options).unwrap().check(&changes, read).unwrap().reasons
    }

    #[test]
    fn paths_must_be_allowed_and_not_forbidden() {
        assert!(reasons(&json!({"allowed": "*.rs", "forbidden": "docs"}), None).is_empty());
        assert_eq!(
            reasons(&json!({"allowed": "src"}), None),
            ["expected changes only to `src`, but tests/b.rs was modified"]
        );
        assert_eq!(
            reasons(&json!({"allowed": "*.rs", "forbidden": "tests"}), None),
            ["expected no change to `tests`, but tests/b.rs was modified"]
        );
    }

    #[test]
    fn limits_are_inclusive() {
        assert!(reasons(&json!({"max_files": 2, "max_lines": 4}), Some(b"new\n")).is_empty());
        assert_eq!(
            reasons(&json!({"max_files": 1, "max_lines": 3}), Some(b"new\n")),
            [
                "expected at most 1 changed files, found 2: src/a.rs, tests/b.rs",
                "expected at most 3 added and removed lines, found 4: src/a.rs (2), tests/b.rs (2)"
            ]
        );
    }

    #[test]
    fn only_added_lines_are_searched() {
        let options = json!({"not_added": "TODO"});
        assert!(reasons(&options, Some(b"TODO old\nfine\n")).is_empty());
        assert_eq!(
            reasons(&options, Some(b"TODO old\n// TODO new\r\n"))[0],
            r#"expected no added line to match /TODO/, found "TODO new" at src/a.rs:2:4"#
        );
    }

    #[test]
    fn other_encodings_hide_nothing() {
        let files: [&[u8]; 4] = [
            b"caf\xe9\r\n",
            b"\xff\xfec\0a\0f\0\xe9\0",
            b"c\0a\0f\0\xe9\0\r\0\n\0",
            b"\xff\ncaf\xc3\xa9\n",
        ];
        for after in files {
            assert_eq!(reasons(&json!({"not_added": "^café$"}), Some(after)).len(), 2, "{after:?}");
        }
    }

    #[test]
    fn withheld_symlink_target_does_not_pass_unread() {
        assert!(reasons(&json!({"not_added": "x"}), None)[0].contains("symlink"));
        assert!(reasons(&json!({"max_lines": 3}), None)[0].contains("found 4"));
    }

    #[test]
    fn bad_pattern_names_its_option() {
        for name in ["allowed", "forbidden", "not_added"] {
            assert!(rules(&json!({name: "["})).unwrap_err().contains(name));
        }
    }
}
