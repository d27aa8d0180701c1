//! Coding agents: claude, codex, gemini, opencode and aider.

/// Whether a coding agent would take instructions from this file of a project.
pub fn is_instruction_file(_: &crate::record::RelPath) -> bool {
    false
}

/// The files outside the project from which `spec` takes instructions. A job pins those of a reviewer.
pub fn home_instruction_files(_: &crate::spec::AgentSpec) -> Vec<std::path::PathBuf> {
    Vec::new()
}

pub fn load(_: &crate::spec::AgentSpec) -> anyhow::Result<Box<dyn super::Agent>> {
    anyhow::bail!("not built yet")
}
