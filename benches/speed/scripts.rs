//! Verify scripts in the built-in shell, beside bash and the native tools.

use std::time::Duration;

use anyhow::Result;

use crate::bench::Bench;
use crate::measure::{Sample, medians};
use crate::table::{Row, Target};

fn verify(bench: &Bench) -> Result<Sample> {
    let flags = ["grade", "--grader", "verify:check.sh", "--grader-timeout", "none"];
    bench.time(bench.ours(&flags), 0)
}

pub fn first_use(bench: &Bench) -> Result<Vec<Row>> {
    // There is one shell, so there is no other size.
    if bench.size != 1.0 {
        return Ok(Vec::new());
    }
    bench.write("check.sh", "true")?;
    let [ours] = medians(3, || bench.sh("rm -rf ../cache").and_then(|_| Ok([verify(bench)?])))?;
    let target = Target::Within(Duration::from_secs(5));
    Ok(vec![Row { what: "the shell's first use".into(), ours, baseline: None, target }])
}

pub fn typical(bench: &Bench) -> Result<Vec<Row>> {
    let (files, rows) = (bench.scaled(20), bench.scaled(100));
    bench.write("check.sh", include_str!("typical.sh"))?;
    bench.write("README.md", "# Sample\n\n## Usage\n")?;
    bench.write_sources(files)?;
    let records = (0..rows).rev().map(|row| format!("{row},name{row:07},{}", row * 3));
    bench.write_lines("report.csv", ["id,name,total".to_owned()].into_iter().chain(records))?;
    bench.write_lines("golden.txt", (0..rows).map(|row| format!("name{row:07}")))?;
    verify(bench)?;
    let bash = || bench.time(bench.program("bash", &["check.sh"]), 0);
    let [ours, bash] = medians(51, || Ok([verify(bench)?, bash()?]))?;
    Ok(vec![Row {
        what: format!("a script over {files} files and {rows} rows"),
        ours,
        baseline: Some(("bash", bash)),
        target: Target::Within(Duration::from_millis(20)),
    }])
}

pub fn grep(bench: &Bench) -> Result<Vec<Row>> {
    let files = bench.scaled(12_000);
    bench.write("check.sh", "grep -r FIXME src")?;
    bench.write_sources(files)?;
    bench.write("src/package_0/left.py", "# FIXME\n")?;
    verify(bench)?;
    bench.expect("../stdout", "src/package_0/left.py:# FIXME", 1)?;
    let native = || bench.time(bench.program("grep", &["-r", "FIXME", "src"]), 0);
    let [ours, native] = medians(7, || Ok([verify(bench)?, native()?]))?;
    Ok(vec![Row {
        what: format!("`grep -r` over {files} files"),
        ours,
        baseline: Some(("grep", native)),
        target: Target::Times(5.0),
    }])
}
