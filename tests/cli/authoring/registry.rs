//! `grader inspect`, `grader list` and `grader add`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{module, released_grader};
use crate::support::Project;

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

fn project() -> Project {
    let project = Project::in_git(&[("CHANGELOG.md", "## 1.0\n"), ("answer", "1.0")]);
    project.write("g.wasm", released_grader());
    project
}

/// Answers one request with `head` and `body`, and returns the address.
fn serve_once(head: &'static str, body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/g.wasm?token=secret", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        let head = format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n");
        let _ = stream.write_all(&[head.as_bytes(), &body].concat());
    });
    address
}

#[test]
fn inspect_shows_the_digest_kind_imports_and_allowances() {
    let project = project();
    let shown = project.run(&["grader", "inspect", "g.wasm", "-v"]).exits(0);
    let shown = shown.says(&digest(&released_grader())).says("a component of outcome:grader");
    shown.says("outcome:grader/types@1.0.0").says("all of the project, read-only").says("30s");

    let definition =
        "{wasm: g.wasm, files: [docs/], env: [TZ], allow_exec: [cargo test], timeout: 2s}";
    project.write("outcome-loop.yaml", format!("graders: {{notes: {definition}}}"));
    let allowed =
        &project.run(&["grader", "inspect", "notes", "--json"]).exits(0).json()["allowed"];
    assert_eq!(
        json!([allowed["files"], allowed["env"], allowed["allow_exec"], allowed["timeout"]]),
        json!([["docs/"], ["TZ"], ["cargo test"], "2s"])
    );
}

#[test]
fn what_the_sandbox_would_refuse_is_named_by_inspect_and_not_added() {
    let project = project();
    project.write("odd.wasm", module(r#"(import "env" "system" (func))"#, ""));
    project.write("cut.wasm", &released_grader()[..1000]);
    project.write("page.wasm", "<html>");
    project
        .run(&["grader", "inspect", "odd.wasm"])
        .exits(2)
        .says("REFUSED")
        .says("a WASI p1 module");
    for (file, cause) in [
        ("odd.wasm", "env::system"),
        ("cut.wasm", "truncated"),
        ("page.wasm", "not a WebAssembly binary"),
        ("absent.wasm", "cannot read"),
    ] {
        project.run(&["grader", "inspect", file]).exits(2).says(cause);
        project.run(&["grader", "add", "g", file]).exits(2).says(cause);
    }
    assert!(!project.has("outcome-loop.yaml"));
}

#[test]
fn list_shows_built_in_and_configured_graders_with_their_options() {
    let project = project();
    let config =
        "graders:\n  lint: command:make lint\n  notes: {wasm: g.wasm, options: {file: NEWS}}\n";
    project.write("outcome-loop.yaml", config);
    let listed = project.run(&["grader", "list"]).exits(0).says("max_words").says("judge:MODEL");
    listed.says("command:make lint (in outcome-loop.yaml)").says(r#"options: {"file":"NEWS"}"#);
    let json = project.run(&["grader", "list", "--json"]).exits(0).json();
    assert_eq!(json["configured"][1]["grader"], "wasm:g.wasm");
}

#[test]
fn an_added_grader_sees_no_files_unless_asked() {
    let project = project();
    let grade = || project.run(&["grade", "--grader", "notes", "--answer", "answer"]);
    project.run(&["grader", "add", "notes", "g.wasm"]).exits(0);
    let digest = digest(&released_grader());
    assert_eq!(
        project.read("outcome-loop.yaml"),
        format!("graders:\n  notes:\n    wasm: g.wasm\n    sha256: {digest}\n    files: none\n")
    );
    grade().exits(1).says("cannot read CHANGELOG.md");
    project.run(&["grader", "add", "notes", "g.wasm", "--files", "*.md"]).exits(0);
    grade().exits(0);
}

#[test]
fn other_bytes_are_refused_with_both_digests_until_forced() {
    let project = project();
    let (old, new) = (digest(&released_grader()), digest(&module("", "")));
    project.run(&["grader", "add", "notes", "g.wasm", "--files", "all"]).exits(0);
    let config = project.read("outcome-loop.yaml") + "    timeout: 5m # slow\n";
    project.write("outcome-loop.yaml", &config);
    project.write("g.wasm", module("", ""));
    for command in [
        &["grade", "--grader", "notes"][..],
        &["true", "--grader", "notes", "--agent", "none"],
        &["grader", "inspect", "notes"],
        &["grader", "add", "notes", "g.wasm"],
        &["grader", "add", "other", "g.wasm", "--sha256", &old],
    ] {
        project.run(command).exits(2).says(&old).says(&new);
    }
    project.run(&["grader", "add", "notes", "g.wasm", "--force"]).exits(0);
    assert_eq!(project.read("outcome-loop.yaml"), config.replace(&old, &new));
    project.run(&["grade", "--grader", "notes"]).exits(0);
}

#[test]
fn add_keeps_the_files_comments_bom_and_line_ends() {
    let project = project();
    let (start, end) = ("\u{feff}# ours\r\ngraders:\r\n    a: codex # why\r\n", "\r\ntask: x\r\n");
    project.write("outcome-loop.yaml", [start, end].concat());
    project.write("sub/check it.sh", "exit 1\n");
    project.run(&["-C", "sub", "grader", "add", "true", "check it.sh"]).exits(0);
    let entry = format!(
        "    \"true\":\r\n      verify: sub/check it.sh\r\n      sha256: {}\r\n      files: none\r\n",
        digest(b"exit 1\n")
    );
    assert_eq!(project.read("outcome-loop.yaml"), [start, &entry, end].concat());
}

#[test]
fn add_refuses_a_name_that_is_taken_and_a_broken_configuration() {
    let project = project();
    project.run(&["grader", "add", "exit_code", "g.wasm"]).exits(2).says("built-in");
    project.run(&["grader", "add", "../up", "g.wasm"]).exits(2).says("can't be a grader's name");
    for (config, message) in
        [("graders: {a: codex}\n", "--force"), ("gradres: {}\n", "unknown key")]
    {
        project.write("outcome-loop.yaml", config);
        project.run(&["grader", "add", "a", "g.wasm"]).exits(2).says(message);
        assert_eq!(project.read("outcome-loop.yaml"), config);
    }
}

#[test]
fn a_download_or_an_outside_file_is_copied_into_the_project() {
    let project = project();
    project.write("../home/g.wasm", released_grader());
    let address = serve_once("200 OK", released_grader());
    for (name, source) in [("fetched", &*address), ("outside", "../home/g.wasm")] {
        project.run(&["grader", "add", name, source, "--files", "all"]).exits(0);
        assert!(project.read("outcome-loop.yaml").contains(&format!("wasm: graders/{name}.wasm")));
        project.run(&["grade", "--grader", name, "--answer", "answer"]).exits(0);
    }
    let changed = serve_once("200 OK", module("", ""));
    project.run(&["grader", "add", "fetched", &changed]).exits(2).says(&digest(&released_grader()));
    assert_eq!(
        std::fs::read(project.root.join("graders/fetched.wasm")).unwrap(),
        released_grader()
    );
}

#[test]
fn a_failed_download_names_its_cause_and_leaves_nothing() {
    let project = project();
    for (head, cause) in [
        ("404 Not Found", "404"),
        ("200 OK\r\ncontent-length: 999999999", "larger than the limit"),
        ("200 OK\r\ncontent-length: 99", "cannot download"),
    ] {
        let address = serve_once(head, b"\0asm".to_vec());
        project.run(&["grader", "add", "g", &address]).exits(4).says(cause).never_says("secret");
    }
    assert!(!project.has("outcome-loop.yaml") && !project.has("graders"));
}
