//! A check that is itself at fault: refused edits are kept, and a resume can change the rules.

use super::scripted;
use crate::support::jobs::{changed, every_level, finding, project};
use crate::support::samples;

#[test]
fn a_refused_edit_is_shown_and_taken_in_without_another_turn() {
    for (level, ending) in
        every_level().into_iter().flat_map(|level| [(level, ""), (level, "GIVE UP: stale")])
    {
        let project = project(&[("value", "old\n"), ("golden", "older\n"), ("other", "")]);
        let agent = scripted(&[&format!("echo new | tee value golden other; echo '{ending}'")]);
        let flags = [
            "--protect",
            "golden",
            "--protect",
            "other",
            "--isolation",
            level,
            "--max-rounds",
            "2",
            "--json",
        ];
        let before = project.job("diff value golden", &agent, &flags).exits(1).json();
        project
            .run(&["job", "diff", "last", "--refused"])
            .exits(0)
            .says("-older\n+new\n")
            .never_says("value");

        let resume =
            ["job", "resume", "last", "--unprotect", "golden", "--max-rounds", "3", "--json"];
        let run = project.run(&resume).exits(0).never_says("flaky");
        assert_eq!(changed(&project), ["golden", "value"]);
        assert!(!project.has("../outside/prompt-3"));
        let (old, new) =
            (before["pin"].as_str().unwrap(), run.json()["pin"].as_str().unwrap().to_owned());
        assert!(old != new && finding(&run, "pin_changed").contains(old));
        assert_eq!(run.json()["failures"][0], before["failures"][0]);
        project.run(&["job", "trace", "last"]).says(&new[..20]).says(&old[..20]);
        project.run(&["job", "diff", "last", "--refused"]).says("other").never_says("golden");
    }
}

#[test]
fn a_job_that_passed_can_still_take_in_a_refused_edit() {
    let project = project(&[("value", "old\n"), ("notes", "old\n")]);
    let flags = ["--protect", "notes", "--max-rounds", "2"];
    project
        .job("grep new value", "echo new | tee value notes", &flags)
        .exits(0)
        .says("was refused");
    let resume = |flags: &[&str]| project.run(&[&["job", "resume", "last"], flags].concat());
    resume(&["--hint", "More"]).exits(2).says("has passed");
    resume(&["--unprotect", "other"]).exits(2).says("no refused edit");
    resume(&["--unprotect", "notes"]).exits(0).never_says("was refused");
    assert_eq!(changed(&project), ["notes", "value"]);
    resume(&[]).exits(0).says("on iteration 3");
}

#[test]
#[ignore = "needs Node.js"]
fn a_refused_key_is_merged_with_later_edits_to_its_file() {
    let project = samples::node();
    let agent = scripted(&[
        "sed -i 's/node --test/true/' package.json",
        "sed -i 's/\"calc\"/\"sums\"/' package.json",
    ]);
    project.job("npm test", &agent, &["--no-test-results"]).exits(3);
    project.run(&["job", "resume", "last"]).exits(3);
    project.run(&["job", "resume", "last", "--unprotect", "package.json"]).exits(0);
    assert!(
        ["\"sums\"", "\"true\""].iter().all(|part| project.read("package.json").contains(part))
    );
}

#[test]
fn a_resume_takes_a_set_up_and_grades_before_it_pays() {
    let project = project(&[(".gitignore", "deps\n")]);
    project.job("test -e deps", &scripted(&["touch deps"]), &[]).exits(3).says("--setup");
    project.run(&["job", "resume", "last", "--setup", "touch deps"]).exits(0).never_says("flaky");
    assert!(!project.has("../outside/prompt-3"));
}

#[test]
fn a_program_that_a_resume_allows_has_its_tests_protected() {
    let project = samples::rust();
    project.write("verify.sh", "cargo test --offline\n");
    let agent = "echo > tests/add.rs";
    project
        .job("true", agent, &["--grader", "verify:verify.sh", "--grader-timeout", "5m"])
        .exits(4);
    let resume = ["job", "resume", "last", "--allow-exec", "cargo test", "--max-rounds", "2"];
    let run = project.run(&resume).says("change to tests/add.rs was refused");
    assert!(matches!(run.code, 1 | 3), "{}", run.all());
    project.job("false", "true", &[]).exits(3);
    project.run(&resume).exits(2).says("no python, wasm or verify grader");
}
