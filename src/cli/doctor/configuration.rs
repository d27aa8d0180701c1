//! Whether the configuration here gives a job that could start. Nothing in it is run.

use std::path::Path;

use super::{Check, Health};
use crate::isolation::{Isolation, IsolationChoice};
use crate::spec::{JobSpec, Layers, Provider, Settings, Trust};
use crate::text;

/// Also returns the level that a job would ask for.
pub fn checks(directory: &Path, config: Option<&Path>) -> (Isolation, Vec<Check>) {
    let broken = |name, error: anyhow::Error| {
        Check::problem(Health::Error, name, format!("{error:#}"), "correct the configuration")
    };
    let load = |flags| Layers::load(flags, directory, config, Trust::Project);
    let layers = match load(Settings::default()) {
        Ok(layers) => layers,
        Err(error) => {
            return (IsolationChoice::default().resolve().0, vec![broken("files", error)]);
        }
    };
    let mut checks = vec![match layers.file_names().collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => Check::problem(
            Health::Missing,
            "files",
            "none, so jobs take only flags",
            "outcome-loop init",
        ),
        names => Check::ok("files", names),
    }];
    let mut isolation = layers.pick(|settings| settings.isolation).unwrap_or_default().resolve().0;
    // The rest is checked even if the command is to come from the command line.
    let has_command = layers.any(|settings| settings.command.is_some());
    let flags = Settings { command: (!has_command).then(|| ":".into()), ..Settings::default() };
    match load(flags).and_then(|layers| JobSpec::command_job(&layers)) {
        Ok(spec) => {
            isolation = spec.isolation;
            checks.push(Check::ok("job", describe(&spec, has_command)));
            checks.extend(missing_keys(&spec));
        }
        Err(error) => checks.push(broken("job", error)),
    }
    (isolation, checks)
}

fn describe(spec: &JobSpec, has_command: bool) -> String {
    let command = spec
        .command()
        .filter(|_| has_command)
        .map(|command| format!("command `{}`; ", text::one_line(command, 80)));
    let graders = text::list_some(spec.checks.graders.iter().map(|grader| &grader.name), 5);
    format!(
        "{}graded by {graders}; agent {}",
        command.unwrap_or_default(),
        text::one_line(&spec.agent.name, 80)
    )
}

fn missing_keys(spec: &JobSpec) -> impl Iterator<Item = Check> {
    let models = spec.checks.graders.iter().flat_map(|grader| grader.models());
    let hosted =
        models.filter(|model| model.base_url.is_none() && model.provider != Provider::Ollama);
    hosted.filter_map(|model| {
        let variable = model.provider.key_variable();
        let is_missing = std::env::var_os(&variable).is_none_or(|key| key.is_empty());
        is_missing.then(|| {
            Check::problem(
                Health::Warning,
                "key",
                format!("the model `{}` has no key", model.alias),
                format!("set {variable}"),
            )
        })
    })
}
