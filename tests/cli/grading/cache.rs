//! The cache of compiled graders.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use super::guests::{component, printing};
use super::{grade, reasons};
use crate::support::{Project, Run};

fn with_own_cache() -> Project {
    let project = Project::new(&[]);
    let cache = project.base.join("cache");
    project.with_env("OUTCOME_LOOP_CACHE", cache.display())
}

fn folder(project: &Project) -> PathBuf {
    project.base.join("cache/compiled")
}

fn entries(project: &Project) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder(project)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_none_or(|ending| ending != "lock")).collect()
}

/// The one entry that grading with `guest` adds.
fn compile(project: &Project, guest: &[u8]) -> PathBuf {
    let before = if folder(project).exists() { entries(project) } else { Vec::new() };
    grade(project, guest, "");
    let mut added = entries(project);
    added.retain(|entry| !before.contains(entry));
    assert_eq!(added.len(), 1, "{added:?}");
    added.remove(0)
}

#[test]
fn code_is_compiled_once_for_its_content_and_kept_private() {
    let project = with_own_cache();
    let entry = compile(&project, &printing("first", 0));
    let written = entry.metadata().unwrap();
    assert_eq!(written.mode() & 0o077, 0);
    assert_eq!(folder(&project).metadata().unwrap().mode() & 0o077, 0);

    project.sh("mv g.wasm renamed.wasm");
    project.run(&["grade", "--grader", "wasm:renamed.wasm"]).exits(0).never_says("compiling");
    assert_eq!(entry.metadata().unwrap().ino(), written.ino());

    assert_eq!(reasons(&grade(&project, &printing("other", 0), "")), "other");
    assert_eq!(entries(&project).len(), 2);
}

#[test]
fn a_first_compile_says_so() {
    let project = with_own_cache();
    project.write("file", "a");
    let check = ["grade", "--grader", "text:{file: file, contains: a}"];
    project.run(&check).exits(0).says("compiling the grader text:");
    project.run(&check).exits(0).never_says("compiling");
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_replaced() {
    for guest in [printing("intact", 0), component("", "intact")] {
        let project = with_own_cache();
        let entry = compile(&project, &guest);
        let good = fs::read(&entry).unwrap();
        let mut edited = good.clone();
        edited[good.windows(6).position(|bytes| bytes == b"intact").unwrap()] = b'X';
        for damaged in [&edited[..], &good[..good.len() / 2], b""] {
            // `grade` maps an entry, and a job reads it.
            for command in [&["grade"][..], &["true", "--agent", "none"]] {
                fs::write(&entry, damaged).unwrap();
                let run = project.run(&[command, &["--json", "--grader", "wasm:g.wasm"]].concat());
                assert_eq!(reasons(&run.exits(0)), "intact");
                assert!(fs::read(&entry).unwrap() == good);
            }
        }
    }
}

#[test]
fn one_graders_entry_cannot_stand_in_for_anothers() {
    let project = with_own_cache();
    let (passing, failing) = (printing("", 0), printing("", 1));
    fs::copy(compile(&project, &passing), compile(&project, &failing)).unwrap();
    grade(&project, &failing, "").exits(1);
}

#[test]
fn a_folder_that_others_can_write_is_not_used() {
    let project = with_own_cache();
    compile(&project, &printing("", 0));
    fs::set_permissions(folder(&project), fs::Permissions::from_mode(0o777)).unwrap();
    grade(&project, &printing("other", 0), "").exits(0);
    assert_eq!(entries(&project).len(), 1);
}

#[test]
fn grading_works_without_a_cache() {
    let project = with_own_cache();
    project.write("../cache", "a file in the way");
    grade(&project, &printing("", 0), "").exits(0);
}

#[test]
fn processes_that_start_together_share_one_entry() {
    let project = with_own_cache();
    project.write("g.wasm", component("", "shared"));
    let start = |_| project.spawn(&["grade", "--json", "--grader", "wasm:g.wasm"]);
    for child in (0..8).map(start).collect::<Vec<_>>() {
        assert_eq!(reasons(&Run::wait(child).exits(0)), "shared");
    }
    assert_eq!(entries(&project).len(), 1);
}

#[test]
fn a_first_compile_overlaps_the_command() {
    let project = with_own_cache();
    let guest = printing("", 0);
    let entry = compile(&project, &guest);
    fs::remove_file(&entry).unwrap();
    // As if another process were compiling it: the job can't have the code before this is dropped.
    let lock = fs::File::create(entry.with_extension("lock")).unwrap();
    lock.lock().unwrap();

    let command = format!("touch {}/tmp/ran", project.base.display());
    let grader = super::definition("");
    let child = project.spawn(&[&command, "--agent", "none", "--grader", &grader]);
    crate::support::wait_until("the command has run", || project.has("../tmp/ran"));
    assert!(!entry.exists());
    drop(lock);
    Run::wait(child).exits(0);
    assert!(entry.exists());
}
