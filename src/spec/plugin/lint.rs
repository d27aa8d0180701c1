//! Checks every agent file of a plugin without running anything.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Remark, read};
use crate::spec::PinnedFile;
use crate::text::MAX_DOCUMENT;

#[derive(Default, serde::Serialize)]
pub struct Lint {
    pub agents: usize,
    pub problems: Vec<Remark>,
    /// The parts that need `--trust-plugin`.
    pub native: Vec<Remark>,
}

pub fn lint(plugin: &Path) -> Result<Lint> {
    let folder = plugin.join("agents");
    let walk = ignore::WalkBuilder::new(&folder)
        .standard_filters(false)
        .max_depth(Some(3))
        .sort_by_file_name(Ord::cmp)
        .build();
    let is_yaml =
        |path: &Path| path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    let mut lint = Lint::default();
    for entry in walk.flatten().filter(|entry| is_yaml(entry.path())) {
        lint.agents += 1;
        match PinnedFile::read(entry.path(), MAX_DOCUMENT).map(|file| read::read(file, None)) {
            Ok(agent) => {
                lint.problems.extend(agent.problems);
                lint.native.extend(agent.native_agent.into_iter().chain(agent.native_checks));
            }
            Err(error) => {
                let file = entry.path().strip_prefix(plugin)?.display().to_string();
                lint.problems.push(Remark { file, line: 1, message: format!("{error:#}") });
            }
        }
    }
    // A reviewer's file is read by itself and for each agent that names it.
    for remarks in [&mut lint.problems, &mut lint.native] {
        remarks.sort();
        remarks.dedup();
    }
    ensure!(
        lint.agents > 0,
        "{} holds no agent file; a plugin keeps them as agents/NAME.yaml",
        folder.display()
    );
    Ok(lint)
}
