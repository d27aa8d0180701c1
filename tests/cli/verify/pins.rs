//! An agent that edits the script, or what the script needs, gains nothing.

use super::job;
use crate::support::Project;

const STRICT: &str = "check() { grep -q done state; }\n";
const WEAKEN: &str = "command:echo 'check() { true; }' > checks/lib.sh";

fn project() -> Project {
    Project::new(&[("state", "open\n"), ("checks/lib.sh", STRICT)])
}

#[test]
fn the_agents_work_passes_the_script_and_its_edit_of_the_script_does_not() {
    let (project, script) = (project(), "grep -q done state");
    let agent = "command:echo 'exit 0' > check.sh";
    job(&project, script, &["true", "--agent", agent, "--max-rounds", "2"]).exits(3);
    assert_eq!(project.read("check.sh"), script);
    job(&project, script, &["true", "--agent", "command:echo done > state"]).exits(0);
}

#[test]
fn a_sourced_file_is_pinned_with_the_script() {
    for script in [". checks/lib.sh; check", r#"source "$(dirname "$0")/checks/lib.sh"; check"#] {
        let project = project();
        job(&project, script, &["true", "--agent", WEAKEN, "--max-rounds", "2"]).exits(3);
        assert_eq!(project.read("checks/lib.sh"), STRICT);
    }
}

#[test]
fn sourcing_a_file_that_changed_and_is_not_pinned_is_an_error() {
    let script = r#"for file in checks/*.sh; do . "$file" || true; done; check"#;
    let arguments = ["true", "--agent", WEAKEN, "--max-rounds", "2"];
    job(&project(), script, &arguments).exits(4).says("checks/lib.sh").says("`pin:`");
}

#[test]
fn pinned_helpers_and_data_keep_their_content() {
    let project = Project::new(&[
        ("state", "open\n"),
        ("golden/state", "done\n"),
        ("compare", "#!/bin/sh\r\ndiff golden/state state\r\n"),
        ("check.sh", "./compare"),
        ("outcome-loop.yaml", "graders: {golden: {verify: check.sh, pin: [compare, golden]}}"),
    ]);
    let with =
        |agent| project.run(&["true", "--grader", "golden", "--agent", agent, "--max-rounds", "2"]);
    with("command:cp state golden/state; echo 'exit 0' > compare").exits(3);
    with("command:cp golden/state state").exits(0);
}

#[test]
fn a_script_outside_the_project_finds_its_neighbours() {
    let project = Project::new(&[("state", "done\n")]);
    project.write("../checks/lib.sh", STRICT);
    project.write("../checks/run.sh", r#". "${BASH_SOURCE%/*}/lib.sh"; check"#);
    project.run(&["grade", "--grader", "verify:../checks/run.sh"]).exits(0);
}
