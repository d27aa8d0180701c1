//! Bringing the work home: apply, conflicts, and what is kept with the job.

use crate::support::jobs::{CHECK, broken};
use crate::support::{Project, Run, wait_until};

/// Runs a job that fixes `value` and adds `notes`, while the user runs `meanwhile`.
pub fn fix_during(project: &Project, flags: &[&str], meanwhile: &str) -> Run {
    let (waiting, go) = (project.outside("waiting"), project.outside("go"));
    let agent = format!(
        "command:echo good > value; touch notes {waiting}; until [ -e {go} ]; do sleep 0.02; done"
    );
    let child = project.spawn(&[&[CHECK, "--agent", &agent, "--json"], flags].concat());
    wait_until("the agent works", || project.base.join("waiting").exists());
    project.sh(&format!("{meanwhile}; touch {go}"));
    Run::wait(child)
}

#[test]
fn the_diff_can_be_shown_as_line_counts() {
    let project = broken();
    project.job(CHECK, "echo good > value", &["--no-apply"]).exits(0);
    let counts = project.run(&["job", "diff", "last", "--stat"]).exits(0);
    counts.says("value | +1 -1").says("1 file changed").never_says("+good");
}

#[test]
fn the_users_edit_to_the_same_file_is_a_conflict_and_nothing_is_applied() {
    for level in Project::levels() {
        let project = broken();
        let result =
            fix_during(&project, &["--isolation", level], "echo mine > value").exits(7).json();
        assert_eq!((&result["status"], &result["applied"]), (&"conflict".into(), &false.into()));
        assert_eq!((project.read("value").as_str(), project.has("notes")), ("mine\n", false));
        project.run(&["job", "apply", "last"]).exits(7).says("value");
        project.sh("git checkout value");
        project.run(&["job", "apply", "last"]).exits(0);
        assert_eq!((project.read("value").as_str(), project.has("notes")), ("good\n", true));
    }
}

#[test]
fn the_users_edit_to_another_file_is_kept_and_warned_of() {
    for level in Project::levels() {
        let project = broken();
        let run = fix_during(&project, &["--isolation", level], "echo mine > other").exits(0);
        assert!(run.findings().contains(&"checkout_changed".into()));
        assert_eq!(project.sh("cat value other"), "good\nmine\n");
    }
}

#[test]
fn any_round_can_be_shown_and_applied_later() {
    let project = broken();
    let agent = "if [ $OUTCOME_LOOP_ROUND = 2 ]; then echo try; else echo good; fi > value";
    project.job(CHECK, agent, &["--no-apply"]).exits(0).says("not applied");
    assert_eq!(project.read("value"), "bad\n");
    project.run(&["job", "diff", "last"]).exits(0).says("-bad\n+good\n");
    project.run(&["job", "diff", "last", "--round", "2"]).exits(0).says("-bad\n+try\n");
    project.run(&["job", "diff", "last", "--round", "9"]).exits(2);
    project.run(&["job", "apply", "last", "--round", "2"]).exits(0);
    assert_eq!(project.read("value"), "try\n");
}

#[test]
fn the_loop_never_commits_stashes_or_stages_at_home() {
    for level in Project::levels() {
        let project = broken();
        let state = "git log --all --oneline; git stash list; git diff --cached";
        let before = project.sh(state);
        let agent = "echo good > value; git commit -qam fix && git branch side && git log -1";
        project
            .job(CHECK, agent, &["--isolation", level, "--json"])
            .exits(0)
            .never_says("agent_failed");
        assert_eq!((project.sh(state), project.read("value")), (before, "good\n".into()));
    }
}

#[test]
fn ignored_output_is_kept_however_the_job_ends() {
    for exit in [0, 1] {
        let project = Project::in_git(&[(".gitignore", "dist/\n")]);
        let command =
            format!("mkdir dist __pycache__; echo built | tee dist/app __pycache__/x; exit {exit}");
        let run = project.run(&[&command, "--agent", "none"]).exits(exit);
        run.says("kept with the job: dist/app\n").says("--derived");
        assert!(!project.has("dist"));
        project.run(&["job", "apply", "last", "--derived"]).exits(0);
        assert_eq!(
            (project.read("dist/app").as_str(), project.has("__pycache__")),
            ("built\n", false)
        );
    }
}
