//! Every flag that a help text lists is used by some test.
//!
//! The tests' source is searched, so a flag that several subcommands share needs only one use.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use super::files_in;
use crate::support::Project;

/// Leaves out comments, expected messages and git's flags. A short flag must be a whole string.
fn flags_used_in(source: &str) -> Vec<String> {
    let no_use = r#"(?m)^\s*//.*|(?:says|contains)\(\s*"(?:[^"\\]|\\(?s:.))*"|\bgit [^"&|;\n]*"#;
    let flag = r#"[\s"](--[a-z][a-z0-9-]*)|"(-[a-zA-Z])""#;
    let either = Regex::new(&format!("{no_use}|{flag}")).unwrap();
    either
        .captures_iter(source)
        .filter_map(|found| found.get(1).or(found.get(2)))
        .map(|flag| flag.as_str().to_owned())
        .collect()
}

#[test]
fn every_documented_flag_is_used_by_a_test() {
    let sources: String = files_in("tests/cli", "rs")
        .iter()
        .filter(|path| !path.ends_with(file!()))
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let used = BTreeSet::from_iter(flags_used_in(&sources));
    let listed = Regex::new(r"(?m)^ {2,6}(-[a-zA-Z], --[a-z0-9-]+|--?[a-zA-Z][a-z0-9-]*)").unwrap();
    let mut unused = Vec::new();
    for (words, help) in Project::new(&[]).every_help() {
        assert!(listed.is_match(&help), "no flag was found in:\n{help}");
        for found in listed.captures_iter(&help) {
            if !found[1].split(", ").any(|spelling| used.contains(spelling)) {
                unused.push(format!("{} {}", words.join(" "), &found[1]));
            }
        }
    }
    assert!(unused.is_empty(), "no test uses {unused:#?}");
}

#[test]
fn a_mention_is_no_use() {
    let source = r#"// --comment
        sh("git diff --stat; grep -v x"); run(&["--one=1", "-o", "a --two"]).says("try --three");"#;
    assert_eq!(flags_used_in(source), ["--one", "-o", "--two"]);
}
