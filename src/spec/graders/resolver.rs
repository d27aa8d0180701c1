//! Turns a grader's name or definition into its spec, reading the files that it needs.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{Files, GraderKind, GraderSpec, KINDS, Sandbox, WasiSpec, names_a_kind};
use crate::clock::TimeLimit;
use crate::spec::layers::{Layers, Origin};
use crate::spec::settings::{GraderChoice, GraderDefinition};
use crate::spec::yaml::TextOr;
use crate::spec::{AgentSpec, ModelSpec, PinnedFile, pinned, plugin};
use crate::text;
use crate::workspace::Globs;

const CODE_TIMEOUT: TimeLimit = TimeLimit::seconds(10);

/// What all the graders of one job or one `grade` share.
pub(in crate::spec) struct Resolver<'a> {
    pub layers: &'a Layers,
    /// The folder that guests see as `/work`.
    pub root: &'a Path,
    /// From `--options`.
    pub options: Option<&'a Value>,
    pub trust_plugin: bool,
}

impl Resolver<'_> {
    pub fn resolve(&self, choice: &GraderChoice, origin: &Origin) -> Result<GraderSpec> {
        let name = match choice {
            TextOr::Text(text) => text.trim().to_owned(),
            TextOr::Mapping(definition) => definition.labels().pop().unwrap_or_default(),
        };
        let named = matches!(choice, TextOr::Text(_))
            .then(|| self.layers.find(|settings| settings.graders.get(&name)))
            .flatten();
        // A file that isn't trusted must not give `exit_code` or `verify:x` another meaning.
        let is_kind = names_a_kind(&name);
        let (choice, origin) =
            named.filter(|(_, origin)| origin.trusted || !is_kind).unwrap_or((choice, origin));
        let definition = match choice {
            TextOr::Mapping(definition) => Ok(Some((**definition).clone())),
            TextOr::Text(text) if text.trim() == "exit_code" => {
                return Ok(GraderSpec { name, ..GraderSpec::exit_code() });
            }
            TextOr::Text(text) => GraderDefinition::from_text(text.trim()),
        };
        let built = definition
            .transpose()
            .with_context(|| self.unknown(&name))?
            .and_then(|definition| self.build(&name, &definition, origin));
        built.with_context(|| format!("grader `{}`", text::one_line(&name, 80)))
    }

    fn unknown(&self, name: &str) -> String {
        if name.contains(',') {
            return format!(
                "there is no grader `{name}`; for several, give --grader once for each"
            );
        }
        let defined =
            self.layers.settings().flat_map(|settings| settings.graders.keys().map(String::as_str));
        let hint = match Path::new(name).extension().and_then(|ending| ending.to_str()) {
            Some("wasm") => format!("wasm:{name}"),
            Some("js" | "mjs") => format!("js:{name}"),
            Some("py") => format!("python:{name}` or `verify:{name}"),
            Some("sh") => format!("verify:{name}"),
            _ if KINDS.contains(&name) => format!("{name}:…"),
            _ => text::nearest(name.split(':').next().unwrap_or(name), defined.chain(KINDS))
                .unwrap_or_default()
                .to_owned(),
        };
        format!(
            "there is no grader `{name}`; did you mean `{hint}`? `outcome-loop grader list` shows them all"
        )
    }

    pub fn build(
        &self,
        name: &str,
        definition: &GraderDefinition,
        origin: &Origin,
    ) -> Result<GraderSpec> {
        definition.check()?;
        // Dropping a check could turn a fail into a pass, so this is an error and not a notice.
        ensure!(
            origin.trusted || !definition.starts_program(),
            "it runs outside the sandbox, so it is ignored in {0}; pass `--config {0}` to trust that file",
            origin.name
        );
        let mut pinned = pinned::helpers(&definition.pin, origin)?;
        let kind = if let Some(command) = &definition.command {
            GraderKind::Command(command.clone())
        } else if let Some(model) = &definition.judge {
            let read_files = match definition.files.as_deref() {
                None => false,
                Some([word]) if word == "read" || word == "none" => word == "read",
                Some(_) => bail!("a judge's `files` is `read` or `none`"),
            };
            GraderKind::Judge { model: ModelSpec::resolve(model, self.layers)?, read_files }
        } else if let Some(agent) = &definition.review {
            GraderKind::Review(AgentSpec::reviewer(agent, self.layers)?)
        } else if let Some(codex) = &definition.codex {
            GraderKind::Codex(AgentSpec::codex_reviewer(codex, self.layers)?)
        } else if let Some(file) = &definition.reviewer {
            GraderKind::Reviewer(plugin::reviewer(file, origin, self)?)
        } else {
            GraderKind::Wasi(self.wasi(definition, origin, &mut pinned)?)
        };
        let timeout = self
            .layers
            .flags()
            .grader_timeout
            .or(definition.code.as_ref().and_then(|code| code.timeout))
            .or(definition.timeout)
            .or(self.layers.pick(|s| s.grader_timeout))
            .or(definition.code.as_ref().map(|_| CODE_TIMEOUT));
        let has_options = definition.options.is_some() || self.options.is_some();
        let command_options =
            (definition.command.is_some() && has_options).then(|| self.options_of(definition));
        let (name, weight) = (name.to_owned(), definition.weight);
        Ok(GraderSpec { name, kind, timeout, pinned, command_options, weight })
    }

    /// The definition's own, with those of `--options` on top.
    pub(super) fn options_of(&self, definition: &GraderDefinition) -> Value {
        let builtin = definition.builtin().next();
        let mut options =
            builtin.map_or(Value::Object(Default::default()), |(_, options)| options.clone());
        for more in definition.options.iter().chain(self.options) {
            match (&mut options, more) {
                (Value::Object(options), Value::Object(more)) => options.extend(more.clone()),
                (options, more) => *options = more.clone(),
            }
        }
        options
    }

    fn wasi(
        &self,
        definition: &GraderDefinition,
        origin: &Origin,
        pinned: &mut Vec<PinnedFile>,
    ) -> Result<WasiSpec> {
        let (guest, options) = self.guest(definition, origin, pinned)?;
        let mut sandbox = Sandbox::new(definition, self.root)?;
        if guest.can_run_commands() {
            let grants = [self.layers.all(|s| &s.allow_exec), definition.allow_exec.clone()];
            sandbox.allow_exec = Sandbox::grants(&grants.concat())?;
        }
        if guest.can_ask_models() {
            let grants = [definition.allow_model.clone(), self.layers.all(|s| &s.allow_model)];
            let resolve = |alias: &String| ModelSpec::resolve(alias, self.layers);
            sandbox.allow_model = grants.concat().iter().map(resolve).collect::<Result<_>>()?;
        }
        Ok(WasiSpec { guest, options, sandbox })
    }
}

impl Sandbox {
    /// The words of each `--allow-exec`.
    pub(in crate::spec) fn grants(grants: &[String]) -> Result<Vec<Vec<String>>> {
        let words = |grant: &String| {
            shlex::split(grant)
                .filter(|words| !words.is_empty())
                .with_context(|| format!("`--allow-exec {grant}` names no program"))
        };
        grants.iter().map(words).collect()
    }

    /// With no grant yet.
    pub(super) fn new(definition: &GraderDefinition, root: &Path) -> Result<Self> {
        Ok(Self {
            max_memory: definition.max_memory.map_or(512 << 20, |size| size.0),
            max_output: definition.max_output.map_or(1 << 20, |size| size.0),
            max_handles: definition.max_handles.unwrap_or(256),
            compile_timeout: definition.compile_timeout,
            files: match definition.files.as_deref() {
                None => Files::All,
                Some([word]) if word == "all" || word == "read" => Files::All,
                Some([]) => Files::None,
                Some([word]) if word == "none" => Files::None,
                Some(globs) => {
                    Globs::new(globs, Path::new("")).map(|_| Files::Only(globs.to_vec()))?
                }
            },
            env: definition.env.clone(),
            allow_exec: Vec::new(),
            allow_model: Vec::new(),
            reuse: definition.reuse,
            pinned_from: root.to_owned(),
        })
    }
}
