pub fn load(_: &crate::spec::ModelSpec, _read_files: bool, _timeout: Option<crate::clock::TimeLimit>) -> anyhow::Result<Box<dyn super::Grader>> { anyhow::bail!("not built yet") }
