//! aider. It prints only prose, so what it spent is read from its local event log.

use anyhow::Result;

use super::dialect::{Dialect, Launch};
use super::transcript::Transcript;
use crate::agent::Turn;
use crate::process::Finished;
use crate::spec::AgentSpec;
use crate::{dirs, text};

const EVENTS: &str = "aider-events.jsonl";

pub struct Aider;

impl Dialect for Aider {
    fn prepare(&self, launch: &mut Launch, turn: &Turn, agent: &AgentSpec) -> Result<()> {
        launch.words(["--yes-always", "--no-auto-commits", "--no-dirty-commits", "--no-gitignore"]);
        launch.words(["--no-pretty", "--no-stream", "--no-check-update", "--no-detect-urls"]);
        launch.words(["--no-show-model-warnings", "--no-show-release-notes", "--no-analytics"]);
        // Its histories would otherwise land in the project, and so in the changeset.
        for (flag, name, content) in [
            ("--message-file", "aider-prompt.md", &*turn.instructed_prompt(agent)?),
            ("--analytics-log", EVENTS, ""),
            ("--chat-history-file", "aider-chat.md", ""),
            ("--input-history-file", "aider-input", ""),
        ] {
            launch.option(&[flag], turn.file(name, content)?);
        }
        if !turn.may_edit() {
            launch.words(["--chat-mode", "ask", "--dry-run"]);
        }
        launch.state(dirs::user_home().map(|home| home.join(".aider")));
        Ok(())
    }

    fn read(&self, line: &str, transcript: &mut Transcript) {
        transcript.show(line);
    }

    fn conclude(&self, finished: &Finished, turn: &Turn, transcript: &mut Transcript) {
        transcript.answer = finished.stdout.text();
        let events = text::read_file(&turn.stage.temp.join(EVENTS), text::MAX_DOCUMENT);
        for line in String::from_utf8_lossy(&events.unwrap_or_default()).lines() {
            let event = transcript.event(line);
            if event["event"] == "message_send" {
                let call = &event["properties"];
                transcript.model_replied = true;
                transcript.cost += call["cost"].as_f64().unwrap_or_default();
                transcript.add_tokens(&[&call["prompt_tokens"]], &[&call["completion_tokens"]]);
            }
        }
    }

    fn how_to_log_in(&self) -> &'static str {
        "set the provider's key, such as OPENAI_API_KEY or ANTHROPIC_API_KEY"
    }
}
