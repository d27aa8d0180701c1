//! What users made with a release keeps working. Never change `tests/fixtures`.

use serde_json::{Value, json};

use crate::support::{Project, REPOSITORY};

/// Each lay in /tmp when its release wrote the store.
const RELEASES: [&str; 2] = ["release-1", "release-2"];

/// The store has two jobs: one that passed with `--no-apply`, and then one that had two rounds.
fn released(release: &str) -> Project {
    let project = Project::new(&[]);
    project.sh(&format!("cp -R '{REPOSITORY}/tests/fixtures/{release}/.' .."));
    let moved = "UPDATE plans SET plan = replace(plan, ?1, ?2)";
    let listed =
        "UPDATE jobs SET summary = replace(summary, ?1, ?2), project = replace(project, ?1, ?2)";
    for statement in [moved, listed] {
        database(&project)
            .execute(statement, [&format!("/tmp/{release}"), project.base.to_str().unwrap()])
            .unwrap();
    }
    project
}

fn database(project: &Project) -> rusqlite::Connection {
    rusqlite::Connection::open(project.base.join("store/store.db")).unwrap()
}

/// What `job get --json` printed for each job, newest first.
fn results(project: &Project) -> Vec<Value> {
    let moved = |text: String, release| {
        text.replace(&format!("/tmp/{release}"), project.base.to_str().unwrap())
    };
    let text = RELEASES.into_iter().fold(project.read("../results.jsonl"), moved);
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// Later releases may add fields.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn its_jobs_read_as_they_did() {
    for project in RELEASES.map(released) {
        assert_eq!(project.run(&["job", "list", "--json"]).json().as_array().unwrap().len(), 2);
        for then in results(&project) {
            let job = then["job"].as_str().unwrap();
            let now = project.run(&["job", "get", job, "--json"]).json();
            assert!(holds(&now, &then), "{now:#}\n{then:#}");
            project.run(&["job", "trace", job]).exits(0).says("grader heading");
            project.run(&["job", "board", job]).exits(0).says("did not pass");
            project.run(&["job", "diff", job, "--round", "2"]).exits(0).says("+## 1.1.0");
            project.run(&["job", "export", job]).exits(0).says("the news end with");
        }
    }
}

#[test]
fn its_passed_job_is_regraded_and_applied() {
    for (project, verdicts) in RELEASES.map(released).into_iter().zip([12, 21]) {
        let job = results(&project)[1]["job"].as_str().unwrap().to_owned();
        project
            .run(&["job", "regrade", &job])
            .exits(0)
            .says(&format!("{verdicts} the same, 0 different"));
        project.run(&["job", "apply", &job]).exits(0);
        assert_eq!(project.read("NEWS.md"), "# News\n## 1.1.0\n## 1.2.0\n");
    }
}

#[test]
fn its_unfinished_job_is_resumed_with_its_pin() {
    for project in RELEASES.map(released) {
        // The tools that it pinned are another machine's.
        let unpin = "UPDATE plans SET plan = json_set(plan, '$.tools', json('{}'))";
        database(&project).execute(unpin, []).unwrap();
        let result =
            project.run(&["job", "resume", "last", "--max-rounds", "3", "--json"]).exits(0).json();
        assert_eq!((&result["pin"], &result["rounds"]), (&results(&project)[0]["pin"], &json!(3)));
        assert!(project.read("NEWS.md").ends_with("## 1.2.0\n"));
    }
}

#[test]
fn its_configuration_runs() {
    for project in RELEASES.map(released) {
        assert_eq!(project.run(&["--json"]).exits(0).json()["rounds"], 3);
    }
}

#[test]
fn its_component_grades() {
    for project in RELEASES.map(released) {
        let grade = |options| {
            let grader = ["grade", "--grader", "wasm:../grader.wasm", "--answer", "VERSION"];
            project.run(&[&grader[..], &["--options", options]].concat())
        };
        grade(r#"{"file": "NEWS.md"}"#).exits(1).says("NEWS.md has no heading `## 1.2.0`");
        grade(r#"{"file": 7}"#).exits(4).says("the option `file` must be a path");
        project.write("CHANGELOG.md", "## 1.2.0\n");
        grade("{}").exits(0);
    }
}

#[test]
fn its_rows_are_resumed_and_summed_up() {
    let project = released("release-2");
    let batch =
        ["grade", "--batch", "../cases.csv", "--grader", "function", "--resume", "../rows.jsonl"];
    project.run(&batch).exits(1).says("(2 done before)");
    project.run(&["results", "../rows.jsonl"]).exits(0).says("50.0%");
}

#[test]
fn a_store_from_a_newer_release_is_refused_and_left_alone() {
    let project = released("release-1");
    database(&project).pragma_update(None, "user_version", 1000).unwrap();
    let before = project.sh("cksum ../store/store.db");
    for arguments in [&["job", "list"][..], &["job", "prune"], &[]] {
        project.run(arguments).exits(4).says("a newer outcome-loop wrote it").says("upgrade");
    }
    assert_eq!(project.sh("cksum ../store/store.db"), before);
}

#[test]
fn a_plan_from_a_newer_release_is_refused() {
    let project = released("release-1");
    let newer = "UPDATE plans SET plan = json_set(plan, '$.version', 1000)";
    database(&project).execute(newer, []).unwrap();
    project.run(&["job", "resume", "last"]).exits(4).says("upgrade outcome-loop");
}
