//! The graders that a case brings. A dataset may be a stranger's, so they stay in the sandbox.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use serde_json::Value;

use crate::cli::batch::Case;
use crate::context::RunContext;
use crate::grading::Check;
use crate::spec::{GraderSpec, Layers, yaml};

/// Each case may have options of its own, and memory must not grow with the file.
const MOST_KEPT: usize = 64;

/// Keeps what it has loaded, by the JSON that asked for it.
pub struct CaseGraders(Mutex<(Layers, HashMap<String, Arc<Check>>)>);

impl CaseGraders {
    pub fn new(layers: Layers) -> Self {
        Self(Mutex::new((layers.without_grants(), HashMap::new())))
    }

    pub fn load(&self, case: &Case, context: &RunContext) -> Result<Vec<Arc<Check>>> {
        let Some(json) = case.json("graders") else { return Ok(Vec::new()) };
        let choices = match serde_json::from_str(json.get())? {
            // A table's cell holds a list as text.
            Value::String(list) if list.starts_with('[') => yaml::parse(&list, "its `graders`")?,
            Value::Array(choices) => choices,
            one => vec![one],
        };
        choices.iter().map(|choice| self.check(choice.to_string(), context)).collect()
    }

    fn check(&self, json: String, context: &RunContext) -> Result<Arc<Check>> {
        let (layers, loaded) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(check) = loaded.get(&json) {
            return Ok(check.clone());
        }
        let choice =
            yaml::try_parse(&json).map_err(|it| anyhow!("its `graders`: {}", it.message))?;
        let spec = GraderSpec::of_case(&choice, layers)?;
        let check = Arc::new(Check::load(&spec, layers.step_timeout(), context)?);
        check.require_ready(context)?;
        if loaded.len() >= MOST_KEPT {
            loaded.clear();
        }
        loaded.insert(json, check.clone());
        Ok(check)
    }
}
