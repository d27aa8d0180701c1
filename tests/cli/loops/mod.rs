//! The loop itself, with scripts as agents.

mod children;
mod configuration;
mod delivery;
mod ecosystems;
mod library;
mod pins;
mod prompt;
mod properties;
mod rounds;
mod stuck;
mod terminal;
mod work_directories;

use crate::support::{Project, Run};

/// Fails until `value` holds `good`.
const CHECK: &str = "grep -qx good value || { echo \"error: value is $(cat value)\"; exit 1; }";

fn broken() -> Project {
    Project::in_git(&[("value", "bad\n")])
}

fn every_level() -> Vec<&'static str> {
    [Project::levels(), vec!["in-place"]].concat()
}

impl Project {
    /// Runs a job whose agent is the script `agent`.
    fn job(&self, command: &str, agent: &str, more: &[&str]) -> Run {
        self.run(&[&[command, "--agent", &format!("command:{agent}")], more].concat())
    }

    /// A path beside the project, which children can write at every level.
    fn outside(&self, name: &str) -> String {
        self.base.join(name).display().to_string()
    }
}
