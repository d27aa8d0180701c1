//! Guests that ask a model, through `--allow-model`.

use super::plugin::{KEY, Plugin};
use crate::support::Run;
use crate::support::models::{Reply, say};

const ASKS: &str = "js:ask_model('Is this polite? ' + answer) == 'yes'";

fn grade(plugin: &Plugin, grader: &str, flags: &[&str]) -> Run {
    let arguments = ["grade", "--batch", "-", "--jobs", "1", "--grader", grader];
    plugin.with_stdin(&[&arguments, flags].concat(), &"{\"answer\": \"Thanks\"}\n".repeat(3))
}

#[test]
fn the_host_makes_and_meters_the_call_within_the_budget() {
    let plugin = Plugin::new();
    plugin.models.script("judge", [say("yes"), say("no")]);
    let run = grade(&plugin, ASKS, &["--allow-model", "judge", "--budget", "2"]).exits(4);
    let run = run.says("1 passed, 1 failed, 1 error").says("raise --budget").never_says(KEY);
    assert_eq!(run.json_lines()[1]["cost_usd"], 1.0);
    assert_eq!(plugin.models.calls("judge").len(), 2);
    assert!(plugin.models.was_told(0, "Is this polite? Thanks"));
}

#[test]
fn a_call_without_a_grant_is_an_error_even_if_the_grader_catches_it() {
    let plugin = Plugin::new();
    let catches = "export function grade({ask_model}) {
        try { ask_model('hi', 'smart') } catch {}
        return true
    }";
    plugin.write("g.js", catches);
    plugin.write("outcome-loop.yaml", "graders: {g: {js: g.js, allow_model: smart}}");
    grade(&plugin, "g", &["--allow-model", "judge"]).exits(4).says("add --allow-model smart");
    assert!(plugin.models.requests().is_empty());
    plugin.models.script("writer", [say("hello")]);
    grade(&plugin, "g", &["--config", "outcome-loop.yaml"]).exits(0);
}

#[test]
fn calls_are_counted_and_their_time_is_not_the_graders() {
    let plugin = Plugin::new();
    plugin.models.script("judge", [say("yes")]);
    let endless = "js:(() => { for (;;) ask_model('again') })()";
    grade(&plugin, endless, &["--allow-model", "judge"]).exits(4).says("more than 20 times");
    assert_eq!(plugin.models.requests().len(), 60);

    plugin.configure("models: {slow: {model: openai/slow, timeout: 2s}}");
    plugin.models.script("slow", [Reply::Silence]);
    let flags = ["--allow-model", "slow", "--grader-timeout", "1s", "--shard", "1/3"];
    grade(&plugin, ASKS, &flags).exits(4).says("raise its `timeout` under `models`");
}

#[test]
fn a_job_that_lacked_the_grant_goes_on_with_it() {
    let plugin = Plugin::new();
    plugin.models.script("judge", [say("yes")]);
    let flags = ["echo Thanks", "--agent", "none", "--grader", ASKS, "--json"];
    let job = plugin.run(&flags).exits(4).says("--allow-model").json()["job"].clone();
    let resume = ["job", "resume", job.as_str().unwrap(), "--allow-model", "judge", "--json"];
    assert_eq!(plugin.run(&resume).exits(0).json()["usage"]["cost_usd"], 1.0);
}
