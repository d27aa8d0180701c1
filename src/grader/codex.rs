pub fn load(
    _: &crate::spec::AgentSpec,
    _timeout: crate::clock::TimeLimit,
) -> anyhow::Result<Box<dyn super::Grader>> {
    anyhow::bail!("not built yet")
}
