//! Reads `presets.yaml`: what known tools protect by default, and how ecosystems install.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;

use super::command_line::{self, Simple, program_name};
use crate::text::{self, MAX_DOCUMENT};

/// Scripts can call scripts; this ends a cycle.
const MAX_EXPANSIONS: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    tools: Vec<Tool>,
    installs: Vec<Install>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    commands: Vec<String>,
    pub protect: Vec<String>,
    protect_new: Vec<String>,
    python_modules: String,
    pub keys: BTreeMap<String, Vec<Vec<String>>>,
    pub home: Vec<String>,
    pub above: Vec<String>,
    include: Vec<String>,
}

impl Tool {
    pub fn protect_new(&self) -> Vec<String> {
        let names = self.python_modules.replace(' ', ",");
        let modules = format!("/{{{names}}}{{.py,.pyc,.*so,/__init__.*}}");
        self.protect_new.iter().cloned().chain((!names.is_empty()).then_some(modules)).collect()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Install {
    pub changed: Vec<String>,
    pub requires: Vec<String>,
    pub ecosystem: String,
    pub run: String,
    /// What the user should run in their own checkout.
    pub at_home: String,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    super::yaml::parse(include_str!("presets.yaml"), "presets.yaml").expect("the table is valid")
});

pub fn installs() -> &'static [Install] {
    &TABLE.installs
}

/// The globs by which tests are known in any language.
pub fn any_tests() -> &'static [String] {
    &TABLE.tools.iter().find(|tool| tool.name == "any-tests").expect("it is listed").protect
}

/// The tools that `commands` run, and with `included` also the entries that those include.
pub fn tools_in(commands: &[Simple], included: bool) -> Vec<&'static Tool> {
    let is_run = |tool: &&Tool| {
        tool.commands.iter().any(|pattern| commands.iter().any(|simple| simple.runs(pattern)))
    };
    let mut tools: Vec<_> = TABLE.tools.iter().filter(is_run).collect();
    let mut next = 0;
    while let Some(tool) = tools.get(next).copied().filter(|_| included) {
        next += 1;
        let is_new = |other: &&Tool| {
            tool.include.contains(&other.name) && tools.iter().all(|known| known.name != other.name)
        };
        tools.extend(TABLE.tools.iter().filter(is_new).collect::<Vec<_>>());
    }
    tools
}

/// `commands`, and those of the package scripts and make targets that they run.
pub fn expanded(mut commands: Vec<Simple>) -> Vec<Simple> {
    let (mut done, mut seen) = (0, BTreeSet::new());
    for _ in 0..MAX_EXPANSIONS {
        let inner = commands[done..].iter().flat_map(inner_commands);
        let is_new =
            |simple: &Simple| seen.insert((simple.words.clone(), simple.directory.clone()));
        let inner: Vec<_> = inner.filter(is_new).collect();
        done = commands.len();
        commands.extend(inner);
    }
    commands
}

fn inner_commands(simple: &Simple) -> Vec<Simple> {
    let Some((program, arguments)) = simple.invocation().split_first() else { return Vec::new() };
    let read = |name: &str| {
        let folder = simple.directory.ancestors().find(|folder| folder.join(name).is_file())?;
        let content =
            text::document(&text::read_file(&folder.join(name), MAX_DOCUMENT).ok()?, name).ok()?;
        Some((folder, content))
    };
    let names = arguments.iter().map(|word| if word == "t" { "test" } else { word.as_str() });
    let (folder, texts): (_, Vec<String>) = match program_name(program) {
        "npm" | "pnpm" | "yarn" | "bun" => {
            let Some((folder, manifest)) = read("package.json") else { return Vec::new() };
            let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
            let hooked = names
                .flat_map(|name| [format!("pre{name}"), name.to_owned(), format!("post{name}")]);
            (
                folder,
                hooked
                    .filter_map(|name| manifest["scripts"][name].as_str().map(String::from))
                    .collect(),
            )
        }
        "make" | "gmake" => {
            let Some((folder, makefile)) =
                ["GNUmakefile", "makefile", "Makefile"].into_iter().find_map(read)
            else {
                return Vec::new();
            };
            (folder, names.map(|target| recipe(&makefile, target)).collect())
        }
        _ => return Vec::new(),
    };
    texts.iter().flat_map(|text| command_line::split(text, folder)).collect()
}

/// A target's recipe, with its prerequisites as one more call of make.
fn recipe(makefile: &str, target: &str) -> String {
    let mut lines = makefile.lines();
    let rule = |line: &str| {
        let (targets, prerequisites) = line.split_once(':').filter(|_| !line.starts_with('\t'))?;
        targets
            .split_whitespace()
            .any(|name| name == target)
            .then(|| format!("make {prerequisites}"))
    };
    let Some(prerequisites) = lines.find_map(rule) else { return String::new() };
    let steps = lines.take_while(|line| line.starts_with(['\t', '#']) || line.is_empty());
    let steps =
        steps.map(|line| line.trim_start_matches(['\t', '@', '-', '+']).replace("$(MAKE)", "make"));
    std::iter::once(prerequisites).chain(steps).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_include_and_glob_in_the_table_is_valid() {
        for tool in &TABLE.tools {
            assert!(
                tool.include.iter().all(|name| TABLE.tools.iter().any(|other| other.name == *name)),
                "{}",
                tool.name
            );
            crate::workspace::Globs::new(
                &[tool.protect.clone(), tool.protect_new()].concat(),
                "".as_ref(),
            )
            .unwrap();
        }
    }
}
