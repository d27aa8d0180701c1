//! Running a job from another program.

use std::sync::Mutex;

use outcome_loop::{Job, JobReport, Outcome, Status};

use super::{CHECK, broken};
use crate::support::Run;

const IS_CHILD: &str = "IS_LIBRARY_USER";

#[test]
fn a_program_runs_a_job_and_reads_its_events() {
    if std::env::var_os(IS_CHILD).is_some() {
        return use_the_library();
    }
    // The store is found through the environment, so this test runs itself in one of its own.
    let project = broken().with_env(IS_CHILD, 1);
    let mut child = project.program(std::env::current_exe().unwrap());
    let this_test = std::thread::current().name().unwrap().to_owned();
    Run::from(child.args(["--exact", &this_test]).output().unwrap()).exits(0).says("1 passed");
    assert_eq!(project.read("value"), "good\n");
    project.run(&["job", "get", "last"]).exits(0).says("passed on iteration 2");
}

fn use_the_library() {
    let refusal = Job::new(CHECK, ".").agent("none").grader("wasm:absent").run(|_| ()).unwrap_err();
    assert_eq!(refusal.status(), Status::Invalid);
    assert!(refusal.to_string().contains("absent"));

    let results = Mutex::new(Vec::new());
    let job = Job::new(CHECK, ".").agent("command:echo good > value").max_rounds(3);
    let report = job.grader("text:{file: value, contains: good}").run(|event| {
        results.lock().unwrap().extend(event.verdicts().map(|verdicts| verdicts[0].result));
    });
    let report = report.unwrap();
    assert_eq!(report.status(), Status::Passed, "{}", report.to_json());
    assert_eq!(*results.lock().unwrap(), [Outcome::Fail, Outcome::Pass]);

    let stored = JobReport::load(report.id()).unwrap();
    assert_eq!(stored.to_json(), report.to_json());
    assert_eq!(stored.events().unwrap().iter().filter_map(|event| event.verdicts()).count(), 2);
}
