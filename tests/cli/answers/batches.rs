//! What a batch spends on a judge.

use super::plugin::Plugin;
use crate::support::Run;
use crate::support::models::{fail, pass, refuse, say};

/// Grades 40 cases in order, and returns how many calls that took.
fn batch(plugin: &Plugin, judge: &str, flags: &[&str]) -> (Run, usize) {
    plugin.write("cases", "{\"answer\": \"x\"}\n".repeat(40));
    let (before, grader) = (plugin.models.requests().len(), format!("judge:{judge}"));
    let arguments =
        ["grade", "--batch", "cases", "--jobs", "1", "--rubric", "r", "--grader", &grader];
    let run = plugin.run(&[&arguments, flags].concat());
    (run, plugin.models.requests().len() - before)
}

#[test]
fn the_budget_ends_the_calls_and_the_remaining_cases_are_errors() {
    let plugin = Plugin::new();
    plugin.configure("budget: 3");
    plugin.models.script("judge", [pass()]);
    for (flags, expected) in [(&[][..], 3), (&["--budget", "7"], 7)] {
        let (run, calls) = batch(&plugin, "judge", flags);
        let run =
            run.exits(4).says(&format!("{expected} passed, 0 failed, {} errors", 40 - expected));
        assert_eq!((calls, run.stderr.matches("raise --budget").count()), (expected, 1));
    }
    batch(&plugin, "judge", &["--budget", "40"]).0.exits(0);
    batch(&plugin, "judge", &["--budget", "0"]).0.exits(2).says("above 0");
}

#[test]
fn a_budget_without_a_price_gets_one_warning() {
    let plugin = Plugin::new();
    plugin.models.script("m", [pass()]);
    let run = batch(&plugin, "openai/m", &["--budget", "1"]).0.exits(0);
    assert_eq!(run.stderr.matches("--budget can't be enforced").count(), 1);
}

#[test]
fn a_judge_that_keeps_failing_is_skipped() {
    let plugin = Plugin::new();
    let denied = || refuse(401, "authentication_error", "bad key");
    for (replies, expected) in [
        (vec![denied()], 5),
        (vec![refuse(404, "not_found", "no such model")], 5),
        (vec![say("I would rather not.")], 15),
        (vec![fail("no"), denied()], 21),
    ] {
        plugin.models.script("judge", replies);
        let (run, calls) = batch(&plugin, "judge", &[]);
        let rows = run.exits(4).says("is now skipped").json_lines();
        assert_eq!((calls, rows.len(), rows[39]["result"].as_str()), (expected, 40, Some("error")));
    }
}

#[test]
fn a_skipped_judge_is_tried_again_and_then_serves_the_rest() {
    let plugin = Plugin::new();
    let outage = vec![refuse(401, "authentication_error", "bad key"); 5];
    plugin.models.script("judge", outage.into_iter().chain([pass()]).collect::<Vec<_>>());
    plugin.write("cases", "{\"answer\": \"x\"}\n".repeat(80));
    let flags = ["--jobs", "1", "--rubric", "r", "--grader", "judge:judge"];
    let run = plugin.run(&[&["grade", "--batch", "cases"], &flags[..]].concat());
    run.exits(4).says("12 passed, 0 failed, 68 errors");
}

#[test]
fn scattered_errors_and_overlong_cases_do_not_end_a_batch() {
    let plugin = Plugin::new();
    let too_long = vec![refuse(400, "invalid_request_error", "prompt is too long"); 10];
    let scattered =
        (0..10).flat_map(|_| [refuse(400, "x", "odd"), refuse(400, "x", "odd"), pass()]);
    plugin.models.script("judge", too_long.into_iter().chain(scattered).collect::<Vec<_>>());
    let (run, calls) = batch(&plugin, "judge", &[]);
    run.exits(4).says("10 passed").never_says("is now skipped");
    assert_eq!(calls, 40);
}
