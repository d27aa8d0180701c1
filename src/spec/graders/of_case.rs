//! A grader that a case of a batch names. The dataset may be a stranger's, and rows get shared.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bytesize::ByteSize;

use super::{GraderKind, GraderSpec, Resolver};
use crate::clock::TimeLimit;
use crate::spec::Layers;
use crate::spec::layers::Origin;
use crate::spec::settings::{GraderChoice, GraderDefinition};
use crate::spec::yaml::TextOr;
use crate::text;

/// A larger limit would lift the cap that a batch's guests share.
const MAX_MEMORY: u64 = 4 << 30;
const MAX_TIME: Duration = Duration::from_secs(600);

impl GraderSpec {
    /// Refuses all but a judge or a guest without a grant, even under a name that the user gave it.
    /// What the case itself defines sees no file, unless the case has a folder of its own.
    pub fn of_case(choice: &GraderChoice, has_folder: bool, layers: &Layers) -> Result<Self> {
        let definition = match choice {
            TextOr::Mapping(definition) => Some((**definition).clone()),
            TextOr::Text(text) => GraderDefinition::from_text(text.trim())?,
        };
        definition.iter().try_for_each(check_definition)?;
        let root = &layers.directory;
        let (base, fence) = (root.clone(), Some(root.clone()));
        let origin = Origin { base, fence, trusted: false, name: "a case".into() };
        let resolver = Resolver { layers, root, options: None, trust_plugin: false };
        let mut spec = resolver.resolve(choice, &origin)?;
        let may_read = has_folder || definition.is_none();
        let has_grant = spec.runs_natively() || spec.uses_model();
        match &mut spec.kind {
            GraderKind::Judge { model, read_files } => {
                ensure!(
                    may_read || !*read_files,
                    "a case without a `dir` can't show a judge files"
                );
                ensure!(
                    model.price.is_some() || layers.pick(|s| s.budget).is_none(),
                    "--budget could not count its judge {}; give that a `price` under `models:`",
                    text::one_line(&model.id(), 80)
                );
            }
            GraderKind::Wasi(wasi)
                if !has_grant && wasi.sandbox.env.is_empty() && !wasi.sandbox.reuse =>
            {
                if !may_read {
                    wasi.sandbox.files = super::Files::None;
                }
            }
            _ => bail!(refusal(&spec.name)),
        }
        Ok(spec)
    }
}

fn check_definition(definition: &GraderDefinition) -> Result<()> {
    ensure!(
        !definition.starts_program() && definition.pin.is_empty(),
        refusal(&definition.labels().concat())
    );
    let of_code = definition.code.as_ref().and_then(|code| code.timeout);
    let mut times = [definition.timeout, definition.compile_timeout, of_code].into_iter().flatten();
    let mut sizes = [definition.max_memory, definition.max_output].into_iter().flatten();
    ensure!(
        times.all(|TimeLimit(time)| time.is_some_and(|time| time <= MAX_TIME))
            && sizes.all(|size| size.0 <= MAX_MEMORY),
        "a case's grader may have at most {} and {}",
        TimeLimit(Some(MAX_TIME)),
        ByteSize(MAX_MEMORY)
    );
    Ok(())
}

fn refusal(name: &str) -> String {
    format!(
        "its grader `{}` needs more than the sandbox, which no case may ask for; if you trust it, pass it with --grader",
        text::one_line(name, 80)
    )
}
