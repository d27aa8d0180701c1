//! `outcome-loop job board`.

use anyhow::Result;

use super::JobId;
use crate::cli::Shared;
use crate::report::console;
use crate::store::Note;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  outcome-loop job board last
  outcome-loop job board last --json --no-content")]
pub struct Args {
    #[command(flatten)]
    job: JobId,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let (store, summary) = args.job.open()?;
    let notes = store.board(summary.tree(), !shared.no_content)?;
    if shared.json {
        console::print_json(&notes.iter().map(Note::to_json).collect::<Vec<_>>());
    } else if notes.is_empty() {
        console::say("The board is empty. Each graded round adds a note.");
    } else {
        for Note { kind, job, text, .. } in &notes {
            let author = if job == summary.tree() { String::new() } else { format!(" {job}") };
            // Indented, so that a line of the reasons can't pass for a note.
            console::print(&format!(
                "[{kind}{author}] {}",
                text.trim_end().replace('\n', "\n    ")
            ));
        }
    }
    Ok(0)
}
