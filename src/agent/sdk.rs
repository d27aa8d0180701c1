pub fn load(_: &crate::spec::AgentSpec) -> anyhow::Result<Box<dyn super::Agent>> { anyhow::bail!("not built yet") }
