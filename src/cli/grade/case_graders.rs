//! The graders that a case brings. A dataset may be a stranger's, so they stay in the sandbox.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::GradeCommand;
use crate::cli::batch::Case;
use crate::context::RunContext;
use crate::grading::Check;
use crate::spec::{GraderSpec, Layers, yaml};

/// Each case may have options of its own, and memory must not grow with the file.
const MOST_KEPT: usize = 64;

/// A grader as JSON, and whether the case has a folder of its own.
type Wish = (String, bool);

/// Keeps what it has loaded.
pub struct CaseGraders(Mutex<(Layers, HashMap<Wish, Arc<Check>>)>);

impl CaseGraders {
    pub fn new(layers: Layers) -> Self {
        Self(Mutex::new((layers.without_grants(), HashMap::new())))
    }

    pub fn load(&self, case: &Case, command: &GradeCommand) -> Result<Vec<Arc<Check>>> {
        let Some(json) = case.json("graders") else { return Ok(Vec::new()) };
        let choices = match serde_json::from_str(json.get())? {
            // A table's cell holds a list as text.
            Value::String(list) if list.starts_with('[') => yaml::parse(&list, "its `graders`")?,
            Value::Array(choices) => choices,
            one => vec![one],
        };
        let has_folder =
            case.directory(&command.directory)?.is_some_and(|it| it != command.directory);
        let check =
            |choice: &Value| self.check((choice.to_string(), has_folder), &command.grading.context);
        choices.iter().map(check).collect()
    }

    fn check(&self, wish: Wish, context: &RunContext) -> Result<Arc<Check>> {
        let (layers, loaded) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(check) = loaded.get(&wish) {
            return Ok(check.clone());
        }
        let choice =
            yaml::try_parse(&wish.0).map_err(|it| anyhow!("its `graders`: {}", it.message))?;
        let spec = GraderSpec::of_case(&choice, wish.1, layers)?;
        let check = Arc::new(Check::load(&spec, layers.step_timeout(), context)?);
        check.require_ready(context)?;
        if loaded.len() >= MOST_KEPT {
            loaded.clear();
        }
        loaded.insert(wish, check.clone());
        Ok(check)
    }
}
