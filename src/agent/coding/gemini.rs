//! Gemini CLI, read through `--output-format stream-json`.

use std::path::PathBuf;

use anyhow::Result;

use super::dialect::{Dialect, Launch, home_folder};
use super::transcript::{Transcript, Trouble, string};
use crate::agent::Turn;
use crate::process::Finished;
use crate::spec::AgentSpec;

const EXIT_NO_LOGIN: i32 = 41;

pub struct Gemini;

pub fn home() -> Option<PathBuf> {
    Some(home_folder("GEMINI_CLI_HOME", "")?.join(".gemini"))
}

impl Dialect for Gemini {
    fn prepare(&self, launch: &mut Launch, turn: &Turn, _: &AgentSpec) -> Result<()> {
        launch.words(["--output-format", "stream-json"]);
        launch.switch(&["--skip-trust"]);
        let mode = if turn.may_edit() { "yolo" } else { "default" };
        launch.option(&["--approval-mode", "--yolo", "-y"], mode);
        launch.state(home());
        Ok(())
    }

    fn read(&self, line: &str, transcript: &mut Transcript) {
        let event = transcript.event(line);
        match string(&event["type"]) {
            "init" => transcript.model = event["model"].as_str().map(str::to_owned),
            // A message comes in pieces, and ends at the next tool call.
            "message" if event["role"] == "assistant" => {
                transcript.model_replied = true;
                transcript.answer += string(&event["content"]);
            }
            "tool_use" => {
                let remark = std::mem::take(&mut transcript.answer);
                transcript.show(&remark);
                transcript.use_tool(string(&event["tool_name"]), &event["parameters"]);
            }
            "tool_result" => transcript.record(string(&event["output"])),
            "error" => transcript.show(string(&event["message"])),
            "result" => {
                let (stats, answer) = (&event["stats"], transcript.answer.clone());
                transcript.show(&answer);
                transcript.add_tokens(&[&stats["input_tokens"]], &[&stats["output_tokens"]]);
                if event["status"] == "error" {
                    transcript.fail(Trouble::Api, string(&event["error"]["message"]));
                }
            }
            _ => {}
        }
    }

    fn conclude(&self, finished: &Finished, _: &Turn, transcript: &mut Transcript) {
        if finished.exit_code == EXIT_NO_LOGIN {
            transcript.trouble = Some((Trouble::Login, finished.stderr.text()));
        } else if let Some((trouble, said)) = &mut transcript.trouble {
            // It exits with the HTTP status, of which an exit code keeps one byte.
            let status = (400..600).find(|status| status % 256 == finished.exit_code as u64);
            *trouble = match said.contains("API key not valid") {
                true => Trouble::Login,
                false => Trouble::of_status(status, said),
            };
        }
    }

    fn how_to_log_in(&self) -> &'static str {
        "run `gemini` once to sign in, or set GEMINI_API_KEY"
    }
}
