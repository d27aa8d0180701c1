//! Sets one grader in the text of a configuration, and keeps its comments and layout.

use std::ops::Range;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use crate::spec::yaml::{self, KeyLines};

pub type Definition = Map<String, Value>;

/// The definition of `name` as it is written, with `KIND:VALUE` as a mapping.
pub fn definition_in(source: &str, name: &str) -> Option<Definition> {
    match yaml::try_parse::<Value>(source).ok()?.get("graders")?.get(name)? {
        Value::String(text) => {
            let (kind, value) = text.split_once(':').unwrap_or((text, ""));
            Some(Map::from_iter([(kind.to_owned(), value.trim().into())]))
        }
        other => other.as_object().cloned(),
    }
}

/// `source`, which has LF line ends, with `graders.NAME` set. An edit counts only if the result
/// reads as the old configuration plus this grader, so an unusual layout is refused, not damaged.
pub fn with_grader(source: &str, name: &str, definition: &Definition) -> Result<String> {
    let mut wanted: Value = yaml::parse(source, "the configuration")?;
    let earlier = definition_in(source, name);
    wanted["graders"][name] = definition.clone().into();
    let document = Document {
        lines: source.lines().collect(),
        keys: yaml::parse(source, "the configuration")?,
    };
    let edits = [
        earlier.and_then(|earlier| document.replace_digest(name, &earlier, definition)),
        document.replace_entry(name, definition),
        document.add_entry(name, definition),
        document.replace_inline_section(&wanted["graders"]),
    ];
    let reads_as_wanted =
        |edited: &String| yaml::try_parse::<Value>(edited).is_ok_and(|read| read == wanted);
    edits.into_iter().flatten().find(reads_as_wanted).with_context(|| {
        let entry = entry(name, &definition.clone().into(), 2);
        format!("its layout can't be edited safely; put this under `graders:` yourself:\n{entry}")
    })
}

struct Document<'a> {
    lines: Vec<&'a str>,
    keys: KeyLines,
}

impl Document<'_> {
    /// The lines of a key and its value, without the comments that follow.
    fn block(&self, path: &[&str]) -> Option<Range<usize>> {
        let start = self.keys.line(path)? as usize - 1;
        // `KeyLines` falls back on the key above.
        let above = self.keys.line(&path[..path.len() - 1]);
        if above == Some(start as u64 + 1) {
            return None;
        }
        let depth = indentation(self.lines.get(start)?);
        let content = (start + 1..self.lines.len()).filter(|at| has_content(self.lines[*at]));
        let last = content.take_while(|at| indentation(self.lines[*at]) > depth).last();
        Some(start..last.unwrap_or(start) + 1)
    }

    fn splice(&self, range: Range<usize>, text: &str) -> String {
        let lines = self.lines[..range.start].iter().copied().chain(text.lines());
        lines.chain(self.lines[range.end..].iter().copied()).flat_map(|line| [line, "\n"]).collect()
    }

    fn replace_digest(&self, name: &str, old: &Definition, new: &Definition) -> Option<String> {
        let block = self.block(&["graders", name])?;
        let [old, new] = [old, new].map(|definition| definition.get("sha256")?.as_str());
        Some(self.splice(block.clone(), &self.lines[block].join("\n").replace(old?, new?)))
    }

    fn replace_entry(&self, name: &str, definition: &Definition) -> Option<String> {
        let block = self.block(&["graders", name])?;
        let text = entry(name, &definition.clone().into(), indentation(self.lines[block.start]));
        (!self.has_comments(block.clone())).then(|| self.splice(block, &text))
    }

    fn add_entry(&self, name: &str, definition: &Definition) -> Option<String> {
        let definition = definition.clone().into();
        let Some(section) = self.block(&["graders"]) else {
            let end = self.lines.len();
            let gap =
                if self.lines.last().is_some_and(|line| !line.is_empty()) { "\n" } else { "" };
            let text = format!("{gap}graders:\n{}", entry(name, &definition, 2));
            return Some(self.splice(end..end, &text));
        };
        let first =
            self.lines[section.start + 1..section.end].iter().find(|line| has_content(line));
        let depth = first.map_or(indentation(self.lines[section.start]) + 2, |l| indentation(l));
        Some(self.splice(section.end..section.end, &entry(name, &definition, depth)))
    }

    /// For `graders: {…}`.
    fn replace_inline_section(&self, graders: &Value) -> Option<String> {
        let section = self.block(&["graders"]).filter(|section| section.len() == 1)?;
        let entries: String =
            graders.as_object()?.iter().map(|(name, value)| entry(name, value, 2)).collect();
        (!self.has_comments(section.clone()))
            .then(|| self.splice(section, &format!("graders:\n{entries}")))
    }

    fn has_comments(&self, range: Range<usize>) -> bool {
        self.lines[range].iter().any(|line| line.contains(" #") || line.starts_with('#'))
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

fn entry(name: &str, definition: &Value, depth: usize) -> String {
    let (pad, name) = (" ".repeat(depth), scalar(&name.into()));
    let Some(settings) = definition.as_object() else {
        return format!("{pad}{name}: {}\n", scalar(definition));
    };
    let lines = settings.iter().map(|(key, value)| format!("{pad}  {key}: {}\n", scalar(value)));
    format!("{pad}{name}:\n{}", lines.collect::<String>())
}

/// Bare where YAML reads that back as the same text; else JSON, which is YAML too.
fn scalar(value: &Value) -> String {
    let reads_back = |text: &&str| {
        !text.contains('\n')
            && yaml::try_parse::<Value>(&format!("key: {text}"))
                .is_ok_and(|read| read == json!({"key": text}))
    };
    value.as_str().filter(reads_back).map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(source: &str) -> Result<String> {
        let definition = json!({"wasm": "a.wasm", "sha256": "sha256:new"});
        with_grader(source, "a", definition.as_object().unwrap())
    }

    #[test]
    fn every_usual_layout_gains_the_grader_and_keeps_its_comments() {
        let entry = "  a:\n    wasm: a.wasm\n    sha256: sha256:new\n";
        for (source, expected) in [
            ("", format!("graders:\n{entry}")),
            ("# why", format!("# why\n\ngraders:\n{entry}")),
            ("graders: # few\ntask: x\n", format!("graders: # few\n{entry}task: x\n")),
            ("graders: {}\n", format!("graders:\n{entry}")),
            ("graders: {b: codex}\n", format!("graders:\n  b: codex\n{entry}")),
            ("graders:\n  a: wasm:b.wasm\n# end\n", format!("graders:\n{entry}# end\n")),
            (
                "graders:\n# first\n  b: codex\n\n# next\ntask: x\n",
                format!("graders:\n# first\n  b: codex\n{entry}\n# next\ntask: x\n"),
            ),
            (
                "graders:\n    a: {wasm: a.wasm, sha256: 'old'} # ours\n",
                "graders:\n    a: {wasm: a.wasm, sha256: 'sha256:new'} # ours\n".into(),
            ),
        ] {
            assert_eq!(added(source).unwrap(), expected, "{source}");
        }
    }

    #[test]
    fn an_edit_that_would_lose_a_comment_or_change_a_value_is_refused() {
        for source in ["graders:\n  a:\n    wasm: b.wasm # why\n", "{task: x}\n"] {
            assert!(added(source).unwrap_err().to_string().contains("wasm: a.wasm"), "{source}");
        }
    }
}
