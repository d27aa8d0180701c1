//! opencode, read through `opencode run --format json`.

use std::path::PathBuf;

use anyhow::Result;

use super::dialect::{Dialect, Launch, home_folder};
use super::transcript::{Transcript, Trouble, string};
use crate::agent::Turn;
use crate::spec::AgentSpec;

pub struct Opencode;

fn folder(variable: &str, default: &str) -> Option<PathBuf> {
    Some(home_folder(variable, default)?.join("opencode"))
}

pub fn config_folder() -> Option<PathBuf> {
    folder("XDG_CONFIG_HOME", ".config")
}

impl Dialect for Opencode {
    fn prepare(&self, launch: &mut Launch, turn: &Turn, _: &AgentSpec) -> Result<()> {
        launch.words(["run", "--format", "json"]);
        match turn.may_edit() {
            true => launch.switch(&["--auto"]),
            false => launch.env("OPENCODE_PERMISSION", r#"{"edit": "deny", "bash": "deny"}"#),
        }
        launch.env("OPENCODE_DISABLE_AUTOUPDATE", "1");
        launch.state(config_folder());
        launch.state(folder("XDG_DATA_HOME", ".local/share"));
        launch.state(folder("XDG_STATE_HOME", ".local/state"));
        launch.state(folder("XDG_CACHE_HOME", ".cache"));
        Ok(())
    }

    fn read(&self, line: &str, transcript: &mut Transcript) {
        let event = transcript.event(line);
        let part = &event["part"];
        match string(&event["type"]) {
            "text" => transcript.say(string(&part["text"])),
            "tool_use" => {
                transcript.use_tool(string(&part["tool"]), &part["state"]["input"]);
                transcript.record(string(&part["state"]["output"]));
                transcript.record(string(&part["state"]["error"]));
            }
            "step_finish" => {
                let (tokens, cache) = (&part["tokens"], &part["tokens"]["cache"]);
                transcript.model_replied = true;
                transcript.cost += part["cost"].as_f64().unwrap_or_default();
                transcript.add_tokens(
                    &[&tokens["input"], &cache["read"], &cache["write"]],
                    &[&tokens["output"], &tokens["reasoning"]],
                );
            }
            "error" => {
                let (name, data) = (string(&event["error"]["name"]), &event["error"]["data"]);
                let message = data["message"].as_str().unwrap_or(name);
                let trouble = match name {
                    "ProviderAuthError" => Trouble::Login,
                    _ => Trouble::of_status(data["statusCode"].as_u64(), message),
                };
                transcript.fail(trouble, message);
            }
            _ => {}
        }
    }

    fn how_to_log_in(&self) -> &'static str {
        "run `opencode auth login`, or set the provider's key"
    }
}
