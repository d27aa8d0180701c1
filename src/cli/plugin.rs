#[derive(clap::Subcommand)]
pub enum Action { Lint }

pub fn run(_: Action, _: &crate::cli::Shared) -> anyhow::Result<u8> { anyhow::bail!("not built yet") }
