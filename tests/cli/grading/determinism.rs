//! The same pin and the same submission give the same verdict.

use std::time::SystemTime;

use super::guests::module;
use super::{definition, grade_alone, reasons};
use crate::support::Project;

const PRINT_RANDOM: &str = "(call $check (call $random (i32.const 64) (i32.const 8)))
    (call $print_number (i64.load (i32.const 64)))";

fn numbers(lines: &str) -> Vec<u128> {
    lines.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn random_numbers_and_the_monotonic_clock_repeat_from_run_to_run() {
    let body = format!("{PRINT_RANDOM} (call $print_number (call $now (i32.const 1)))");
    let guest = module(&body.repeat(2), "");
    let run = || numbers(&reasons(&grade_alone(&guest, "").exits(0)));
    let first = run();
    assert_eq!(first, run());
    assert!(first[0] != first[2] && first[1] < first[3], "{first:?}");
}

#[test]
fn every_nan_has_the_same_bits() {
    let print = |sum: &str| format!("(call $print_number (i64.reinterpret_f64 {sum}))");
    // From memory, so that the processor does the sums and not the compiler.
    let zero = "(f64.load (i32.const 128))";
    let body = print(&format!("(f64.div {zero} {zero})"))
        + &print(&format!("(f64.add {zero} (f64.const -nan:0x1234))"));
    let run = grade_alone(&module(&body, ""), "").exits(0);
    assert_eq!(numbers(&reasons(&run)), [0x7ff8_0000_0000_0000; 2]);
}

#[test]
fn the_wall_clock_stands_at_the_jobs_start_in_every_round() {
    let project = Project::new(&[]);
    let time = "(call $print_number (call $now (i32.const 0)))";
    let body =
        format!("{time} (call $sleep (i64.const 5000000)) {time} (call $exit (i32.const 1))");
    project.write("g.wasm", module(&body, ""));
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
    let before = now();
    let job = ["true", "--grader", &definition(""), "--agent", "command:touch new", "--json"];
    let run = project.run(&job).exits(3);
    let times = numbers(&reasons(&run));
    assert_eq!(times[0], times[1]);
    assert!((before..=now()).contains(&(times[0] / 1_000_000)), "{times:?}");
    assert_eq!(run.json()["verdicts"][0]["reasons"], run.json()["verdicts"][1]["reasons"]);
}

#[test]
fn each_call_gets_a_fresh_instance() {
    let project = Project::new(&[("cases", &"{}\n".repeat(20))]);
    let count = "(i64.store (i32.const 128) (i64.add (i64.load (i32.const 128)) (i64.const 1)))
        (call $print_number (i64.load (i32.const 128)))";
    project.write("g.wasm", module(&format!("{count} {PRINT_RANDOM}"), ""));
    let rows = project.run(&["grade", "--batch", "cases", "--grader", "wasm:g.wasm"]).exits(0);
    let rows = rows.json_lines();
    assert_eq!(rows[19]["verdicts"][0]["reasons"][0], "1");
    assert!(rows.iter().all(|row| row["verdicts"] == rows[0]["verdicts"]));
}
