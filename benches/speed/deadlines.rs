//! How soon after its time limit `grade` is rid of a guest that would never end.

use std::time::Duration;

use anyhow::Result;

use crate::bench::Bench;
use crate::guests;
use crate::table::{Row, Target};

pub fn overrun(bench: &Bench) -> Result<Vec<Row>> {
    let limit = bench.scaled(500);
    let sleep = bench.program("sleep", &[&(limit as f64 / 1000.0).to_string()]);
    let baseline = Some(("`sleep`", bench.time(sleep, 0)?));
    bench.sh("mkfifo pipe")?;
    let measure = |(what, guest): (&str, Vec<u8>)| {
        bench.write("g.wasm", guest)?;
        let flags = ["grade", "--grader", "wasm:g.wasm", "--grader-timeout", &format!("{limit}ms")];
        let ours = bench.time(bench.ours(&flags), 4)?;
        bench.expect("../stdout", "timed out", 1)?;
        let (what, target) =
            (format!("{what}, limit {limit} ms"), Target::Plus(Duration::from_secs(1)));
        Ok(Row { what, ours, baseline, target })
    };
    let guests = [
        ("an endless loop", guests::endless()),
        ("a sleep", guests::module("(call $sleep (i64.const 86400000000000))", "")),
        ("opening a FIFO", guests::reading("pipe")),
        ("a slow compile", guests::slow_to_compile()),
    ];
    guests.into_iter().map(measure).collect()
}
