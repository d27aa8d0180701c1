//! The committed components against their source.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::support::REPOSITORY;

fn collect_sources(folder: &str, sources: &mut Vec<String>) {
    for entry in fs::read_dir(Path::new(REPOSITORY).join(folder)).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        let path = format!("{folder}/{name}");
        if entry.file_type().unwrap().is_dir() {
            if !["target", "tests", "examples"].contains(&&*name) {
                collect_sources(&path, sources);
            }
        } else if [".rs", ".wit", ".js"].iter().any(|extension| name.ends_with(extension))
            || ["Cargo.toml", "Cargo.lock"].contains(&&*name)
        {
            sources.push(path);
        }
    }
}

/// What `source_hash` in graders/build.sh prints.
fn source_hash(workspace: &str) -> String {
    let mut sources = Vec::new();
    for folder in ["wit", "graders/sdk/src", workspace] {
        collect_sources(folder, &mut sources);
    }
    sources.sort();
    let line = |path: &String| {
        let content = fs::read(Path::new(REPOSITORY).join(path)).unwrap();
        format!("{}  {path}\n", hex::encode(Sha256::digest(content)))
    };
    hex::encode(Sha256::digest(sources.iter().map(line).collect::<String>()))
}

#[test]
fn the_committed_components_were_built_from_this_source() {
    let is_stale = |name: &&str| {
        let workspace = if ["shell", "js"].contains(name) { name } else { "checks" };
        let record = fs::read_to_string(format!("{REPOSITORY}/graders/dist/{name}.source"));
        record.unwrap().trim() != source_hash(&format!("graders/{workspace}"))
    };
    let names = ["text", "json", "changes", "junit", "shortcuts", "inline_tests", "shell", "js"];
    let stale: Vec<_> = names.into_iter().filter(is_stale).collect();
    assert!(stale.is_empty(), "graders/dist is stale; run: graders/build.sh {}", stale.join(" "));
}
