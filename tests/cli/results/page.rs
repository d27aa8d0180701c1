//! `--html`.

use serde_json::json;
use url::Url;

use super::{full_run, lines, passing, row, verdict};
use crate::support::Project;
use crate::viewing::browser::Browser;

const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// A row with markup in every text.
fn marked_up() -> String {
    let mut verdict = verdict(MARKUP, "fail");
    verdict["criterion"] = json!(MARKUP);
    verdict["reasons"] = json!([MARKUP, "x".repeat(500)]);
    let mut row = row(13, "fail", json!({"verdicts": [verdict]}));
    for key in ["id", "group", "answer", "error", "job", "status"] {
        row[key] = json!(MARKUP);
    }
    lines([row])
}

#[test]
fn the_page_lists_the_failures_as_text_and_loads_nothing() {
    let project = Project::new(&[("run.jsonl", &(full_run() + &marked_up()))]);
    project.run(&["results", "run.jsonl", "--html", "out/page.html"]).exits(0).says("Wrote");
    let page = project.read("out/page.html");
    for text in ["Failures (12)", "False passes (1)", "SECRET-reason", "SECRET-answer", "onerror"] {
        assert!(page.contains(text), "no {text}");
    }
    for text in ["<img", "<script", "http://", "https://"] {
        assert!(!page.contains(text), "{text}");
    }
}

#[test]
fn no_content_leaves_out_answers_reasons_and_criteria() {
    let project = Project::new(&[("run.jsonl", &full_run())]);
    let run = project.run(&["results", "run.jsonl", "--html=page.html", "--no-content"]).exits(0);
    for output in [run.all(), project.read("page.html")] {
        assert!(output.contains("66.7%") && output.contains("case-12"), "{output}");
        assert!(!output.contains("SECRET") && !output.contains("Cites"), "{output}");
    }
}

#[test]
fn the_page_never_replaces_rows_and_bad_input_leaves_no_old_page() {
    let rows = passing(1, 1);
    let project = Project::new(&[("a.jsonl", &rows), ("rows", &rows), ("page.html", "passed")]);
    for page in ["a.jsonl", "rows"] {
        project.run(&["results", "--html", page, "rows"]).exits(2).says("would write over");
        assert_eq!(project.read(page), rows);
    }
    project.run(&["results", "gone.jsonl", "--html", "page.html"]).exits(2);
    assert!(!project.has("page.html"));
}

#[test]
#[ignore = "needs chromium"]
fn the_page_fits_a_desktop_and_a_phone_and_a_failure_opens() {
    let run = full_run() + &marked_up();
    let project = Project::new(&[("new.jsonl", &run), ("old.jsonl", &run)]);
    project.run(&["results", "new.jsonl", "--against=old.jsonl", "--html=page.html"]).exits(0);
    let browser = Browser::start(&project);
    for width in [1200, 360] {
        browser.show_as(width, "light");
        browser.open(&Url::from_file_path(project.root.join("page.html")).unwrap());
        let last = "main > .card:last-child > details:last-child";
        browser.click(&format!("{last} summary"));
        assert_eq!(browser.text(&format!("{last}[open] > pre:last-child")), MARKUP);
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    }
    browser.assert_no_complaints();
}
