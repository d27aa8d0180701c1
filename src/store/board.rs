//! The notes that a job shares with its candidates and reviewers.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub kind: String,
    pub job: String,
    pub round: u32,
    pub text: String,
    /// How many bytes at the start of `text` say only how the round went.
    pub bare_length: usize,
}

impl Note {
    pub fn hide_content(&mut self) {
        self.text.truncate(self.text.floor_char_boundary(self.bare_length));
    }

    /// The note as agents and `job board --json` get it.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({"kind": self.kind, "job": self.job, "round": self.round, "text": self.text})
    }
}

impl Store {
    pub fn add_note(&self, tree: &str, note: &Note) -> Result<()> {
        self.write(
            "INSERT INTO notes (tree, note) VALUES (?, ?)",
            [tree, &serde_json::to_string(note)?],
        )
        .map(drop)
    }

    pub fn board(&self, tree: &str, with_content: bool) -> Result<Vec<Note>> {
        let mut notes =
            self.records("SELECT note FROM notes WHERE tree = ? ORDER BY number", [tree])?;
        if !with_content {
            notes.iter_mut().for_each(Note::hide_content);
        }
        Ok(notes)
    }
}
