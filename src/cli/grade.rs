#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &crate::cli::Shared) -> anyhow::Result<u8> {
    anyhow::bail!("not built yet")
}
