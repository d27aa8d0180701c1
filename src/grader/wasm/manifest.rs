//! What a grader says of itself: its purpose, and schemas for its options and data.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::Callee;
use super::{comment_block, inspect};
use crate::context::RunContext;
use crate::grader::Submission;
use crate::process::Captured;
use crate::record::Outcome;
use crate::spec::builtin::Builtin;
use crate::spec::{GraderSpec, Guest, WasiSpec, yaml};
use crate::{runtime, text};

/// Beside a grader's source. `grader build` puts it into the wasm file.
pub const FILE: &str = "manifest.yaml";
/// The custom section that holds it there.
pub const SECTION: &str = "outcome-manifest";

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub description: Option<String>,
    pub options: Option<Value>,
    pub data: Option<Value>,
}

impl Manifest {
    pub fn of(guest: &Guest) -> Result<Option<Self>> {
        let Some(file) = guest.file() else { return Ok(None) };
        let source = match guest {
            Guest::File(_) => {
                let section = inspect(&file.bytes)?.manifest;
                section.map(|bytes| text::document(&bytes, "its manifest")).transpose()?
            }
            _ => comment_block::find(&file.text()?, "manifest")?.map(|block| block.content),
        };
        source.map(|source| Self::parse(&source, "its manifest")).transpose()
    }

    pub fn parse(source: &str, name: &str) -> Result<Self> {
        ensure!(source.len() as u64 <= text::MAX_DOCUMENT, "{name} is too large");
        let manifest: Self = yaml::parse::<Option<_>>(source, name)?.unwrap_or_default();
        for (key, schema) in [("options", &manifest.options), ("data", &manifest.data)] {
            // JSON Schema ignores keywords that it doesn't know, so a list of names checks nothing.
            let keywords = ["type", "properties", "required", "$ref", "allOf", "anyOf", "oneOf"];
            ensure!(
                schema.as_ref().is_none_or(|it| keywords.iter().any(|word| it.get(word).is_some())),
                "{name}: `{key}` must be a JSON Schema, such as {{properties: {{limit: {{type: integer}}}}}}"
            );
        }
        Ok(manifest)
    }

    pub fn check_options(&self, wasi: &WasiSpec, context: &RunContext) -> Result<()> {
        let Some(schema) = &self.options else { return Ok(()) };
        let mut options = wasi.options.clone();
        self.check_names(&wasi.guest, &mut options)?;
        let schema = Schema::load(schema.clone(), context)?;
        runtime::block_on(context, schema.check("the options", &options.to_string(), context))
    }

    /// Takes out the options that are for us, and refuses any other that the schema doesn't name,
    /// unless it has a rule for such options.
    pub fn check_names(&self, guest: &Guest, options: &mut Value) -> Result<()> {
        let Some((schema, options)) = self.options.as_ref().zip(options.as_object_mut()) else {
            return Ok(());
        };
        let ours: &[_] = match guest {
            Guest::File(_) => &[],
            Guest::Function(..) => &["$run", "min_score"],
            _ => &["script"],
        };
        let known = schema["properties"].as_object();
        let is_known = |key: &String| known.is_some_and(|known| known.contains_key(key));
        options.retain(|key, _| is_known(key) || !ours.contains(&&**key));
        let is_open = schema.get("patternProperties").is_some()
            || schema.get("additionalProperties").is_some_and(|rule| rule != false);
        let unknown = options.keys().find(|key| !is_known(key));
        if let Some((unknown, known)) = unknown.zip(known).filter(|_| !is_open) {
            let nearest = text::nearest(unknown, known.keys().map(String::as_str));
            let hint = nearest.map(|it| format!("; the nearest is `{}`", text::one_line(it, 80)));
            bail!("it has no option `{}`{}", text::one_line(unknown, 80), hint.unwrap_or_default());
        }
        Ok(())
    }
}

/// Adds `manifest` to a module or component, whose custom sections have the same form.
pub fn embed(wasm: &mut Vec<u8>, manifest: &str) {
    let section = [&[SECTION.len() as u8], SECTION.as_bytes(), manifest.as_bytes()].concat();
    // The section's id is 0, and its size is LEB128, padded to five bytes.
    let size = |index: usize| (section.len() >> (7 * index)) as u8 & 0x7f;
    wasm.extend([0].into_iter().chain((0..4).map(|index| size(index) | 0x80)).chain([size(4)]));
    wasm.extend(section);
}

/// A stranger's schema, which the `json` check applies inside the sandbox.
pub struct Schema(Callee);

impl Schema {
    pub fn load(schema: Value, context: &RunContext) -> Result<Self> {
        let spec = GraderSpec::builtin(Builtin::Json, json!({"schema": schema}));
        let callee = Callee::load(&spec, spec.wasi().expect("it is built in"), context)?;
        callee.code.program(context)?;
        Ok(Self(callee))
    }

    pub async fn check(&self, what: &str, json: &str, context: &RunContext) -> Result<()> {
        let submission =
            Submission { answer: Captured::of(json.as_bytes()).into(), ..Submission::default() };
        let verdict = self.0.call(&submission, context).await?.verdict;
        let verdict = verdict.with_context(|| format!("its manifest's schema for {what}"))?;
        let reasons = verdict.reasons.join("; ").replace("the answer", what);
        let is_text = what == "the data" && reasons.contains(r#"" is not of type"#);
        let hint = if is_text { "; a table's cells are text, so use JSON lines" } else { "" };
        ensure!(verdict.result == Outcome::Pass, "its manifest refuses {what}: {reasons}{hint}");
        Ok(())
    }
}
