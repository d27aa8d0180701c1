//! `--no-content` on every output, and the viewer's link on every route.

use super::fixtures::{FIX, SECRET, WRITE, broken, judged, run_job, steps};
use super::server::Server;
use crate::support::Project;

/// Each output must say something, and none of it content.
#[track_caller]
fn assert_all_outputs_are_bare(project: &Project) {
    let steps: Vec<_> =
        steps(project).iter().map(|step| format!("trace last --step={}", step["step"])).collect();
    let others = [
        "list --with-candidates",
        "get last",
        "trace last",
        "watch last",
        "watch last --stream",
        "board last",
        "export last -o-",
        "diff last",
    ];
    for line in others.into_iter().chain(steps.iter().map(String::as_str)) {
        for format in [None, Some("--json")] {
            let words: Vec<_> = ["job"]
                .into_iter()
                .chain(line.split(' '))
                .chain(["--no-content"])
                .chain(format)
                .collect();
            let run = project.run(&words).never_says(SECRET);
            assert!(
                line == "diff last" || (run.code != 2 && !run.stdout.is_empty()),
                "{words:?}: {run:?}"
            );
        }
    }
    let (server, bare_server) =
        (Server::start(project, &[]), Server::start(project, &["--no-content"]));
    server.owner.get("/jobs/last").is(200).has(SECRET);
    server.owner.get("/jobs/last/events").is(200).has(SECRET);
    for link in [&server.viewer, &bare_server.owner] {
        for path in ["/", "/approvals", "/jobs/last/events"] {
            link.get(path).is(200).lacks(SECRET);
        }
        for tab in ["trace", "changes", "logs", "board"] {
            link.get(&format!("/jobs/last?tab={tab}"))
                .is(200)
                .has("Outcome: ")
                .has("fail")
                .lacks(SECRET);
        }
        for file in ["1/command.log", "2/agent.log", "2/prompt.md", "2/changes.diff"] {
            link.get(&format!("/jobs/last/rounds/{file}")).is(403).lacks(SECRET);
        }
    }
}

#[test]
fn a_passed_job_shows_no_content() {
    let project = broken();
    project.run(&[FIX, &["--no-content"]].concat()).exits(0).says("passed").never_says(SECRET);
    assert_all_outputs_are_bare(&project);
}

#[test]
fn a_stuck_job_shows_no_content() {
    let project = broken();
    project.write(
        "fixer",
        "#!/bin/sh\necho SECRET-agent; echo $OUTCOME_LOOP_ROUND > SECRET-name.txt\n",
    );
    for format in [&[][..], &["--json"], &["--stream"]] {
        project
            .run(&[FIX, &["--no-content"], format].concat())
            .exits(3)
            .says("stuck")
            .never_says(SECRET);
    }
    assert_all_outputs_are_bare(&project);
}

#[test]
fn an_agent_that_gives_up_or_fails_shows_no_content() {
    for (script, code) in
        [("echo 'GIVE UP: SECRET-excuse'", 1), ("echo SECRET-crash >&2; exit 9", 4)]
    {
        let project = broken();
        project.write("fixer", format!("#!/bin/sh\n{script}\n"));
        project.run(&[FIX, &["--no-content"]].concat()).exits(code).never_says(SECRET);
        assert_all_outputs_are_bare(&project);
    }
}

#[test]
fn a_judged_answer_shows_no_content() {
    let project = judged();
    project.run(&[WRITE, &["--no-content"]].concat()).exits(0).says("passed").never_says(SECRET);
    assert_all_outputs_are_bare(&project);
}

#[test]
fn candidates_show_no_content() {
    let project = broken();
    run_job(&project, &[FIX, &["--candidates=2"]].concat(), 0);
    assert_all_outputs_are_bare(&project);
}
