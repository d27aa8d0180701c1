//! The `outcome` key of an agent file.

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;

use super::{Reader, read};
use crate::spec::graders::Resolver;
use crate::spec::plugin::{Outcome, Remark, Runtime};
use crate::spec::settings::{GraderChoice, GraderDefinition};
use crate::spec::yaml::{self, TextOr};
use crate::spec::{Layers, ModelSpec, Settings};

const OUTCOME_KEYS: &[&str] = &[
    "judge",
    "rubric",
    "rubric_file",
    "max_rounds",
    "verify_file",
    "graders",
    "reviewer",
    "files",
];

impl Reader {
    pub(super) fn outcome(&mut self, native: &mut Vec<Remark>) -> Outcome {
        if !self.has(&["outcome"]) {
            return Outcome::default();
        }
        self.check_keys(&["outcome"], OUTCOME_KEYS);
        let key = |name| ["outcome", name];
        let existing =
            |reader: &Self, path: String| reader.document_file(path.clone()).map(|_| path);
        let mut outcome = Outcome {
            judge: self.with(&key("judge"), |reader, name: String| {
                reader.check_judge(&name).map(|()| name)
            }),
            rubric: self.with(&key("rubric"), |_, rubric: String| {
                ensure!(!rubric.trim().is_empty(), "it is empty");
                Ok(rubric)
            }),
            rubric_file: self.with(&key("rubric_file"), Self::document_file),
            max_rounds: self.with(&key("max_rounds"), |_, rounds: Value| {
                serde_json::from_value(rounds.clone())
                    .map_err(|_| anyhow!("it is a whole number of at least 1, not {rounds}"))
            }),
            verify_file: self.with(&key("verify_file"), existing),
            graders: Vec::new(),
            reviewer: self.get(&key("reviewer")),
            read_files: self.word(&key("files"), "read", "none"),
        };
        if let Some(file) = &outcome.reviewer
            && let Err(error) = self.check_reviewer(file, native)
        {
            self.problem(&key("reviewer"), format!("`outcome.reviewer`: {error:#}"));
        }
        let listed = match self.value(&key("graders")).cloned() {
            Some(Value::Array(items)) => items,
            other => other.into_iter().collect(),
        };
        let has_graders = !listed.is_empty();
        for (index, item) in listed.into_iter().enumerate() {
            let place = ["outcome", "graders", &index.to_string()];
            match self.grader(item, &place, native) {
                Ok(choice) => outcome.graders.push(choice),
                Err(error) => self.problem(&place, format!("`outcome.graders`: {error:#}")),
            }
        }
        let [judge, rubric, rubric_file, verify, reviewer] =
            ["judge", "rubric", "rubric_file", "verify_file", "reviewer"]
                .map(|name| self.has(&key(name)));
        if rubric && rubric_file {
            self.problem(&key("rubric"), "there is both `rubric` and `rubric_file`; keep one");
        }
        if outcome.read_files && !judge {
            self.problem(&key("files"), "`files: read` is for `judge`, and there is none");
        }
        if !judge && !verify && !reviewer && !has_graders {
            self.problem(
                &["outcome"],
                "`outcome` has no check; add `judge`, `verify_file`, `graders` or `reviewer`",
            );
        }
        outcome
    }

    fn check_judge(&self, model: &str) -> Result<()> {
        if model.contains('/') {
            ModelSpec::split(model)?;
        }
        ensure!(
            self.has(&["outcome", "rubric"]) || self.has(&["outcome", "rubric_file"]),
            "a judge needs `rubric_file`"
        );
        Ok(())
    }

    /// The problems and native parts of the reviewer's file count as this one's.
    fn check_reviewer(&mut self, file: &str, native: &mut Vec<Remark>) -> Result<()> {
        let reviewer = read(self.document_file(file.to_owned())?, Some(&self.origin.base));
        ensure!(
            reviewer.runtime != Some(Runtime::Remote),
            "{file} has `runtime: remote`, so it can't be run here"
        );
        self.problems.extend(reviewer.problems);
        native.extend(reviewer.native_agent);
        Ok(())
    }

    fn grader(
        &mut self,
        item: Value,
        place: &[&str],
        native: &mut Vec<Remark>,
    ) -> Result<GraderChoice> {
        // Through YAML again, which reads a number where text is expected.
        let choice: GraderChoice =
            yaml::try_parse(&item.to_string()).map_err(|mistake| anyhow!(mistake.message))?;
        let definition = match &choice {
            TextOr::Mapping(definition) => Some((**definition).clone()),
            TextOr::Text(text) if text == "exit_code" => {
                bail!("`exit_code` needs a command, and an agent file has none")
            }
            TextOr::Text(text) => GraderDefinition::from_text(text.trim())?,
        };
        // A bare name is for the user's configuration to define.
        let Some(definition) = definition else { return Ok(choice) };
        native.extend(definition.native_parts().iter().map(|part| self.remark(place, part)));
        definition.check()?;
        if let Some(model) = &definition.judge {
            self.check_judge(model)?;
        } else if let Some(file) = &definition.reviewer {
            self.check_reviewer(file, native)?;
        } else if definition.codex.is_none() && definition.review.is_none() {
            let layers = Layers::of_flags(Settings::default(), &self.origin.base)?;
            let root = &self.origin.base;
            let resolver = Resolver { layers: &layers, root, options: None, trust_plugin: false };
            // An alias is for the user's configuration to define.
            let definition = GraderDefinition { allow_model: Vec::new(), ..definition };
            resolver.build("", &definition, &self.origin)?;
        }
        Ok(choice)
    }
}
