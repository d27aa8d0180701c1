//! `job watch` and the live stream.

use std::io::{BufRead, BufReader};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::fixtures::{FIX, Running, broken, fixed, run_job};
use crate::support::{Project, Run, signal};

pub fn verdicts(events: &[Value]) -> Value {
    let verdicts = events.iter().filter(|event| event["type"] == "verdict");
    verdicts.map(|event| json!([event["round"], event["result"]])).collect()
}

/// Calls `at_first_verdict` while the watch goes on. Returns its events and its exit code.
fn watch(
    project: &Project,
    at_first_verdict: impl FnOnce(&std::process::Child),
) -> (Vec<Value>, i32) {
    let mut watcher = project.spawn(&["job", "watch", "last", "--stream"]);
    let mut action = Some(at_first_verdict);
    let mut events = Vec::new();
    for line in BufReader::new(watcher.stdout.take().unwrap()).lines() {
        let event: Value = serde_json::from_str(&line.unwrap()).unwrap();
        if let Some(action) = action.take_if(|_| event["type"] == "verdict") {
            action(&watcher);
        }
        events.push(event);
    }
    (events, Run::wait(watcher).code)
}

#[test]
fn a_watch_follows_a_running_job_with_one_verdict_per_round() {
    let project = broken();
    let running = Running::held(&project);
    let (events, code) = watch(&project, |_| drop(running.release(&project).exits(0)));
    assert_eq!((verdicts(&events), code), (json!([[1, "fail"], [2, "pass"]]), 0));
    assert_eq!(
        events.last().unwrap()["result"],
        project.run(&["job", "get", "last", "--json"]).json()
    );
}

#[test]
fn the_loops_own_stream_has_one_verdict_per_round() {
    let events = broken().run(&[FIX, &["--stream"]].concat()).exits(0).json_lines();
    assert_eq!(verdicts(&events), json!([[1, "fail"], [2, "pass"]]));
}

#[test]
fn a_watch_of_an_ended_job_gives_its_report_and_exit_code() {
    let (project, _) = fixed();
    project.run(&["job", "watch", "last"]).exits(0).says("Outcome loop passed on iteration 2.");
    run_job(&project, &["false", "--agent=none"], 1);
    let events = project.run(&["job", "watch", "last", "--json"]).exits(1).json_lines();
    assert_eq!(events.last().unwrap()["result"]["status"], "not_met");
}

#[test]
fn a_watch_ends_when_its_job_is_killed() {
    let project = broken();
    let running = Running::held(&project);
    let (events, code) = watch(&project, |_| running.kill());
    assert_eq!((&events.last().unwrap()["result"]["status"], code), (&json!("interrupted"), 130));
}

#[test]
fn ctrl_c_ends_the_watch_and_not_the_job() {
    let project = broken();
    let running = Running::held(&project);
    assert_eq!(watch(&project, |watcher| signal(watcher, Signal::INT)).1, 130);
    running.release(&project).exits(0);
}

#[test]
fn a_resumed_job_ends_once() {
    let project = broken();
    run_job(&project, &[FIX, &["--max-rounds=1"]].concat(), 1);
    project.run(&["job", "resume", "last", "--max-rounds=3"]).exits(0);
    let events = project.run(&["job", "watch", "last", "--stream"]).exits(0).json_lines();
    assert_eq!(verdicts(&events), json!([[1, "fail"], [2, "pass"]]));
    assert_eq!(events.iter().filter(|event| event["type"] == "job_finished").count(), 1);
}
