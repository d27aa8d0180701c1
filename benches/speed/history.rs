//! `job list` on a long history.

use std::time::Duration;

use anyhow::Result;

use crate::bench::Bench;
use crate::measure::medians;
use crate::table::{Row, Target};

/// Copies the two real jobs in turn, under new ids, until there are `?1`.
const CLONE_JOBS: &str = "
    WITH RECURSIVE numbers (n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?1),
        copies (id, original) AS (SELECT printf('%012x', n), n % 2 + 1 FROM numbers)
    INSERT INTO jobs (id, started, status, project, agent, findings, summary)
    SELECT copies.id, started, status, project, agent, findings, replace(summary, jobs.id, copies.id)
    FROM copies CROSS JOIN jobs ON jobs.number = original";

pub fn list(bench: &Bench) -> Result<Vec<Row>> {
    let jobs = bench.scaled(10_000);
    bench.time(bench.ours(&["true", "--agent", "none"]), 0)?;
    bench.time(bench.ours(&["false", "--agent", "none"]), 1)?;
    rusqlite::Connection::open(bench.path("../store/store.db"))?
        .execute(CLONE_JOBS, [jobs as i64])?;
    let measure = |flags: &[&str]| {
        let list = || bench.time(bench.ours(&[&["job", "list"], flags].concat()), 0);
        let [ours] = medians(21, || Ok([list()?]))?;
        let what = format!("`{}` on {jobs} jobs", [&["job list"], flags].concat().join(" "));
        Ok(Row { what, ours, baseline: None, target: Target::Within(Duration::from_millis(50)) })
    };
    // No job is stuck, so that filter reads every row.
    let rows = [&[][..], &["--status", "stuck"], &["--json"]].into_iter().map(measure);
    let rows = rows.collect::<Result<_>>()?;
    bench.expect("../stdout", r#""job":"#, jobs)?;
    Ok(rows)
}
