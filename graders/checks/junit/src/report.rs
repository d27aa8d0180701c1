//! Reads JUnit XML, with the habits of pytest, nextest, jest-junit and gotestsum.

use std::collections::BTreeMap;

use check_common::encoding::{clean, decode};
use check_common::shorten;
use roxmltree::{Document, Node};

const MAX_MESSAGE_CHARS: usize = 400;

#[derive(Debug, Default)]
pub struct Report {
    /// By full name, which several tests may share.
    pub tests: BTreeMap<String, Outcomes>,
    /// Failures outside any test, as in a build. They rightly vanish once they are fixed.
    pub breakages: BTreeMap<String, String>,
    /// By default, jest-junit leaves out a test file that fails to load.
    pub may_omit_broken_files: bool,
}

/// How the tests of one name ended.
#[derive(Debug, Default)]
pub struct Outcomes {
    pub passed: u32,
    pub skipped: u32,
    /// A message for each test that failed.
    pub failures: Vec<String>,
}

impl Outcomes {
    pub fn ran(&self) -> u32 {
        self.passed + self.failures.len() as u32
    }
}

impl Report {
    /// The error says what is wrong with the file.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = decode(bytes).map_err(|found| format!("it has {found}"))?;
        let text = clean(&text);
        if text.trim().is_empty() {
            return Err("it is empty".into());
        }
        let document =
            Document::parse(&text).map_err(|error| format!("it is malformed XML: {error}"))?;
        let root = document.root_element();
        if !is_suite(root) {
            return Err(format!("its root is <{}>, not <testsuites> or <testsuite>", tag(root)));
        }

        let mut report = Self {
            may_omit_broken_files: root.attribute("name") == Some("jest tests"),
            ..Self::default()
        };
        for parent in root.descendants() {
            let mut cases = parent.children().filter(|node| tag(*node) == "testcase").peekable();
            let from_go = cases.peek().is_some() && is_go_suite(parent);
            for case in cases {
                report.add_case(case, from_go)?;
            }
        }
        report.add_failures_outside_cases(root);
        Ok(report)
    }

    fn add_case(&mut self, case: Node, from_go: bool) -> Result<(), String> {
        let name = full_name(case).ok_or_else(|| {
            format!(
                "the <testcase> at {} has no name, as after an aborted run",
                case.document().text_pos_at(case.range().start)
            )
        })?;
        let failure = failure_of(case);
        if let Some(failure) = failure
            && stands_for_breakage(case, failure, from_go)
        {
            self.breakages.entry(name).or_insert_with(|| message(failure));
            return Ok(());
        }

        let outcomes = self.tests.entry(name).or_default();
        // pytest lists a failed test again if its teardown fails too. Go's names are unique, so
        // there a repeat is a rerun. Counting either would make a test look gone in the next round.
        let repeats = from_go
            || failure
                .and_then(|node| node.attribute("message"))
                .is_some_and(|text| text.starts_with("failed on teardown"));
        match failure {
            Some(_) if repeats && !outcomes.failures.is_empty() => {}
            Some(failure) => {
                outcomes.failures.push(message(failure));
                if from_go {
                    outcomes.passed = 0;
                }
            }
            None if is_skipped(case) => outcomes.skipped += 1,
            None if repeats && outcomes.ran() > 0 => {}
            None => outcomes.passed += 1,
        }
        Ok(())
    }

    /// A suite may hold a failure of its own, or count one that it does not list.
    fn add_failures_outside_cases(&mut self, root: Node) {
        let any_listed = !self.breakages.is_empty()
            || self.tests.values().any(|outcomes| !outcomes.failures.is_empty());
        for suite in root.descendants().filter(|node| is_suite(*node)) {
            let counted = ["failures", "errors"].into_iter().find_map(|counter| {
                let count = suite.attribute(counter)?.trim().parse::<u64>().ok()?;
                (count > 0 && !any_listed)
                    .then(|| format!("it counts {counter}=\"{count}\", but lists none"))
            });
            if let Some(message) =
                suite.children().find(|node| is_failure(*node)).map(message).or(counted)
            {
                self.breakages
                    .insert(suite.attribute("name").unwrap_or("the test run").into(), message);
            }
        }
    }
}

fn tag<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn is_suite(node: Node) -> bool {
    matches!(tag(node), "testsuites" | "testsuite")
}

fn is_go_suite(suite: Node) -> bool {
    suite
        .children()
        .filter(|node| tag(*node) == "properties")
        .flat_map(|node| node.children())
        .any(|property| property.attribute("name") == Some("go.version"))
}

fn is_failure(node: Node) -> bool {
    matches!(tag(node), "failure" | "error")
}

/// The element that reports the case's failure. Some runners only set a status on the case.
fn failure_of<'a, 'input>(case: Node<'a, 'input>) -> Option<Node<'a, 'input>> {
    let by_status =
        matches!(case.attribute("status"), Some("fail" | "failed" | "failure" | "error"));
    case.children().find(|node| is_failure(*node)).or(by_status.then_some(case))
}

fn is_skipped(case: Node) -> bool {
    case.children().any(|node| tag(node) == "skipped")
        || matches!(case.attribute("status"), Some("skipped" | "notrun" | "disabled"))
}

/// Whether the runner made up this case to report that tests could not be built or loaded.
fn stands_for_breakage(case: Node, failure: Node, from_go: bool) -> bool {
    let class = case.attribute("classname").unwrap_or_default();
    let pytest = tag(failure) == "error"
        && matches!(failure.attribute("message"), Some("collection failure" | "internal error"));
    let go = case.attribute("name") == Some("TestMain") && (from_go || class.is_empty());
    let jest = class == "Test suite failed to run"
        || case.attribute("name").is_some_and(|name| {
            name.contains("Test execution failure: could be caused by test hooks")
        });
    pytest || go || jest
}

/// Leaves out the suite's name, which jest-junit takes from whichever test comes first.
fn full_name(case: Node) -> Option<String> {
    let name = case.attribute("name")?.trim();
    Some(match case.attribute("classname").map(str::trim) {
        Some(class) if !class.is_empty() && class != name => format!("{class}::{name}"),
        _ => name.into(),
    })
}

/// The gist of a failure, on one line.
fn message(failure: Node) -> String {
    let summary = failure.attribute("message").unwrap_or_default().trim();
    let body = failure.text().unwrap_or_default();
    // pytest marks the lines that matter, which come after a long traceback.
    let marked: Vec<&str> = body.lines().filter_map(|line| line.strip_prefix("E  ")).collect();
    let lines = if marked.is_empty() {
        // Stack frames in JavaScript.
        body.lines().filter(|line| !line.starts_with("    at ")).collect()
    } else {
        marked
    };
    let details = one_line(&lines);
    let summary = one_line(&[summary]);
    let text = if details.contains(&summary) {
        details
    } else if summary.contains(&details) {
        summary
    } else {
        format!("{summary}: {details}")
    };
    if text.is_empty() {
        "no message".into()
    } else {
        shorten(&text, MAX_MESSAGE_CHARS).into_owned()
    }
}

fn one_line(lines: &[&str]) -> String {
    lines
        .iter()
        .flat_map(|line| line.split_whitespace())
        .take(MAX_MESSAGE_CHARS)
        .collect::<Vec<_>>()
        .join(" ")
}
