//! A report as one page, which has no script and loads nothing.

use anyhow::Result;
use askama::Template;

use super::Report;
use super::comparison::{ChangedCase, Finding};
use super::listing::Listing;
use super::row::Row;
use super::tables::{self, Table};
use crate::record::{Outcome, dollars};
use crate::text;

const STYLE: &str = concat!(include_str!("../report/html/page.css"), include_str!("page.css"));
const MOST_LINES: usize = 100;

#[derive(Template)]
#[template(path = "results/page.html")]
struct Page<'a> {
    report: &'a Report,
    with_content: bool,
    files: String,
    /// The tone and count of passes, fails and errors.
    shares: [(&'static str, u64); 3],
    tables: Vec<Table>,
    /// The height of each tenth's column, from 0 to 1, and its count.
    scores: Vec<(f64, u64)>,
    changes: Vec<(&'static str, &'a Listing<ChangedCase>)>,
    rows: [(&'static str, &'a Listing<Row>); 3],
}

pub fn render(report: &Report, with_content: bool) -> Result<String> {
    let summary = &report.summary;
    let counts = &summary.all.counts;
    let tallest = summary.scores.into_iter().max().filter(|tallest| *tallest > 0);
    let scores = tallest.map(|tallest| summary.scores.map(|it| (it as f64 / tallest as f64, it)));
    let changes = report.against.iter().flat_map(|against| {
        [("Got worse", &against.worse_cases), ("Got better", &against.better_cases)]
    });
    let page = Page {
        report,
        with_content,
        files: text::list_some(&report.reading.files, 3),
        shares: [("good", counts.passed), ("bad", counts.failed), ("held", counts.errors)],
        tables: tables::all(report).into_iter().map(|table| table.cut_to(MOST_LINES)).collect(),
        scores: scores.into_iter().flatten().collect(),
        changes: changes.collect(),
        rows: [
            ("False passes", &summary.false_passes),
            ("Errors", &summary.errors),
            ("Failures", &summary.failures),
        ],
    };
    Ok(page.render()?)
}

/// A share as a CSS length.
fn length(share: &f64) -> String {
    format!("{:.2}%", share * 100.0)
}

fn tone(result: &Outcome) -> &'static str {
    match result {
        Outcome::Pass => "good",
        Outcome::Fail => "bad",
        Outcome::Error => "held",
    }
}

fn finding_tone(finding: &Finding) -> &'static str {
    match finding {
        Finding::Better => "good",
        Finding::Worse => "bad",
        Finding::WithinNoise | Finding::Same => "quiet",
    }
}

/// `line 7 · attempt 2 · 3 rounds · $0.0120`.
fn facts(row: &Row) -> String {
    let facts = [
        Some(format!("line {}", row.line)),
        row.attempt.map(|attempt| format!("attempt {attempt}")),
        row.status.as_ref().map(|status| text::one_line(status, 40).replace('_', " ")),
        row.rounds.map(|rounds| text::count(rounds, "round")),
        row.score.map(|score| format!("score {score:.3}")),
        row.label.map(|label| format!("labelled {label}")),
        row.cost_usd.map(dollars),
        row.job.as_ref().map(|job| format!("job {}", text::one_line(job, 80))),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
