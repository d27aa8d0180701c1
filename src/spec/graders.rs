//! Turns a grader's name or definition into its spec, reading the files that it needs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::builtin::Builtin;
use super::layers::{Layers, Origin};
use super::settings::{CodexDefinition, GraderChoice, GraderDefinition};
use super::yaml::{self, TextOr};
use super::{AgentSpec, ModelSpec, PinnedFile, pinned, plugin};
use crate::clock::TimeLimit;
use crate::digest::Digest;
use crate::text::{self, MAX_DOCUMENT};
use crate::workspace::Globs;

pub const KINDS: [&str; 11] = [
    "exit_code",
    "command",
    "wasm",
    "verify",
    "text",
    "json",
    "junit",
    "changes",
    "judge",
    "codex",
    "reviewer",
];
pub const MAX_WASM_FILE: u64 = 128 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct GraderSpec {
    /// As the user wrote it; unique in a job.
    pub name: String,
    pub kind: GraderKind,
    /// None means the kind's own default.
    pub timeout: Option<TimeLimit>,
    /// Helper scripts and data.
    pub pinned: Vec<PinnedFile>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GraderKind {
    ExitCode,
    Command(String),
    Wasi(WasiSpec),
    Judge { model: ModelSpec, read_files: bool },
    Codex(AgentSpec),
    Reviewer(AgentSpec),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WasiSpec {
    pub guest: Guest,
    pub options: Value,
    pub sandbox: Sandbox,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guest {
    File(PinnedFile),
    Builtin(Builtin),
    Shell(PinnedFile),
    Python(PinnedFile),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sandbox {
    pub max_memory: u64,
    pub max_output: u64,
    pub max_handles: usize,
    pub compile_timeout: Option<TimeLimit>,
    pub files: Files,
    pub env: Vec<String>,
    pub allow_exec: Vec<Vec<String>>,
    /// The folder whose pinned files appear under `/work`.
    pub pinned_from: PathBuf,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Files {
    All,
    None,
    Only(Vec<String>),
}

impl GraderSpec {
    pub fn exit_code() -> Self {
        Self {
            name: "exit_code".into(),
            kind: GraderKind::ExitCode,
            timeout: None,
            pinned: Vec::new(),
        }
    }

    pub fn is_exit_code(&self) -> bool {
        matches!(self.kind, GraderKind::ExitCode)
    }

    /// Whether a model decides. Such graders run only once all others have passed.
    pub fn uses_model(&self) -> bool {
        matches!(
            self.kind,
            GraderKind::Judge { .. } | GraderKind::Codex(_) | GraderKind::Reviewer(_)
        )
    }

    pub fn wasi(&self) -> Option<&WasiSpec> {
        match &self.kind {
            GraderKind::Wasi(wasi) => Some(wasi),
            _ => None,
        }
    }

    /// Whether it can start a process in the work directory.
    pub fn runs_natively(&self) -> bool {
        match &self.kind {
            GraderKind::Wasi(wasi) => !wasi.sandbox.allow_exec.is_empty(),
            kind => !matches!(kind, GraderKind::ExitCode | GraderKind::Judge { .. }),
        }
    }

    /// Whether it is known to look at nothing but the answer.
    pub fn reads_only_the_answer(&self) -> bool {
        match &self.kind {
            GraderKind::Wasi(WasiSpec { guest, options, .. }) => {
                matches!(guest, Guest::Builtin(Builtin::Text | Builtin::Json))
                    && options.get("file").is_none()
            }
            kind => matches!(kind, GraderKind::Judge { read_files: false, .. }),
        }
    }

    /// The report that it reads, relative to where the command runs.
    pub fn report(&self) -> Option<&str> {
        self.wasi().filter(|wasi| matches!(wasi.guest, Guest::Builtin(Builtin::Junit)))?.options["report"].as_str()
    }

    pub fn model(&self) -> Option<&ModelSpec> {
        match &self.kind {
            GraderKind::Judge { model, .. } => Some(model),
            GraderKind::Reviewer(agent) => agent.model(),
            _ => None,
        }
    }

    pub fn pinned_files(&mut self) -> Vec<&mut PinnedFile> {
        let own = match &mut self.kind {
            GraderKind::Wasi(WasiSpec {
                guest: Guest::File(file) | Guest::Shell(file) | Guest::Python(file),
                ..
            }) => vec![file],
            GraderKind::Reviewer(agent) => agent.pinned_files(),
            _ => Vec::new(),
        };
        own.into_iter().chain(&mut self.pinned).collect()
    }
}

impl GraderDefinition {
    /// Reads `KIND:VALUE`. None if `text` names no kind.
    pub(super) fn from_text(text: &str) -> Result<Option<Self>> {
        let (kind, value) =
            text.split_once(':').map_or((text, ""), |(kind, value)| (kind, value.trim()));
        let needed = || {
            ensure!(!value.is_empty(), "`{kind}:` needs a value after the colon");
            Ok(Some(value.to_owned()))
        };
        let mapping = || match yaml::try_parse::<Value>(value) {
            Ok(Value::Null) => Ok(Some(Value::Object(Default::default()))),
            Ok(options) => Ok(Some(options)),
            Err(mistake) => {
                Err(anyhow::anyhow!("its options are not valid YAML: {}", mistake.message))
            }
        };
        let mut definition = Self::default();
        match kind {
            "command" => definition.command = needed()?,
            "wasm" => definition.wasm = needed()?,
            "verify" => definition.verify = needed()?,
            "judge" => definition.judge = needed()?,
            "reviewer" => definition.reviewer = needed()?,
            "codex" => {
                definition.codex =
                    Some(CodexDefinition { model: needed().ok().flatten(), args: Vec::new() })
            }
            "text" => definition.text = mapping()?,
            "json" => definition.json = mapping()?,
            "junit" => definition.junit = mapping()?,
            "changes" => definition.changes = mapping()?,
            _ if text.starts_with('{') => {
                definition =
                    yaml::try_parse(text).map_err(|mistake| anyhow::anyhow!(mistake.message))?
            }
            _ => return Ok(None),
        }
        Ok(Some(definition))
    }

    fn builtin(&self) -> impl Iterator<Item = (Builtin, &Value)> {
        let options = [&self.text, &self.json, &self.junit, &self.changes];
        Builtin::ALL
            .into_iter()
            .zip(options)
            .filter_map(|(builtin, options)| Some((builtin, options.as_ref()?)))
    }

    /// Its kind and value, as `--grader` would take them.
    pub fn labels(&self) -> Vec<String> {
        let named = [
            ("wasm", &self.wasm),
            ("verify", &self.verify),
            ("command", &self.command),
            ("judge", &self.judge),
            ("reviewer", &self.reviewer),
        ];
        let named = named
            .into_iter()
            .filter_map(|(kind, value)| Some(format!("{kind}:{}", value.as_ref()?)));
        let builtin =
            self.builtin().map(|(builtin, options)| format!("{}:{options}", builtin.name()));
        named.chain(builtin).chain(self.codex.as_ref().map(|_| "codex".into())).collect()
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            self.labels().len() == 1,
            "it needs exactly one of the keys {}",
            KINDS[1..].join(", ")
        );
        ensure!(
            self.command.as_ref().is_none_or(|command| !command.trim().is_empty()),
            "its command is empty"
        );
        let is_file = self.wasm.is_some() || self.verify.is_some();
        let is_wasi = is_file || self.builtin().next().is_some();
        let limits =
            [self.max_memory, self.max_output, self.max_file_size].iter().any(Option::is_some);
        let sandboxed = limits
            || self.max_handles.is_some()
            || self.compile_timeout.is_some()
            || !self.env.is_empty()
            || !self.allow_exec.is_empty();
        ensure!(is_wasi || !sandboxed, "limits, `env` and `allow_exec` apply only to WASI graders");
        ensure!(
            is_wasi || self.judge.is_some() || self.files.is_none(),
            "`files` applies only to WASI graders and judges"
        );
        ensure!(is_file || self.sha256.is_none(), "`sha256` applies only to `wasm` and `verify`");
        ensure!(is_wasi || self.options.is_none(), "`options` applies only to WASI graders");
        Ok(())
    }

    /// What in it would run outside the sandbox, or reach past it.
    pub(super) fn native_parts(&self) -> Vec<String> {
        let command = self.command.iter().map(|command| format!("the grader `command:{command}`"));
        let grants = self.allow_exec.iter().map(|grant| format!("the grant to run `{grant}`"));
        let variables = self.env.iter().map(|name| format!("the grant to read ${name}"));
        let arguments = self
            .codex
            .iter()
            .filter(|codex| !codex.args.is_empty())
            .map(|_| "extra arguments for codex".to_owned());
        command.chain(grants).chain(variables).chain(arguments).collect()
    }
}

/// What all the graders of one job or one `grade` share.
pub(super) struct Resolver<'a> {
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
        let is_kind = KINDS.contains(&name.split(':').next().unwrap_or_default());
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
        let defined =
            self.layers.settings().flat_map(|settings| settings.graders.keys().map(String::as_str));
        let hint = match Path::new(name).extension().and_then(|ending| ending.to_str()) {
            Some("wasm") => format!("wasm:{name}"),
            Some("sh" | "py") => format!("verify:{name}"),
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
        let starts_program = definition.command.is_some()
            || definition.codex.is_some()
            || definition.reviewer.is_some();
        ensure!(
            origin.trusted || !starts_program,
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
        } else if let Some(codex) = &definition.codex {
            GraderKind::Codex(AgentSpec::codex_reviewer(codex)?)
        } else if let Some(file) = &definition.reviewer {
            GraderKind::Reviewer(plugin::reviewer(
                &origin.locate(file)?,
                self.layers,
                self.trust_plugin,
            )?)
        } else {
            GraderKind::Wasi(self.wasi(definition, origin, &mut pinned)?)
        };
        let timeout = self
            .layers
            .flags()
            .grader_timeout
            .or(definition.timeout)
            .or(self.layers.pick(|s| s.grader_timeout));
        Ok(GraderSpec { name: name.to_owned(), kind, timeout, pinned })
    }

    fn wasi(
        &self,
        definition: &GraderDefinition,
        origin: &Origin,
        pinned: &mut Vec<PinnedFile>,
    ) -> Result<WasiSpec> {
        let builtin = definition.builtin().next();
        let mut options =
            builtin.map_or(Value::Object(Default::default()), |(_, options)| options.clone());
        for more in definition.options.iter().chain(self.options) {
            match (&mut options, more) {
                (Value::Object(options), Value::Object(more)) => options.extend(more.clone()),
                (options, more) => *options = more.clone(),
            }
        }
        let read = |file: &str, limit| -> Result<PinnedFile> {
            let file = PinnedFile::read(&origin.locate(file)?, limit)?;
            if let Some(wanted) = definition
                .sha256
                .as_deref()
                .map(str::parse::<Digest>)
                .transpose()?
                .filter(|wanted| *wanted != file.digest)
            {
                bail!(
                    "{} has the digest {}, but {} pins {wanted}; if you trust the new file, record it with `outcome-loop grader add --force`",
                    file.path.display(),
                    file.digest,
                    origin.name
                );
            }
            Ok(file)
        };
        let guest = match (builtin, &definition.verify, &definition.wasm) {
            (Some((builtin, _)), ..) => {
                builtin.check(&options)?;
                if let Some(Value::String(schema)) = options.get_mut("schema") {
                    let file = PinnedFile::read(&origin.locate(&*schema)?, MAX_DOCUMENT)?;
                    *schema = file.guest_path(self.root);
                    pinned.push(file);
                }
                Guest::Builtin(builtin)
            }
            (_, Some(script), _) => {
                let script = read(script, MAX_DOCUMENT)?;
                ensure!(
                    !script.text()?.trim().is_empty(),
                    "{} is empty, so it would pass anything",
                    script.path.display()
                );
                options
                    .as_object_mut()
                    .context("its options must be a mapping")?
                    .insert("script".into(), script.guest_path(self.root).into());
                if is_python(&script) {
                    Guest::Python(script)
                } else {
                    pinned.extend(pinned::sourced_by(
                        &script,
                        &self.layers.directory,
                        self.root,
                        origin,
                    ));
                    Guest::Shell(script)
                }
            }
            (.., file) => {
                let limit = definition.max_file_size.map_or(MAX_WASM_FILE, |size| size.0);
                Guest::File(read(file.as_ref().expect("a definition has one kind"), limit)?)
            }
        };
        // The built-in checks never run a command.
        let grants = if builtin.is_some() {
            Vec::new()
        } else {
            [self.layers.all(|s| &s.allow_exec), definition.allow_exec.clone()].concat()
        };
        Ok(WasiSpec { guest, options, sandbox: Sandbox::new(definition, &grants, self.root)? })
    }
}

fn is_python(script: &PinnedFile) -> bool {
    let first_line = script.bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
    script.path.extension().is_some_and(|ending| ending == "py")
        || (first_line.starts_with(b"#!") && bstr::ByteSlice::contains_str(first_line, "python"))
}

impl Sandbox {
    fn new(definition: &GraderDefinition, grants: &[String], root: &Path) -> Result<Self> {
        let words = |grant: &String| {
            shlex::split(grant)
                .filter(|words| !words.is_empty())
                .with_context(|| format!("`--allow-exec {grant}` names no program"))
        };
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
            allow_exec: grants.iter().map(words).collect::<Result<_>>()?,
            pinned_from: root.to_owned(),
        })
    }
}
