//! `outcome-loop grader inspect`.

use anyhow::{Context, Result};
use bytesize::ByteSize;
use serde::Serialize;
use serde_json::Value;

use super::{choice_for_file, shown};
use crate::cli::Shared;
use crate::clock::TimeLimit;
use crate::digest::Digest;
use crate::grader::wasm::manifest::Manifest;
use crate::grader::wasm::packages::Packages;
use crate::grader::wasm::{self, DEFAULT_TIMEOUT};
use crate::job_end::JobEnd;
use crate::record::Status;
use crate::report::console;
use crate::spec::{Checks, Files, GraderSpec, Guest, Settings, Trust};
use crate::text;

const EXAMPLES: &str = "\
The grader is neither run nor compiled. It exits 2 if the sandbox would refuse it.

Examples:
  outcome-loop grader inspect style.wasm     as `--grader wasm:style.wasm` would run it
  outcome-loop grader inspect style          as the configuration would have a job run it
  outcome-loop grader inspect style.wasm --json | jq .imports";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A wasm file or a script, a name from the configuration, or KIND:VALUE
    #[arg(value_name = "GRADER")]
    grader: String,
    /// Also list what it imports
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Serialize)]
struct Findings {
    manifest: Option<Manifest>,
    file: Option<String>,
    digest: Option<Digest>,
    size: Option<u64>,
    kind: Value,
    #[serde(skip)]
    description: String,
    packages: Vec<String>,
    imports: Vec<String>,
    refused_imports: Vec<String>,
    allowed: Allowed,
}

#[derive(Serialize)]
struct Allowed {
    files: Value,
    pinned: Vec<String>,
    network: bool,
    env: Vec<String>,
    allow_exec: Vec<String>,
    allow_model: Vec<String>,
    reuse: bool,
    timeout: TimeLimit,
    max_memory: u64,
    max_output: u64,
    max_handles: usize,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    // Nothing runs here, and what the project's file would grant in a job is what matters.
    let is_defined = (shared.layers(Settings::default(), Trust::Project)?)
        .pick(|settings| settings.graders.get(&args.grader))
        .is_some();
    let path = shared.path(&args.grader)?;
    let is_file = path.exists() || (args.grader.ends_with(".wasm") && !args.grader.contains(':'));
    let choice = if is_file && !is_defined {
        choice_for_file(&path, &shared.directory()?)
    } else {
        args.grader
    };
    let flags = Settings { grader: vec![choice.as_str().into()], ..Settings::default() };
    let layers = shared.layers(flags, Trust::Project)?;
    let findings = Checks::for_grading(&layers, None, None, false)
        .and_then(|checks| Findings::of(&checks.graders[0], &layers.directory))
        .map_err(JobEnd::blame_input)?;
    if shared.json {
        console::print_json(&findings);
    } else {
        findings.print(args.verbose);
    }
    Ok(if findings.refused_imports.is_empty() { 0 } else { Status::Invalid.exit_code() })
}

impl Findings {
    fn of(spec: &GraderSpec, here: &std::path::Path) -> Result<Self> {
        let wasi = spec.wasi().with_context(|| {
            format!("`{}` is no WASI grader, so the sandbox does not apply to it", spec.name)
        })?;
        let (mut imports, mut refused_imports, mut packages) = Default::default();
        let (file, kind, description) = match &wasi.guest {
            Guest::File(file) => {
                let found = wasm::inspect(&file.bytes).with_context(|| shown(&file.path, here))?;
                (imports, refused_imports) = (found.imports, found.refused);
                (Some(file), serde_json::json!(found.kind), found.kind.to_string())
            }
            Guest::Shell(file) => (Some(file), "shell".into(), "a shell script".into()),
            Guest::Python(file) => (Some(file), "python".into(), "a Python script".into()),
            Guest::Function(language, file) => {
                packages = Packages::of(&file.text()?)?.named;
                let kind = format!("{}_function", language.key());
                (Some(file), kind.into(), format!("a {} function", language.name()))
            }
            Guest::Expression => (None, "js_expression".into(), "a JavaScript expression".into()),
            Guest::Code(language) => {
                (None, "code".into(), format!("the answer, run as {}", language.name()))
            }
            Guest::Builtin(builtin) => {
                (None, "builtin".into(), format!("the built-in check `{}`", builtin.name()))
            }
        };
        let sandbox = &wasi.sandbox;
        let quoted = |words: &Vec<String>| text::quote_words(words.iter().map(String::as_str));
        let allowed = Allowed {
            files: match &sandbox.files {
                _ if spec.reads_only_the_answer() => "none".into(),
                Files::All => "all".into(),
                Files::None => "none".into(),
                Files::Only(globs) => globs.clone().into(),
            },
            pinned: spec.pinned.iter().map(|file| shown(&file.path, here)).collect(),
            network: false,
            env: sandbox.env.clone(),
            allow_exec: sandbox.allow_exec.iter().map(quoted).collect(),
            allow_model: sandbox.allow_model.iter().map(|model| model.alias.clone()).collect(),
            reuse: sandbox.reuse,
            timeout: spec.timeout.unwrap_or(DEFAULT_TIMEOUT),
            max_memory: sandbox.max_memory,
            max_output: sandbox.max_output,
            max_handles: sandbox.max_handles,
        };
        Ok(Self {
            manifest: Manifest::of(&wasi.guest)?,
            packages,
            file: file.map(|file| shown(&file.path, here)),
            digest: file.map(|file| file.digest),
            size: file.map(|file| file.bytes.len() as u64),
            kind,
            description,
            imports,
            refused_imports,
            allowed,
        })
    }

    fn print(&self, verbose: bool) {
        if let Some(manifest) = &self.manifest {
            row("purpose", manifest.description.iter().flat_map(|text| text.lines()).take(20));
            row("options", manifest.options.iter().flat_map(properties));
            row("data", manifest.data.iter().flat_map(properties));
            console::print("");
        }
        if let (Some(file), Some(digest), Some(size)) = (&self.file, self.digest, self.size) {
            row("file", [format!("{file} ({})", ByteSize(size))]);
            row("digest", [digest]);
        }
        row("kind", [&self.description]);
        let marked = |import: &String| match self.refused_imports.contains(import) {
            true => format!("REFUSED, not offered by the sandbox: {import}"),
            false => import.clone(),
        };
        row("packages", &self.packages);
        row(
            "imports",
            if verbose { &self.imports } else { &self.refused_imports }.iter().map(marked),
        );

        let allowed = &self.allowed;
        let or_none =
            |items: &[String]| if items.is_empty() { vec!["none".into()] } else { items.to_vec() };
        console::print("\nIt would be allowed:");
        row(
            "files",
            [match allowed.files.as_str() {
                Some("all") => "all of the project, read-only, as /work".into(),
                Some(word) => word.into(),
                None => format!("those that match {}, read-only", allowed.files),
            }],
        );
        row("pinned", &allowed.pinned);
        row("network", ["none"]);
        row("variables", or_none(&allowed.env));
        row("commands", or_none(&allowed.allow_exec));
        row("models", or_none(&allowed.allow_model));
        row("instance", allowed.reuse.then_some("kept from one case to the next"));
        row("time", [allowed.timeout]);
        row("memory", [ByteSize(allowed.max_memory)]);
        row("output", [ByteSize(allowed.max_output)]);
        row("handles", [allowed.max_handles]);
    }
}

/// A line for each key that a schema names, or else the schema as it is.
fn properties(schema: &Value) -> Vec<String> {
    let Some(properties) = schema["properties"].as_object() else {
        return vec![schema.to_string()];
    };
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let line = |(name, rule): (&String, &Value)| {
        let need = if required.iter().any(|key| key == name) { "required" } else { "optional" };
        let facts: Vec<_> = rule["type"].as_str().into_iter().chain([need]).collect();
        let about = rule["description"].as_str().map(|text| format!(": {text}"));
        format!("{name} ({}){}", facts.join(", "), about.unwrap_or_default())
    };
    properties.iter().map(line).collect()
}

/// One line for each value, so that a name in the file can't pass for a row of ours.
fn row(mut label: &str, values: impl IntoIterator<Item = impl ToString>) {
    for value in values {
        console::print(&format!("{label:<10} {}", text::one_line(&value.to_string(), 300)));
        label = "";
    }
}
