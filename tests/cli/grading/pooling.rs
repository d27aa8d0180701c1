//! The guests of a batch: each call starts clean, and all share one cap on memory.

use super::guests::{component, module, module_with};
use crate::support::{Project, Run};

/// Traps if it finds its marks, in a page that it starts with, in a new one or in a global.
const MARKS: &str = "(drop (memory.grow (i32.const 1)))
    (if (i32.or (global.get $mark) (i32.or (i32.load (i32.const 30000)) (i32.load (i32.const 70000))))
      (then unreachable))
    (global.set $mark (i32.const 1))
    (i32.store (i32.const 30000) (i32.const 1))
    (i32.store (i32.const 70000) (i32.const 1))";

fn batch(guest: &[u8], limit: &str, settings: &str, flags: &str) -> Run {
    let project = Project::new(&[("cases", &"{}\n".repeat(40))]);
    project.write("g.wasm", guest);
    let script = format!(
        "{limit} exec \"$0\" grade --batch cases --grader '{}' {flags}",
        super::definition(settings)
    );
    let mut shell = project.program("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_outcome-loop")]).output().unwrap().into()
}

#[test]
fn nothing_carries_over_between_calls_with_or_without_the_pool() {
    let guest = module_with("(global $mark (mut i32) (i32.const 0))", MARKS, "");
    for limit in ["", "ulimit -v 40000000;"] {
        batch(&guest, limit, "", "--jobs 2").exits(0).says("40 passed");
    }
}

#[test]
fn only_reuse_keeps_an_instance() {
    let fails_when_marked = "(i32.store8 (i32.const 8) (i32.eqz (i32.load (i32.const 30000))))
        (i32.store (i32.const 30000) (i32.const 1))";
    let guest = component(fails_when_marked, "");
    batch(&guest, "", "", "--jobs 1").exits(0);
    batch(&guest, "", "reuse: true", "--jobs 1").exits(1).says("1 passed, 39 failed");
    // This guest never drops its submissions, so its instance is replaced before they run out.
    batch(&guest, "", "reuse: true, max_handles: 16", "--jobs 1").exits(1).says("0 errors");
}

#[test]
fn a_guest_that_is_too_large_for_the_pool_still_runs() {
    let guest = module_with("(memory 1) (memory 1) (memory 1)", "", "");
    batch(&guest, "", "", "").exits(0);
}

#[test]
fn guests_that_would_outgrow_the_cap_together_take_turns() {
    let guest =
        module("(drop (memory.grow (i32.const 160))) (call $sleep (i64.const 5000000))", "");
    batch(&guest, "", "", "--jobs 8 --max-memory 15MiB").exits(0).says("40 passed");
    batch(&guest, "", "", "--max-memory 8MiB").exits(4).says("raise --max-memory");
}
