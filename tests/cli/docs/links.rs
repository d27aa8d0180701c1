//! Links between pages, and from pages to files. Those to other sites are not followed.

use std::path::Path;

use regex::Regex;

use super::files_in;
use super::markdown::Page;
use crate::support::{Project, REPOSITORY};

/// The anchor that GitHub gives a line, if it is a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')?;
    let kept = |c: char| c.is_alphanumeric() || " -_".contains(c);
    Some(title.trim().to_lowercase().replace(|c: char| !kept(c), "").replace(' ', "-"))
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.parent().unwrap().join(file) };
    if fragment.is_empty() {
        return target.exists();
    }
    target.is_file()
        && Page::read(&target).prose.lines().filter_map(anchor).any(|found| found == fragment)
}

fn dead_links(page: &Path) -> Vec<String> {
    // Code is matched too, so that what only looks like a link in it is passed over.
    let code_or_link = Regex::new(r"`[^`]*`|\]\(([^)\s]+)\)").unwrap();
    let prose = Page::read(page).prose;
    code_or_link
        .captures_iter(&prose)
        .filter_map(|found| found.get(1))
        .map(|link| link.as_str().to_owned())
        .filter(|link| !link.contains("://") && !leads_somewhere(page, link))
        .collect()
}

#[test]
fn no_link_or_anchor_is_dead() {
    let mut dead = Vec::new();
    for page in files_in("", "md") {
        let name = page.strip_prefix(REPOSITORY).unwrap();
        if !name.starts_with("tests") {
            dead.extend(dead_links(&page).iter().map(|link| format!("{}: {link}", name.display())));
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let page = "# Top\n[a](#top) [`b`](b.md#the-x_y-flag) `[c](code)` [d](gone.md) [e](b.md#note)";
    let other = "## The `x_y` flag\n```sh\n# note\n```\n";
    let project = Project::new(&[("a.md", page), ("b.md", other)]);
    assert_eq!(dead_links(&project.root.join("a.md")), ["gone.md", "b.md#note"]);
}
