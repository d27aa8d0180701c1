//! A named block of comments in a script, in the form of Python's inline script metadata.

use std::ops::Range;

use anyhow::{Result, bail};

pub struct Block {
    /// Without the comment marks. Empty lines stand for those above it, so that line numbers hold.
    pub content: String,
    /// In the script, with the lines that open and close it.
    pub range: Range<usize>,
}

/// Finds the lines from `# /// NAME` to `# ///`. In JavaScript they start with `//`.
pub fn find(script: &str, name: &str) -> Result<Option<Block>> {
    let (mut block, mut offset) = (None::<Block>, 0);
    for (number, line) in script.split_inclusive('\n').enumerate() {
        let bare = line.trim_start_matches('\u{feff}').trim_end();
        let comment = bare.strip_prefix('#').or(bare.strip_prefix("//"));
        let comment = comment.map(|text| text.strip_prefix(' ').unwrap_or(text));
        // However a fence is typed, a block that is overlooked would check nothing.
        let title =
            bare.split_once("///").filter(|(start, _)| ["", "#", "//"].contains(&start.trim()));
        let title = title.map(|(_, title)| title.trim_matches([' ', ':']).to_lowercase());
        let end = offset + line.len();
        match (&mut block, comment) {
            (None, _) if title.as_deref() == Some(name) => {
                block = Some(Block { content: "\n".repeat(number + 1), range: offset..end });
            }
            (None, _) => {}
            (Some(open), _) if title.as_deref() == Some("") => {
                open.range.end = end;
                return Ok(block);
            }
            (Some(open), Some(text)) => open.content += &format!("{text}\n"),
            (Some(_), None) => break,
        }
        offset = end;
    }
    match block {
        Some(_) => {
            bail!("its `/// {name}` block has no end; close it with a comment line of `///`")
        }
        None => Ok(None),
    }
}
