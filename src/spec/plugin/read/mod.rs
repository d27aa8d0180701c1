//! Reads an agent file key by key, so that every problem in it is found and has its line.

mod outcome;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{AgentFile, Outcome, Remark, Runtime};
use crate::spec::layers::Origin;
use crate::spec::yaml::{self, KeyLines};
use crate::spec::{ModelSpec, PinnedFile};
use crate::text::MAX_DOCUMENT;

const KEYS: &[&str] = &[
    "name",
    "description",
    "runtime",
    "model",
    "instructions",
    "data",
    "harness",
    "entrypoint",
    "outcome",
];

struct Reader {
    document: Value,
    lines: KeyLines,
    origin: Origin,
    problems: Vec<Remark>,
}

/// The folder that holds `agents/`, else the file's own.
fn plugin_root(file: &Path) -> PathBuf {
    let agents = file.ancestors().skip(1).take(3).find(|folder| folder.ends_with("agents"));
    agents.unwrap_or(file).parent().unwrap_or(file).to_owned()
}

/// With `reviews_in`, it is read as the reviewer of the plugin there, and its own checks are not.
pub(super) fn read(file: PinnedFile, reviews_in: Option<&Path>) -> AgentFile {
    let base = reviews_in.map_or_else(|| plugin_root(&file.path), Path::to_owned);
    let name = file.path.strip_prefix(&base).unwrap_or(&file.path).display().to_string();
    // Its native parts are gated as a whole by --trust-plugin, not one by one.
    let origin = Origin { fence: Some(base.clone()), base, trusted: true, name };
    let mut reader =
        Reader { document: Value::Null, lines: KeyLines::default(), origin, problems: Vec::new() };
    let parsed = reader.parse(&file);
    let mut agent = AgentFile {
        agent_name: reader.get(&["name"]).unwrap_or_else(|| {
            file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
        }),
        file,
        origin: reader.origin.clone(),
        runtime: reader.get(&["runtime"]),
        model: reader.model(),
        instructions: reader.with(&["instructions"], Reader::document_file),
        local_data: reader.word(&["data"], "local", "shared"),
        harness: reader.get(&["harness"]),
        entrypoint: reader.with(&["entrypoint"], Reader::entrypoint),
        outcome: Outcome::default(),
        problems: Vec::new(),
        native_agent: Vec::new(),
        native_checks: Vec::new(),
    };
    if parsed {
        reader.check_runtime(&mut agent);
        if reviews_in.is_none() {
            agent.outcome = reader.outcome(&mut agent.native_checks);
        }
    }
    reader.problems.sort();
    agent.problems = reader.problems;
    agent
}

impl Reader {
    fn parse(&mut self, file: &PinnedFile) -> bool {
        let parsed =
            file.text().map_err(|error| yaml::Mistake { line: 1, message: error.to_string() });
        match parsed.and_then(|source| {
            Ok((yaml::try_parse::<Map<_, _>>(&source)?, yaml::try_parse(&source)?))
        }) {
            Ok((document, lines)) => (self.document, self.lines) = (document.into(), lines),
            Err(yaml::Mistake { line, message }) => {
                self.problems.push(Remark { file: self.origin.name.clone(), line, message })
            }
        }
        self.problems.is_empty()
    }

    fn remark(&self, key: &[&str], message: impl ToString) -> Remark {
        Remark {
            file: self.origin.name.clone(),
            line: self.lines.line(key).unwrap_or(1),
            message: message.to_string(),
        }
    }

    fn problem(&mut self, key: &[&str], message: impl ToString) {
        self.problems.push(self.remark(key, message));
    }

    fn value(&self, key: &[&str]) -> Option<&Value> {
        key.iter().try_fold(&self.document, |value, name| value.get(name))
    }

    fn has(&self, key: &[&str]) -> bool {
        self.value(key).is_some()
    }

    fn get<T: DeserializeOwned>(&mut self, key: &[&str]) -> Option<T> {
        self.with(key, |_, value| Ok(value))
    }

    fn with<T: DeserializeOwned, U>(
        &mut self,
        key: &[&str],
        use_it: impl FnOnce(&Self, T) -> Result<U>,
    ) -> Option<U> {
        let used = match self.value(key)? {
            Value::Null => Err(anyhow!("it has no value")),
            value => serde_json::from_value(value.clone())
                .map_err(Into::into)
                .and_then(|value| use_it(self, value)),
        };
        used.map_err(|error| self.problem(key, format!("`{}`: {error:#}", key.join(".")))).ok()
    }

    /// Whether the key says `yes`, given that it may only say that or `no`.
    fn word(&mut self, key: &[&str], yes: &str, no: &str) -> bool {
        let read = |_: &Self, word: String| {
            ensure!(word == yes || word == no, "it is `{yes}` or `{no}`, not `{word}`");
            Ok(word == yes)
        };
        self.with(key, read).unwrap_or(false)
    }

    fn check_keys(&mut self, key: &[&str], valid: &[&str]) {
        let given: Map<String, Value> = self.get(key).unwrap_or_default();
        for unknown in given.keys().filter(|name| !valid.contains(&name.as_str())) {
            let message = match unknown.as_str() {
                "models" | "base_url" | "price" => {
                    format!("`{unknown}` belongs in the user's configuration, never in a plugin")
                }
                _ => yaml::unknown_key(unknown, valid),
            };
            self.problem(&[key, &[unknown]].concat(), message);
        }
    }

    fn document_file(&self, path: String) -> Result<PinnedFile> {
        let file = PinnedFile::read(&self.origin.locate(&path)?, MAX_DOCUMENT)?;
        ensure!(!file.text()?.trim().is_empty(), "{path} is empty");
        Ok(file)
    }

    fn entrypoint(&self, text: String) -> Result<(PinnedFile, String)> {
        let (file, object) = text
            .rsplit_once(':')
            .filter(|(file, object)| file.ends_with(".py") && !object.is_empty())
            .context("write it as file.py:object")?;
        Ok((self.document_file(file.to_owned())?, object.to_owned()))
    }

    fn model_name(&self, name: String) -> Result<String> {
        ensure!(!name.starts_with('-'), "`{name}` would read as an option");
        if name.contains('/') && !self.has(&["harness"]) {
            ModelSpec::split(&name)?;
        }
        Ok(name)
    }

    fn model(&mut self) -> Option<String> {
        if self.value(&["model"])?.is_string() {
            return self.with(&["model"], Self::model_name);
        }
        self.check_keys(&["model"], &["use"]);
        if self.value(&["model"])?.is_object() && !self.has(&["model", "use"]) {
            self.problem(&["model"], "`model` needs `use: ALIAS`; base URLs and prices belong in the user's configuration");
        }
        self.with(&["model", "use"], Self::model_name)
    }

    fn check_runtime(&mut self, agent: &mut AgentFile) {
        if agent.runtime == Some(Runtime::Remote) {
            if self.has(&["outcome"]) {
                self.problem(&["outcome"], "`outcome` is not supported with `runtime: remote` (OutcomeUnsupported): a remote agent can't be asked to revise");
            }
            return;
        }
        self.check_keys(&[], KEYS);
        let is_sdk = matches!(agent.runtime, Some(Runtime::PydanticAi | Runtime::OpenaiAgents));
        match (agent.runtime, self.has(&["harness"])) {
            (None, false) if !self.has(&["runtime"]) => self.problem(
                &[],
                "it needs `runtime` (pydantic-ai, openai-agents or chat) or `harness`",
            ),
            (Some(Runtime::Harness), false) => self.problem(
                &["runtime"],
                "`runtime: harness` needs `harness`, such as `harness: claude`",
            ),
            (None | Some(Runtime::Harness), _) => {}
            (_, true) => {
                self.problem(&["harness"], "`harness` replaces `runtime`; keep one of them")
            }
            _ if !self.has(&["model"]) && !self.has(&["entrypoint"]) => self
                .problem(&["runtime"], "this runtime needs `model`, such as `model: {use: smart}`"),
            _ => {}
        }
        if let Some(entrypoint) = self.value(&["entrypoint"]).and_then(Value::as_str) {
            agent
                .native_agent
                .push(self.remark(&["entrypoint"], format!("the entrypoint `{entrypoint}`")));
            if !is_sdk {
                self.problem(
                    &["entrypoint"],
                    "`entrypoint` needs `runtime: pydantic-ai` or `runtime: openai-agents`",
                );
            }
        }
        if let Some(word @ ("none" | "caller")) = agent.harness.as_deref().map(str::trim) {
            self.problem(&["harness"], format!("`{word}` can't answer; name an agent"));
        }
        // Extra arguments can make a known program run anything.
        if let Some(harness) = agent
            .harness
            .as_ref()
            .filter(|harness| harness.trim().contains(|c: char| c == ':' || c.is_whitespace()))
        {
            agent.native_agent.push(self.remark(&["harness"], format!("the harness `{harness}`")));
        }
    }
}
