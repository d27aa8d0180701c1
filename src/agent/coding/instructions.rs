//! The files from which coding agents take instructions without being asked.

use std::path::PathBuf;

use super::{claude, codex, gemini, opencode};
use crate::record::RelPath;
use crate::spec::{AgentKind, AgentSpec, Cli};

/// Files and folders, at any depth.
const NAMES: [&str; 15] = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".agents",
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
    ".aider.conf.yml",
    ".aider.model.settings.yml",
];

/// Whether a coding agent would take instructions from this file of a project.
pub fn is_instruction_file(path: &RelPath) -> bool {
    // On macOS, `agents.md` opens as `AGENTS.md`.
    let matches = |part: &[u8], name: &str| match cfg!(target_os = "macos") {
        true => part.eq_ignore_ascii_case(name.as_bytes()),
        false => part == name.as_bytes(),
    };
    path.0.split(|byte| *byte == b'/').any(|part| NAMES.iter().any(|name| matches(part, name)))
}

/// The files outside the project from which `spec` takes instructions. A job pins those of a reviewer.
pub fn home_instruction_files(spec: &AgentSpec) -> Vec<PathBuf> {
    let AgentKind::Cli { program, .. } = spec.kind else { return Vec::new() };
    let (home, names): (_, &[&str]) = match program {
        Cli::Claude => (claude::home(), &["CLAUDE.md", "settings.json"]),
        Cli::Codex => (codex::home(), &["AGENTS.md", "AGENTS.override.md", "config.toml"]),
        Cli::Gemini => (gemini::home(), &["GEMINI.md"]),
        Cli::Opencode => (opencode::config_folder(), &["AGENTS.md"]),
        Cli::Aider => (crate::dirs::user_home(), &[".aider.conf.yml"]),
    };
    home.iter().flat_map(|home| names.iter().map(|name| home.join(name))).collect()
}
