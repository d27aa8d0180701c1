//! `job list`, and the ways to name a job.

use super::fixtures::{FIX, Running, broken, fixed, run_job};
use super::server::Server;
use crate::support::Project;

#[track_caller]
fn listed(project: &Project, flags: &[&str]) -> Vec<String> {
    let jobs = project.run(&[&["job", "list", "--json"], flags].concat()).exits(0).json();
    jobs.as_array().unwrap().iter().map(|job| job["job"].as_str().unwrap().to_owned()).collect()
}

/// Copies the store's one job until there are `total`, since running them would take an hour.
fn multiply(project: &Project, total: u32) {
    let copy = "WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
        INSERT INTO jobs (id, started, status, project, agent, findings, summary)
        SELECT 'copy' || n || 'x', started, status, project, agent, findings, json_set(summary, '$.job', 'copy' || n || 'x')
        FROM copies, jobs WHERE number = 1 ORDER BY n";
    rusqlite::Connection::open(project.base.join("store/store.db"))
        .unwrap()
        .execute(copy, [total])
        .unwrap();
}

#[test]
fn an_empty_list_says_how_to_start_a_job() {
    let project = Project::new(&[]);
    assert_eq!(project.run(&["job", "list"]).exits(0).says("No jobs yet").stdout, "");
    assert_eq!(listed(&project, &[]), [""; 0]);
}

#[test]
fn filters_pick_by_status_finding_agent_and_project() {
    let (project, passed) = fixed();
    project.write("../other place/file", "");
    let failed = run_job(&project, &["-C", "../other place", "false", "--agent=none"], 1);
    let (passed, failed) = (passed.as_str(), failed.as_str());

    assert_eq!(listed(&project, &[]), [failed, passed]);
    assert_eq!(listed(&project, &["--limit=1"]), [failed]);
    assert_eq!(listed(&project, &["--status=passed"]), [passed]);
    assert_eq!(listed(&project, &["--finding=outcome_not_met"]), [failed]);
    assert_eq!(listed(&project, &["--finding=outcome"]), [""; 0]);
    assert_eq!(listed(&project, &["--agent=command"]), [passed]);
    assert_eq!(listed(&project, &["--agent=command:./fixer"]), [passed]);
    assert_eq!(listed(&project, &["--project"]), [passed]);
    project.sh("rm -r '../other place'");
    assert_eq!(listed(&project, &["--project", "../other place"]), [failed]);
    project.run(&["job", "list", "--project", "--status=not_met"]).exits(0).says("No job fits");
    project.run(&["job", "list", "--status=done"]).exits(2).says("not_met");

    let server = Server::start(&project, &[]);
    for query in [
        "status=passed&agent=",
        "finding=outcome_passed",
        "agent=command",
        &format!("project={}", project.root.display()),
    ] {
        server.owner.get(&format!("/?{query}")).is(200).has(passed).lacks(failed);
    }
    server.owner.get("/?status=stuck").is(200).has("No job fits");
}

#[test]
fn an_entry_has_the_findings_but_no_verdicts_or_answer() {
    let (project, job) = fixed();
    let entry = &project.run(&["job", "list", "--json"]).json()[0];
    assert_eq!(entry["findings"][0]["code"], "outcome_passed");
    assert!(entry.get("verdicts").is_none() && entry.get("answer").is_none());
    let table = project.run(&["job", "list"]).exits(0).stdout;
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row[..3], [&job, "passed", "2"]);
    assert_eq!(row[row.len() - 2..], ["project", "./check.sh"]);
}

#[test]
fn a_job_is_named_by_the_start_of_its_id_or_as_last() {
    let (project, job) = fixed();
    for name in [&job[..3], "last"] {
        assert_eq!(project.run(&["job", "trace", name, "--json"]).exits(0).json()[0]["job"], job);
    }
    project.run(&["job", "trace", "nothing"]).exits(2).says("there is no job `nothing`");
    multiply(&project, 3);
    project.run(&["job", "trace", "copy"]).exits(2).says("fits several jobs");
}

#[test]
fn a_killed_job_is_listed_as_interrupted() {
    let project = broken();
    let running = Running::held(&project);
    let job = running.job.clone();
    running.kill();
    crate::support::wait_until("it is seen to be dead", || {
        listed(&project, &["--status=interrupted"]) == [job.as_str()]
    });
}

#[test]
fn candidates_are_listed_only_on_request() {
    let project = broken();
    let job = run_job(&project, &[FIX, &["--candidates=2"]].concat(), 0);
    assert_eq!(listed(&project, &[]), [job]);
    assert_eq!(listed(&project, &["--with-candidates"]).len(), 3);
}

#[test]
fn of_ten_thousand_jobs_json_has_all_and_the_table_and_page_say_that_there_are_more() {
    let (project, _) = fixed();
    multiply(&project, 10_000);
    assert_eq!(listed(&project, &[]).len(), 10_000);
    assert_eq!(
        project.run(&["job", "list"]).says("--all lists the rest").stdout.lines().count(),
        51
    );
    assert_eq!(
        project.run(&["job", "list", "--all"]).never_says("the rest").stdout.lines().count(),
        10_001
    );
    let server = Server::start(&project, &[]);
    server.owner.get("/").has("copy9901x").lacks("copy9900x").has("page=2").lacks("Newer");
    server.owner.get("/?page=2").has("copy9900x").lacks("copy9901x").has("Newer");
    server.owner.get("/?page=100").has("copy2x").lacks("Older");
}
