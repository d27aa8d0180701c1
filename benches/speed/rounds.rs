//! What the loop adds to a round, beside a bash loop, `git status` and `cp -a`.

use std::fs;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::bench::Bench;
use crate::measure::{Sample, medians};
use crate::table::{Row, Target};

/// Fails in a new way each time, or the loop would end as stuck. Its state is outside the project.
const CHECK: &str = r#"#!/bin/sh
read -r left <"$STATE/left"
echo "${left#x}" >"$STATE/left"
[ -z "$left" ] || { echo "error: cannot find $left"; exit 1; }
"#;

struct Job {
    /// From the process's start to the first command's.
    first_copy: Sample,
    round: Sample,
}

fn create_project(bench: &Bench, files: usize) -> Result<()> {
    bench.write_sources(files)?;
    bench.write("check", CHECK)?;
    bench.write("agent", "#!/bin/sh\n")?;
    // Git reads a file again if it is as new as the index, so the first status comes a second later.
    bench.sh("chmod +x check agent; mkdir ../state; git init -q; git add -A
        git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm start
        sleep 1; git status")?;
    Ok(())
}

/// Times `command`, for which `./check` passes in the last of `rounds`.
fn time_rounds(bench: &Bench, mut command: std::process::Command, rounds: usize) -> Result<Sample> {
    bench.write("../state/left", "x".repeat(rounds - 1) + "\n")?;
    command.env("STATE", bench.path("../state"));
    bench.time(command, 0)
}

fn run_job(bench: &Bench, level: &str, rounds: usize) -> Result<Job> {
    // With `--writable`, an agent that changes no file is not stuck either.
    let mut job = bench.ours(&["./check", "--agent", "command:./agent", "--writable", "../state"]);
    job.args(["--stream", "--isolation", level]);
    let spawned = SystemTime::UNIX_EPOCH.elapsed()?;
    let whole = time_rounds(bench, job, rounds)?;
    let mut starts = Vec::new();
    for line in fs::read_to_string(bench.path("../stdout"))?.lines() {
        let event: Value = line.parse()?;
        if event["type"] == "step_started" && event["kind"] == "command" {
            starts
                .push(Duration::from_millis(event["at"].as_u64().context("an event has no time")?));
        }
    }
    ensure!(starts.len() == rounds, "the job ran {} rounds, not {rounds}", starts.len());
    wait_for_cleanup(bench)?;
    Ok(Job {
        first_copy: Sample { time: starts[0].saturating_sub(spawned), ..whole },
        round: Sample { time: starts[rounds - 1] - starts[0], ..whole }.per(rounds - 1),
    })
}

/// The work directory is removed in the background, which would slow whatever is timed next.
fn wait_for_cleanup(bench: &Bench) -> Result<()> {
    let wait = "until [[ -z $(find ../tmp -maxdepth 4 -name src 2>/dev/null) ]]; do
        ((SECONDS < 900)); sleep 0.1; done";
    bench.sh(wait).map(drop).context("the work directory was not removed")
}

/// `copy`, and `namespace` where it works.
fn levels(bench: &Bench) -> Vec<&'static str> {
    let probe =
        bench.ours(&["-C", "../state", "true", "--agent", "none", "--isolation", "namespace"]);
    ["copy"].into_iter().chain(bench.time(probe, 0).is_ok().then_some("namespace")).collect()
}

pub fn small_project(bench: &Bench) -> Result<Vec<Row>> {
    const ROUNDS: usize = 50;
    let files = bench.scaled(50);
    create_project(bench, files)?;
    let bash = || bench.program("bash", &["-c", "until ./check; do ./agent; done"]);
    let compare = |level| {
        let [ours, bash] = medians(5, || {
            let ours = run_job(bench, level, ROUNDS)?.round;
            Ok([ours, time_rounds(bench, bash(), ROUNDS)?.per(ROUNDS)])
        })?;
        Ok(Row {
            what: format!("a round on {files} files, `{level}`"),
            ours,
            baseline: Some(("bash `until`", bash)),
            target: Target::Times(5.0),
        })
    };
    levels(bench).into_iter().map(compare).collect()
}

pub fn large_project(bench: &Bench) -> Result<Vec<Row>> {
    // With their folders, more would be past the limit for a copy.
    let files = bench.scaled(100_000).min(980_000);
    create_project(bench, files)?;
    let mut rows = Vec::new();
    for level in levels(bench) {
        let [round, status, first_copy, copy] =
            medians(if bench.size > 1.0 { 1 } else { 3 }, || {
                let [status] =
                    medians(3, || Ok([bench.time(bench.program("git", &["status"]), 0)?]))?;
                let copy = bench.time(bench.program("cp", &["-a", ".", "../copy"]), 0)?;
                bench.sh("rm -rf ../copy")?;
                let job = run_job(bench, level, 6)?;
                Ok([job.round, status, job.first_copy, copy])
            })?;
        rows.push(Row {
            what: format!("a round on {files} files, `{level}`"),
            ours: round,
            baseline: Some(("`git status`", status)),
            target: Target::Times(3.0),
        });
        rows.push(Row {
            what: format!("the first copy of {files} files, `{level}`"),
            ours: first_copy,
            baseline: Some(("`cp -a`", copy)),
            target: Target::Times(1.0),
        });
    }
    Ok(rows)
}
