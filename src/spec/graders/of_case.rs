//! A grader that a case of a batch names.

use anyhow::{Result, ensure};
use bytesize::ByteSize;

use super::{GraderKind, GraderSpec, Resolver};
use crate::spec::Layers;
use crate::spec::layers::Origin;
use crate::spec::settings::{GraderChoice, GraderDefinition};
use crate::spec::yaml::TextOr;
use crate::text;

/// A larger limit would lift the cap that a batch's guests share.
const MAX_MEMORY: u64 = 4 << 30;

impl GraderSpec {
    /// Refuses all but a judge or a guest without a grant, even under a name that the user gave it.
    pub fn of_case(choice: &GraderChoice, layers: &Layers) -> Result<Self> {
        let refusal = |name: &str| {
            format!(
                "its grader `{}` needs more than the sandbox, which no case may ask for; if you trust it, pass it with --grader",
                text::one_line(name, 80)
            )
        };
        let definition = match choice {
            TextOr::Mapping(definition) => Some((**definition).clone()),
            TextOr::Text(text) => GraderDefinition::from_text(text.trim())?,
        };
        if let Some(definition) = definition.filter(GraderDefinition::starts_program) {
            anyhow::bail!(refusal(&definition.labels().concat()));
        }
        let root = &layers.directory;
        let origin = Origin {
            base: root.clone(),
            fence: Some(root.clone()),
            trusted: false,
            name: "a case".into(),
        };
        let spec = Resolver { layers, root, options: None, trust_plugin: false }
            .resolve(choice, &origin)?;
        let Some(sandbox) = spec.wasi().map(|wasi| &wasi.sandbox) else {
            ensure!(matches!(spec.kind, GraderKind::Judge { .. }), refusal(&spec.name));
            return Ok(spec);
        };
        let has_grant = spec.runs_natively() || spec.uses_model() || !sandbox.env.is_empty();
        ensure!(!has_grant && !sandbox.reuse, refusal(&spec.name));
        ensure!(
            sandbox.max_memory.max(sandbox.max_output) <= MAX_MEMORY,
            "a case's grader may have at most {}",
            ByteSize(MAX_MEMORY)
        );
        Ok(spec)
    }
}
