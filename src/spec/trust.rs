//! What a configuration that may be a stranger's can set.
//!
//! Each function takes its struct apart without `..`, so a new setting does not compile until it
//! is listed here, and it passes only if it is put back.

use super::Settings;
use super::settings::{GraderDefinition, ModelDefinition};
use super::yaml::TextOr;

#[derive(Default)]
struct Ignored(Vec<String>);

impl Ignored {
    fn note(&mut self, is_set: bool, key: &str) {
        self.0.extend(is_set.then(|| format!("`{key}`")));
    }
}

/// The settings that run no native code and send no data elsewhere, and the names of the rest.
#[rustfmt::skip]
pub fn allowed(settings: Settings) -> (Settings, Vec<String>) {
    let Settings {
        command, mut grader, rubric, rubric_file, protect, agent, model, task, candidates,
        max_rounds, timeout, step_timeout, grader_timeout, remote_timeout, budget, on_quota,
        keep, fresh, no_apply, push, mut graders, mut models, quota, hold_out, confirm, git_state,
        implement, allow_new_tests, fix, no_new_failures, reruns, rollback, then, branch,
        allow_exec, writable, hooks, agents, agent_arg, setup, isolation, unprotect, no_test_results,
        allow_model,
    } = settings;
    let mut ignored = Ignored::default();
    ignored.note(!allow_exec.is_empty(), "allow_exec");
    ignored.note(!allow_model.is_empty(), "allow_model");
    ignored.note(!writable.is_empty(), "writable");
    ignored.note(!hooks.job_end.is_empty(), "hooks");
    ignored.note(!agents.is_empty(), "agents");
    ignored.note(!agent_arg.is_empty(), "agent_arg");
    ignored.note(setup.is_some(), "setup");
    ignored.note(isolation.is_some(), "isolation");
    ignored.note(!unprotect.is_empty(), "unprotect");
    ignored.note(no_test_results, "no_test_results");
    for (alias, model) in &mut models {
        if let TextOr::Mapping(model) = model {
            **model = allowed_model(std::mem::take(model), alias, &mut ignored);
        }
    }
    let inline = grader.iter_mut().map(|choice| ("grader".to_owned(), choice));
    let named = graders.iter_mut().map(|(name, choice)| (format!("graders.{name}"), choice));
    for (place, choice) in inline.chain(named) {
        if let TextOr::Mapping(grader) = choice {
            **grader = allowed_grader(std::mem::take(grader), &place, &mut ignored);
        }
    }
    let allowed = Settings {
        command, grader, rubric, rubric_file, protect, agent, model, task, candidates,
        max_rounds, timeout, step_timeout, grader_timeout, remote_timeout, budget, on_quota,
        keep, fresh, no_apply, push, graders, models, quota, hold_out, confirm, git_state,
        implement, allow_new_tests, fix, no_new_failures, reruns, rollback, then, branch,
        ..Settings::default()
    };
    (allowed, ignored.0)
}

fn allowed_model(model: ModelDefinition, alias: &str, ignored: &mut Ignored) -> ModelDefinition {
    let ModelDefinition { model, price, timeout, max_tokens, base_url } = model;
    ignored.note(base_url.is_some(), &format!("models.{alias}.base_url"));
    ModelDefinition { model, price, timeout, max_tokens, ..ModelDefinition::default() }
}

/// Native kinds stay, so that selecting one is an error. Dropping it could turn a fail into a pass.
#[rustfmt::skip]
fn allowed_grader(grader: GraderDefinition, place: &str, ignored: &mut Ignored) -> GraderDefinition {
    let GraderDefinition {
        wasm, verify, command, judge, reviewer, review, codex, text, json, junit, changes, shortcuts,
        python, js, code, sha256, options, timeout, weight, files, pin,
        max_memory, max_output, max_handles, max_file_size, compile_timeout,
        allow_exec, allow_model, env, reuse,
    } = grader;
    ignored.note(!allow_model.is_empty(), &format!("{place}.allow_model"));
    ignored.note(reuse, &format!("{place}.reuse"));
    ignored.note(!allow_exec.is_empty(), &format!("{place}.allow_exec"));
    ignored.note(!env.is_empty(), &format!("{place}.env"));
    GraderDefinition {
        wasm, verify, command, judge, reviewer, review, codex, text, json, junit, changes, shortcuts,
        python, js, code, sha256, options, timeout, weight, files, pin,
        max_memory, max_output, max_handles, max_file_size, compile_timeout,
        ..GraderDefinition::default()
    }
}
