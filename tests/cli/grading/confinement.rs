//! What a guest can see and change: files and the environment.

use super::guests::{TEXT, WORK, module, reading, showing_environment};
use super::{definition, grade, reasons};
use crate::support::{Project, Run};

/// WASI's numbers for these errors.
const BAD_DESCRIPTOR: u8 = 8;
const NO_SUCH_FILE: u8 = 44;
const NOT_PERMITTED: u8 = 63;

#[track_caller]
fn assert_denied(run: Run, error: u8) {
    assert_eq!(reasons(&run.exits(1)), format!("the grader exited with code {error}"));
}

#[test]
fn nothing_in_work_can_be_written() {
    let project = Project::new(&[("data/old", "kept")]);
    let state = || project.sh("find data -printf '%p %s %T@ %n\\n'; cat data/old");
    let before = state();
    let work = format!("(i32.const {WORK})");
    let old = format!("(i32.const {TEXT}) (i32.const 8)");
    let new = format!("(i32.const {}) (i32.const 8)", TEXT + 8);
    let open = |path: &str, flags: u8, rights: u8| {
        let how = format!("(i32.const {flags}) (i64.const {rights}) (i64.const 0) (i32.const 0)");
        format!("(call $path_open {work} (i32.const 1) {path} {how} (i32.const 64))")
    };
    let (create, truncate, read, write) = (1, 8, 2, 64);
    for attempt in [
        open(&old, 0, write),
        open(&old, truncate, write),
        open(&old, truncate, read),
        open(&new, create, write),
        open(&new, create, read),
        format!("(call $set_size (call $open {old}) (i64.const 0))"),
        format!(
            "(call $set_times {work} (i32.const 0) {old} (i64.const 0) (i64.const 0) (i32.const 4))"
        ),
        format!("(call $unlink {work} {old})"),
        format!("(call $mkdir {work} {new})"),
        format!("(call $rename {work} {old} {work} {new})"),
        format!("(call $link {work} (i32.const 0) {old} {work} {new})"),
        format!("(call $symlink {old} {work} {new})"),
    ] {
        let guest = module(&format!("(call $check {attempt})"), "data/olddata/new");
        assert_denied(grade(&project, &guest, ""), NOT_PERMITTED);
    }
    let write_anyway =
        module(&format!("(call $write (call $open {old}) {new})"), "data/olddata/new");
    grade(&project, &write_anyway, "").exits(0);
    assert_eq!(state(), before);
}

#[test]
fn no_path_leads_out_of_work() {
    let project = Project::new(&[("sub/inside", "ours"), ("../secret", "hidden")]);
    project.sh(
        "ln -s sub/inside near; ln -s ../secret up; ln -s .. parent; ln -s $PWD/../secret absolute",
    );
    for path in ["sub/inside", "sub/../sub/inside", "near"] {
        assert_eq!(reasons(&grade(&project, &reading(path), "").exits(0)), "ours");
    }
    let absolute = format!("{}/secret", project.base.display());
    for path in
        ["../secret", "sub/../../secret", "up", "parent/secret", "parent/", "absolute", &absolute]
    {
        for files in ["", "files: ['*']"] {
            assert_denied(grade(&project, &reading(path), files), NOT_PERMITTED);
        }
    }
}

#[test]
fn files_none_withholds_work() {
    let project = Project::new(&[("file", "ours")]);
    assert_denied(grade(&project, &reading("file"), "files: none"), BAD_DESCRIPTOR);
}

#[test]
fn globs_show_only_the_files_that_match() {
    let files = [("docs/a/b.txt", "shown"), ("src/a.md", "shown"), ("src/a.rs", ""), (".env", "")];
    let project = Project::in_git(&files);
    project.sh("ln -s ../.env docs/link; mkfifo docs/pipe");
    let read = |path| grade(&project, &reading(path), "files: [docs/, '*.md']");
    for path in ["docs/a/b.txt", "src/a.md"] {
        assert_eq!(reasons(&read(path).exits(0)), "shown");
    }
    for path in ["src/a.rs", ".env", "docs/link", "docs/pipe", ".git/config"] {
        assert_denied(read(path), NO_SUCH_FILE);
    }
    assert_eq!(project.sh("ls $TMPDIR"), "");
}

#[test]
fn in_a_job_a_guest_sees_the_rounds_files_from_the_commands_folder() {
    let project = Project::in_git(&[("sub/state", "old"), ("state", "top")]);
    project.write("sub/g.wasm", reading("state"));
    for level in Project::levels() {
        let flags = ["--agent", "none", "--json", "--no-apply", "--isolation", level];
        let job = ["-C", "sub", "printf new > state", "--grader", &definition("")];
        assert_eq!(reasons(&project.run(&[&job[..], &flags].concat()).exits(0)), "new");
    }
}

#[test]
fn a_guest_reads_only_the_variables_that_are_named() {
    let project = Project::new(&[]).with_env("REGION", "north").with_env("TOKEN", "dummy");
    let seen = |settings| reasons(&grade(&project, &showing_environment(), settings).exits(0));
    let protocol = "OUTCOME_TASK=OUTCOME_DATA={}OUTCOME_OPTIONS={}";
    assert_eq!(seen(""), protocol);
    assert_eq!(seen("env: [REGION, UNSET]"), format!("REGION=north{protocol}"));
}
