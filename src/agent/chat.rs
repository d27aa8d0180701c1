pub fn load(_: &crate::spec::AgentSpec, _: &crate::spec::ModelSpec) -> anyhow::Result<Box<dyn super::Agent>> { anyhow::bail!("not built yet") }
