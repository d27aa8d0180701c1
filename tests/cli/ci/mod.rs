//! Reports for CI, and the GitHub Action.

mod action;
mod action_setup;
mod outputs;
mod runner;

use serde_json::Value;

use crate::support::Project;

/// Fails, saying why, until `state.txt` holds `good`.
pub const CHECK: &str = "#!/bin/sh\ngrep -qx good state.txt || { echo \"error: the state is $(cat state.txt)\"; exit 1; }\n";
pub const FIXER: &str = "command:echo good > state.txt";

/// Text that would act if a log, a page or a report took it for its own syntax.
const HOSTILE: &str = "::error::forged\n##[group]forged\n```\n# Forged heading\n~~~\n</details><script>alert(1)</script>\n\
    @octocat #1 [link](https://example.com) ![image](https://example.com/i.png) | a | b |\n\
    ]]></failure><forged/> &amp; \u{1}\u{b}\u{fffe}\u{ffff}\u{1b}[31m\ttab [[ATTACHMENT|secret.txt]]\n";

pub fn broken_project() -> Project {
    Project::in_git(&[("check.sh", CHECK), ("state.txt", "bad\n")])
}

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// The lines that GitHub's runner would take as workflow commands.
fn workflow_commands(log: &str) -> Vec<&str> {
    log.split(['\n', '\r'])
        .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
        .collect()
}
