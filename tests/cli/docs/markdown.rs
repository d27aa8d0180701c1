//! Splits a Markdown page into its prose and its fenced blocks.

use std::fs;
use std::path::Path;

#[derive(Default)]
pub struct Page {
    pub prose: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub language: String,
    /// What an HTML comment just above it says, or nothing.
    pub comment: String,
    pub text: String,
}

impl Page {
    pub fn read(path: &Path) -> Self {
        Self::parse(&fs::read_to_string(path).unwrap())
    }

    pub fn parse(text: &str) -> Self {
        let mut page = Self::default();
        let mut comment = "";
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if line.starts_with("```") {
                let language = line.trim_start_matches('`');
                let fence = &line[..line.len() - language.len()];
                let inside = lines.by_ref().take_while(|line| line.trim_end() != fence);
                page.blocks.push(Block {
                    language: language.trim().to_owned(),
                    comment: comment.trim().to_owned(),
                    text: inside.flat_map(|line| [line, "\n"]).collect(),
                });
            } else {
                page.prose.extend([line, "\n"]);
            }
            if !line.is_empty() {
                let inside = line.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"));
                comment = inside.unwrap_or_default();
            }
        }
        page
    }
}
