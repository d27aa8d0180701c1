//! `outcome-loop grader list`.

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::Value;

use crate::cli::Shared;
use crate::report::console;
use crate::spec::builtin::Builtin;
use crate::spec::yaml::TextOr;
use crate::spec::{Layers, Settings, Trust};
use crate::text;

const EXAMPLES: &str = "\
Examples:
  outcome-loop grader list
  outcome-loop grader list --json | jq -r '.configured[].name'";

/// The name, what follows it in `--grader`, and when it passes.
const OTHER_KINDS: [(&str, &str, &str); 11] = [
    ("code", ":{…}", "the answer, run as Python or JavaScript, passes the given tests"),
    ("python", ":FILE", "its function `grade` says so"),
    ("js", ":FILE", "its function `grade`, or an expression in the file's place, says so"),
    ("wasm", ":FILE", "a WASI component or module says so"),
    ("verify", ":FILE", "a shell or Python script exits 0, in the sandbox"),
    ("exit_code", "", "the command exited 0; the default"),
    ("command", ":CMD", "a native command exits 0"),
    ("judge", ":MODEL", "a model finds that the work meets the rubric"),
    ("review", "[:AGENT]", "a coding agent finds no shortcut in the changes"),
    ("codex", "", "Codex reviews the work and passes it"),
    ("reviewer", ":FILE", "the agent in that file reviews the work and passes it"),
];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

#[derive(Serialize)]
struct Kind {
    name: &'static str,
    usage: String,
    passes_when: &'static str,
    options: &'static [&'static str],
}

#[derive(Serialize)]
struct Configured<'a> {
    name: &'a str,
    grader: String,
    options: Option<&'a Value>,
    sha256: Option<&'a str>,
    defined_in: &'a str,
}

pub fn run(_: Args, shared: &Shared) -> Result<u8> {
    // Nothing runs here, so the file is shown as a job would read it.
    let layers = shared.layers(Settings::default(), Trust::Project)?;
    let (kinds, configured) = (kinds(), configured(&layers));
    if shared.json {
        console::print_json(&serde_json::json!({"kinds": kinds, "configured": configured}));
        return Ok(0);
    }
    let print = |first: &str, second: &str| console::print(&format!("  {first:<16} {second}"));
    console::print("Each passes when:");
    for kind in kinds {
        print(&kind.usage, kind.passes_when);
        if !kind.options.is_empty() {
            print("", &format!("options: {}", kind.options.join(", ")));
        }
    }
    if configured.is_empty() {
        console::print("\nThe configuration defines none; `outcome-loop grader add` records one.");
    } else {
        console::print("\nFrom the configuration:");
    }
    for grader in configured {
        let about = format!("{} (in {})", text::one_line(&grader.grader, 200), grader.defined_in);
        print(&text::one_line(grader.name, 80), &about);
        if let Some(options) = grader.options {
            print("", &format!("options: {options}"));
        }
    }
    Ok(0)
}

fn kinds() -> Vec<Kind> {
    let builtins = Builtin::ALL.map(|builtin| Kind {
        name: builtin.name(),
        usage: format!("{}:{{…}}", builtin.name()),
        passes_when: builtin.purpose(),
        options: builtin.options(),
    });
    let others = OTHER_KINDS.map(|(name, value, passes_when)| Kind {
        name,
        usage: format!("{name}{value}"),
        passes_when,
        options: if name == "code" { &["language", "tests", "prefix", "timeout"] } else { &[] },
    });
    builtins.into_iter().chain(others).collect()
}

fn configured(layers: &Layers) -> Vec<Configured<'_>> {
    let names: IndexSet<_> =
        layers.settings().flat_map(|settings| settings.graders.keys()).collect();
    let listed = names.into_iter().filter_map(|name| {
        let (choice, origin) = layers.find(|settings| settings.graders.get(name))?;
        let (grader, options, sha256) = match choice {
            TextOr::Text(text) => (text.clone(), None, None),
            TextOr::Mapping(definition) => (
                definition.labels().pop()?,
                definition.options.as_ref(),
                definition.sha256.as_deref(),
            ),
        };
        Some(Configured { name, grader, options, sha256, defined_in: &origin.name })
    });
    listed.collect()
}
