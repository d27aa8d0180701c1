//! A grader as the user writes it.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{KINDS, names_a_kind};
use crate::spec::builtin::Builtin;
use crate::spec::settings::{CodexDefinition, GraderDefinition};
use crate::spec::yaml;

impl GraderDefinition {
    /// Reads `KIND:VALUE`. None if `text` names no kind.
    pub(in crate::spec) fn from_text(text: &str) -> Result<Option<Self>> {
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
            _ if text.starts_with('{') => {
                definition =
                    yaml::try_parse(text).map_err(|mistake| anyhow::anyhow!(mistake.message))?
            }
            _ if !names_a_kind(text) => return Ok(None),
            "python" => definition.python = needed()?,
            "js" => definition.js = needed()?,
            "code" => {
                let code = yaml::try_parse(value).map_err(|mistake| {
                    anyhow::anyhow!(
                        "{}; write it as code:{{language: python, tests: test_it.py}}",
                        mistake.message
                    )
                });
                definition.code = Some(code?)
            }
            "command" => definition.command = needed()?,
            "wasm" => definition.wasm = needed()?,
            "verify" => definition.verify = needed()?,
            "judge" => definition.judge = needed()?,
            "reviewer" => definition.reviewer = needed()?,
            "review" => definition.review = Some(value.to_owned()),
            "codex" => {
                definition.codex =
                    Some(CodexDefinition { model: needed().ok().flatten(), args: Vec::new() })
            }
            "text" => definition.text = mapping()?,
            "json" => definition.json = mapping()?,
            "junit" => definition.junit = mapping()?,
            "changes" => definition.changes = mapping()?,
            "shortcuts" => definition.shortcuts = mapping()?,
            _ => return Ok(None),
        }
        Ok(Some(definition))
    }

    pub fn builtin(&self) -> impl Iterator<Item = (Builtin, &Value)> {
        let options = [&self.text, &self.json, &self.junit, &self.changes, &self.shortcuts];
        Builtin::ALL
            .into_iter()
            .zip(options)
            .filter_map(|(builtin, options)| Some((builtin, options.as_ref()?)))
    }

    /// Its kind and value, as `--grader` would take them.
    pub fn labels(&self) -> Vec<String> {
        let named = [
            ("python", &self.python),
            ("js", &self.js),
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
        let review = self
            .review
            .iter()
            .map(|agent| format!("review:{agent}").trim_end_matches(':').to_owned());
        named
            .chain(builtin)
            .chain(self.code.as_ref().map(|code| format!("code:{}", code.language.key())))
            .chain(review)
            .chain(self.codex.as_ref().map(|_| "codex".into()))
            .collect()
    }

    pub(in crate::spec) fn check(&self) -> Result<()> {
        ensure!(
            self.labels().len() == 1,
            "it needs exactly one of the keys {}",
            KINDS[1..].join(", ")
        );
        ensure!(
            self.command.as_ref().is_none_or(|command| !command.trim().is_empty()),
            "its command is empty"
        );
        let is_function = self.python.is_some() || self.js.is_some();
        let is_file = is_function || self.wasm.is_some() || self.verify.is_some();
        let is_wasi = is_file || self.code.is_some() || self.builtin().next().is_some();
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
        ensure!(is_file || self.sha256.is_none(), "`sha256` applies only to a grader with a file");
        ensure!(
            is_wasi || self.command.is_some() || self.options.is_none(),
            "`options` applies only to WASI graders and commands"
        );
        ensure!(
            is_function || self.wasm.is_some() || (!self.reuse && self.allow_model.is_empty()),
            "`reuse` and `allow_model` apply only to `python`, `js` and `wasm`"
        );
        let gives_more = self.files.is_some()
            || self.options.is_some()
            || [&self.env, &self.allow_exec, &self.pin].iter().any(|list| !list.is_empty());
        ensure!(
            self.code.is_none() || !gives_more,
            "`code` gives the answer nothing, so it takes no `files`, `pin`, `env`, `options` or grant"
        );
        ensure!(
            self.js.is_none() || self.allow_exec.is_empty(),
            "`js` can't run commands; drop `allow_exec`, or use `python`"
        );
        ensure!(
            self.weight.is_none_or(|weight| weight.is_finite() && weight >= 0.0),
            "`weight` must be a number from 0 up"
        );
        Ok(())
    }

    pub(super) fn starts_program(&self) -> bool {
        self.command.is_some()
            || self.review.is_some()
            || self.codex.is_some()
            || self.reviewer.is_some()
    }

    /// What in it would run outside the sandbox, or reach past it.
    pub(in crate::spec) fn native_parts(&self) -> Vec<String> {
        let command = self.command.iter().map(|command| format!("the grader `command:{command}`"));
        let grants = self.allow_exec.iter().map(|grant| format!("the grant to run `{grant}`"));
        let variables = self.env.iter().map(|name| format!("the grant to read ${name}"));
        let arguments = self
            .codex
            .iter()
            .filter(|codex| !codex.args.is_empty())
            .map(|_| "extra arguments for codex".to_owned());
        let models = self.allow_model.iter().map(|model| format!("the grant to ask `{model}`"));
        let reuse = self.reuse.then(|| "`reuse`".to_owned());
        command.chain(grants).chain(models).chain(reuse).chain(variables).chain(arguments).collect()
    }
}
