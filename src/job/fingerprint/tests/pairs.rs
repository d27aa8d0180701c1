//! Pairs of failing runs of real tools, model-labelled by how each was made.

use std::{fs, path::Path};

use serde_json::Value;

use super::super::fingerprint;

fn fingerprint_of(run: &Value) -> String {
    let text = |key: &str| run[key].as_str().unwrap();
    let exit = run["exit"].to_string();
    fingerprint(&[&exit, text("stdout"), text("stderr")], &[text("cwd")])
}

/// No false "same", and at least 55 of every 58 repeats.
fn assert_meets_target(file: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(file);
    let (mut repeats, mut missed) = (0, Vec::new());
    for line in fs::read_to_string(path).unwrap().lines() {
        let pair: Value = serde_json::from_str(line).unwrap();
        let matches = fingerprint_of(&pair["a"]) == fingerprint_of(&pair["b"]);
        if pair["label"] == "same" {
            repeats += 1;
            if !matches {
                missed.push(pair["id"].to_string());
            }
        } else {
            assert!(!matches, "{} made progress", pair["id"]);
        }
    }
    assert!(repeats >= 58, "only {repeats} repeats in {file}");
    assert!(
        (repeats - missed.len()) * 58 >= repeats * 55,
        "of {repeats} repeats, missed {missed:?}"
    );
}

#[test]
fn repeats_are_told_from_progress() {
    assert_meets_target("failure-pairs.jsonl");
}

#[test]
fn repeats_are_told_from_progress_for_further_tools() {
    assert_meets_target("failure-pairs-more.jsonl");
}
