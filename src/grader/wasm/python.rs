/// A component of our world that runs the script, built once and cached.
pub fn component(
    _script: &crate::spec::PinnedFile,
    _helpers: &[crate::spec::PinnedFile],
) -> anyhow::Result<Vec<u8>> {
    anyhow::bail!("not built yet")
}
