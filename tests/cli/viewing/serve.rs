//! The server's routes and guards.

use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;

use super::fixtures::{MARKUP, Running, broken, fixed, judged};
use super::server::{CLIENT, Reply, Server, begin, send};
use super::watch::verdicts;
use crate::support::{Project, signal};

const PATHS: [&str; 9] = [
    "/",
    "/approvals",
    "/jobs/last",
    "/jobs/last/events",
    "/jobs/last/rounds/1/command.log",
    "/updates",
    "/page.css",
    "/live.js",
    "/missing",
];

#[test]
fn it_listens_on_loopback_with_new_tokens_and_ends_at_ctrl_c_despite_an_open_stream() {
    let project = Project::new(&[]);
    let (mut server, other) = (Server::start(&project, &[]), Server::start(&project, &[]));
    assert_eq!(server.owner.0.host_str(), Some("127.0.0.1"));
    assert_ne!(server.owner.0.query(), server.viewer.0.query());
    assert_ne!(server.owner.0.query(), other.owner.0.query());
    let port = server.owner.0.port().unwrap().to_string();
    project.run(&["serve", "--port", &port]).exits(2).says("name another with --port");

    let _stream = begin(server.owner.request(Method::GET, "/updates"));
    signal(&server.child, Signal::INT);
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
}

#[test]
fn every_route_needs_a_whole_token() {
    let (project, job) = fixed();
    let server = Server::start(&project, &[]);
    let query = server.owner.0.query().unwrap();
    let routes = PATHS.map(|path| (Method::GET, path)).into_iter();
    for (method, path) in
        routes.chain([(Method::POST, "/jobs/last/approve"), (Method::POST, "/jobs/last/deny")])
    {
        for wrong in ["", "token=", &query[..query.len() - 1], &format!("{query}0")] {
            let url = server.owner.0.join(&format!("{path}?{wrong}")).unwrap();
            send(CLIENT.request(method.clone(), url)).is(401).lacks(&job);
        }
    }
    send(CLIENT.get(server.owner.0.join("/").unwrap()).bearer_auth(&query["token=".len()..]))
        .is(200)
        .has(&job);
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_a_token() {
    let (project, _) = fixed();
    let server = Server::start(&project, &[]);
    let foreign = [
        ("host", "example.test"),
        ("host", "localhost.example.test:80"),
        ("origin", "http://example.test"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
    ];
    for (name, value) in foreign {
        for path in PATHS {
            send(server.owner.request(Method::GET, path).header(name, value)).is(403);
        }
        send(server.owner.form("/jobs/last/deny", "").header(name, value)).is(403);
    }
    let forwarded = server.owner.request(Method::GET, "/").header("host", "localhost:9000");
    send(forwarded.header("origin", "http://localhost:9000")).is(200);
}

#[test]
fn the_viewers_pages_never_hold_the_owners_token() {
    let (project, _) = fixed();
    let server = Server::start(&project, &[]);
    for path in ["/", "/approvals", "/jobs/last", "/missing"] {
        server
            .viewer
            .get(path)
            .has(server.viewer.0.query().unwrap())
            .lacks(server.owner.0.query().unwrap());
    }
}

#[test]
fn text_from_agents_and_graders_stays_text() {
    let (project, _) = fixed();
    let server = Server::start(&project, &[]);
    for tab in ["trace", "changes", "logs", "board"] {
        let page = server
            .owner
            .get(&format!("/jobs/last?tab={tab}"))
            .is(200)
            .has("onerror")
            .lacks(MARKUP)
            .lacks("\x1b");
        assert!(
            page.headers["content-security-policy"]
                .to_str()
                .unwrap()
                .starts_with("default-src 'none';")
        );
    }
    server.owner.get(&format!("/?agent={MARKUP}")).is(200).has("onerror").lacks(MARKUP);
    server.owner.get(&format!("/jobs/{MARKUP}")).is(404).has("onerror").lacks(MARKUP);
    let log = server.owner.get("/jobs/last/rounds/2/agent.log").is(200).has(MARKUP);
    assert_eq!(log.headers["content-type"], "text/plain; charset=utf-8");
    assert_eq!(log.headers["x-content-type-options"], "nosniff");
}

#[test]
fn only_a_rounds_own_files_are_served() {
    let (project, job) = fixed();
    let server = Server::start(&project, &[]);
    server.owner.get("/jobs/last/rounds/1/..%2F..%2F..%2F..%2Fstore.db").is(404);
    server.owner.get("/jobs/last/rounds/9/command.log").is(404).has("has no command.log");
    project.sh(&format!("ln -s \"$PWD/value.txt\" ../store/jobs/{job}/logs/round-1/setup.log"));
    server.owner.get("/jobs/last/rounds/1/setup.log").is(404);
    server.owner.get("/jobs/last?tab=logs").is(200).lacks("setup.log");
}

#[test]
fn empty_pages_say_what_would_fill_them() {
    let project = Project::new(&[]);
    let server = Server::start(&project, &[]);
    server.owner.get("/").is(200).has("No jobs yet");
    server.owner.get("/approvals").is(200).has("Nothing waits for a decision");
    server.owner.get("/jobs/last").is(404).has("See all jobs");
}

#[test]
fn the_event_stream_follows_a_running_job_to_its_end() {
    let project = broken();
    let server = Server::start(&project, &[]);
    let running = Running::held(&project);
    let stream = begin(server.viewer.request(Method::GET, "/jobs/last/events"));
    running.release(&project).exits(0);
    let reply = Reply::read(stream).lacks("SECRET");
    assert_eq!(verdicts(&reply.events()), json!([[1, "fail"], [2, "pass"]]));
    assert_eq!(reply.events().last().unwrap()["result"]["status"], "passed");
}

#[test]
fn only_the_owner_lets_a_waiting_call_go_on_and_only_with_a_higher_budget() {
    let project = judged();
    let server = Server::start(&project, &[]);
    let running = Running::waiting(&project);
    server.viewer.get("/approvals").has(&running.job).lacks("<form").lacks("SECRET");
    send(server.viewer.form("/jobs/last/approve", "budget=5")).is(403);
    send(server.viewer.form("/jobs/last/deny", "")).is(403);
    send(server.owner.form("/jobs/last/approve", "budget=lots")).is(400).has("is not an amount");
    send(server.owner.form("/jobs/last/approve", "budget=0")).is(400).has("give a limit above");
    server.owner.get("/jobs/last/approve").is(405);
    server.owner.get("/approvals").has(&running.job);

    send(server.owner.form("/jobs/last/approve", "budget=5")).is(303);
    running.wait().exits(0);
    send(server.owner.form("/jobs/last/approve", "budget=6")).is(400).has("waits for no decision");
}
