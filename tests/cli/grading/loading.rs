//! Files that are no graders, or that cost too much to load.

use super::guests::{command, component, module, printing, slow_to_compile};
use super::{assert_error, grade};
use crate::support::Project;

fn parsed(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

/// Both `grade` and the loop refuse the guest, and the loop's command never runs.
#[track_caller]
fn assert_refused(guest: &[u8], cause: &str) {
    let project = Project::new(&[]);
    grade(&project, guest, "").exits(2).says(cause);
    let command = format!("touch {}/tmp/ran", project.base.display());
    project.run(&[&command, "--grader", "wasm:g.wasm", "--agent", "none"]).exits(2).says(cause);
    assert!(!project.has("../tmp/ran"));
}

#[test]
fn what_is_not_webassembly_is_refused() {
    for bytes in [&b""[..], b"(module)", b"\x7fELF\x02\x01\x01", b"#!/bin/sh\ntrue\n"] {
        assert_refused(bytes, "not a WebAssembly binary");
    }
}

#[test]
fn a_truncated_file_is_refused() {
    for whole in [printing("fine", 0), component("", "fine")] {
        for length in [6, whole.len() / 2, whole.len() - 1] {
            assert_refused(&whole[..length], "truncated");
        }
    }
}

#[test]
fn what_exports_no_grader_is_refused_with_its_exports() {
    assert_refused(&parsed(r#"(module (func (export "add")))"#), "it exports add");
    let newer = r#"(component (instance $i) (export "outcome:grader/check@2.0.0" (instance $i)))"#;
    assert_refused(&parsed(newer), "it exports outcome:grader/check@2.0.0");
}

#[test]
fn an_import_that_is_not_offered_is_refused_by_name() {
    for (module, name) in [("env", "system"), ("wasi_snapshot_preview1", "sock_connect")] {
        let text =
            format!(r#"(module (import "{module}" "{name}" (func)) (func (export "_start")))"#);
        assert_refused(&parsed(&text), &format!("{module}::{name}"));
    }
    for name in ["wasi:http/outgoing-handler@0.2.0", "wasi:cli/stdout@0.3.0", "acme:db/query"] {
        assert_refused(&command(&format!(r#"(import "{name}" (instance))"#), true), name);
    }
}

#[test]
fn a_function_that_an_offered_interface_lacks_is_refused_by_name() {
    for interface in ["outcome:grader/types@1.7.0", "wasi:cli/environment@0.2.0"] {
        let import = format!(r#"(import "{interface}" (instance (export "fortune" (func))))"#);
        assert_refused(&command(&import, true), "fortune");
    }
}

#[test]
fn an_import_of_the_wrong_type_is_refused_by_name() {
    let import = r#"(import "wasi_snapshot_preview1" "fd_write" (func))"#;
    assert_refused(&parsed(&format!(r#"(module {import} (func (export "_start")))"#)), "fd_write");
}

#[test]
fn invalid_code_is_an_error() {
    assert_error(grade(&Project::new(&[]), &module("(i32.add)", ""), ""), "type mismatch");
}

#[test]
fn a_file_over_the_size_limit_is_refused() {
    let project = Project::new(&[]);
    grade(&project, &printing("", 0), "max_file_size: 100").exits(2).says("limit of 100 B");
    project.sh("truncate -s 129M g.wasm");
    project.run(&["grade", "--grader", "wasm:g.wasm"]).exits(2).says("limit of 128.0 MiB");
}

#[test]
fn a_fifo_in_place_of_the_file_is_refused() {
    let project = Project::new(&[]);
    project.sh("mkfifo g.wasm");
    project.run(&["grade", "--grader", "wasm:g.wasm"]).exits(2).says("not a regular file");
}

#[test]
fn a_module_that_is_slow_to_compile_times_out() {
    let project = Project::new(&[]);
    project.write("g.wasm", slow_to_compile());
    for limit in ["timeout: 300ms", "compile_timeout: 300ms"] {
        let run =
            project.run(&["grade", "--json", "--grader", &format!("{{wasm: g.wasm, {limit}}}")]);
        assert_error(run, "compiling it timed out after 300ms");
    }
}
