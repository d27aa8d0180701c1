//! `outcome-loop grader add`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use url::Url;

use super::{built_file, guest_of, kind_of_file, replace_file, shell_word, shown, write_file};
use crate::authoring;
use crate::authoring::registration::{self, Definition};
use crate::cli::Shared;
use crate::digest::Digest;
use crate::git;
use crate::grader::wasm;
use crate::grader::wasm::manifest::Manifest;
use crate::grader::wasm::packages::Packages;
use crate::job_end::JobEnd;
use crate::report::console;
use crate::spec::{self, CONFIG_FILE, Guest, MAX_WASM_FILE, PinnedFile};
use crate::text::{self, MAX_DOCUMENT};
use crate::workspace::Globs;

/// Beside the configuration. It holds the graders that came from outside the project.
const COPIES: &str = "graders";

const EXAMPLES: &str = "\
A download, or a file outside the project, is copied to graders/ beside the configuration.

Examples:
  outcome-loop grader add exact exact.py
  outcome-loop grader add changelog changelog/grader.wasm --files CHANGELOG.md
  outcome-loop grader add tone https://example.com/tone.wasm --options '{\"formal\": true}'
  outcome-loop grader add style style.wasm --force       after a rebuild";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The name by which --grader will select it
    name: String,
    /// A wasm file or a script, a built grader's folder, or an address
    #[arg(value_name = "PATH_OR_URL")]
    source: String,
    /// What it may read: all, none, or a glob; repeat for more globs [default: none]
    #[arg(long, value_name = "WHAT")]
    files: Vec<String>,
    /// What it gets as its options
    #[arg(long, value_name = "JSON", value_parser = crate::cli::json)]
    options: Option<Value>,
    /// Refuse it unless it has this digest
    #[arg(long, value_name = "DIGEST")]
    sha256: Option<Digest>,
    /// Record it even though the name stands for other bytes; its other settings stay
    #[arg(long)]
    force: bool,
}

/// The configuration, as it is on disk.
struct Config {
    path: PathBuf,
    project: PathBuf,
    saved: Vec<u8>,
    source: String,
}

struct Candidate {
    bytes: Vec<u8>,
    digest: Digest,
    /// Its key in the configuration.
    kind: &'static str,
    /// Where it is, or where its copy goes.
    path: PathBuf,
    needs_copy: bool,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let here = shared.directory()?;
    check_name(&args.name).map_err(JobEnd::blame_input)?;
    let config = Config::read(shared).map_err(JobEnd::blame_input)?;
    let candidate = Candidate::fetch(&args, &config, shared).map_err(JobEnd::blame_input)?;
    let definition = define(&args, &candidate, &config).map_err(JobEnd::blame_input)?;
    let file = PinnedFile::of(candidate.path.clone(), candidate.bytes.clone());
    let guest = guest_of(candidate.kind, file);
    check_manifest(&guest, args.options.as_ref()).map_err(JobEnd::blame_input)?;
    let edited = registration::with_grader(&config.source, &args.name, &definition)
        .with_context(|| format!("cannot edit {}", shown(&config.path, &here)))
        .map_err(JobEnd::blame_input)?;
    if candidate.needs_copy {
        write_file(&candidate.path, &candidate.bytes, shared)?;
    }
    config.write(&edited).with_context(|| format!("cannot write {}", config.path.display()))?;

    // It is recorded all the same, since another machine may have what this one lacks.
    if let Err(error) = wasm::compile_ahead(&guest, console::say, &shared.context) {
        shared.context.check()?;
        console::warning(&format!("it can't run here yet: {error:#}"));
    }

    if let Guest::Function(_, file) = &guest
        && Packages::of(&file.text()?).is_ok_and(|packages| packages.lack_hashes())
    {
        let file = shell_word(shown(&file.path, &here));
        console::warning(&format!(
            "its digest does not cover its packages; run `outcome-loop grader build {file}`, and add it again with --force"
        ));
    }

    if shared.json {
        console::print_json(&serde_json::json!({
            "name": args.name,
            "config": config.path.display().to_string(),
            "file": candidate.path.display().to_string(),
            "digest": candidate.digest,
            "definition": definition,
        }));
        return Ok(0);
    }
    console::print(&format!("Recorded `{}` in {}:", args.name, shown(&config.path, &here)));
    for (key, value) in &definition {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        console::print(&format!("  {key}: {value}"));
    }
    if args.files.is_empty() && definition.get("files").is_some_and(|files| files == "none") {
        console::print(
            "It can read no files. To show it some, add it again with --files GLOB or --files all.",
        );
    }
    console::print(&format!("Select it with --grader {}.", shell_word(&args.name)));
    Ok(0)
}

fn check_manifest(guest: &Guest, options: Option<&Value>) -> Result<()> {
    let manifest = Manifest::of(guest)?.unwrap_or_default();
    options.map_or(Ok(()), |options| manifest.check_names(guest, &mut options.clone()))
}

fn check_name(name: &str) -> Result<()> {
    ensure!(
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)),
        "`{name}` can't be a grader's name; use letters, digits, `-`, `_` and `.`"
    );
    ensure!(
        !spec::names_a_kind(name),
        "`{name}` is a built-in kind of grader; choose another name"
    );
    Ok(())
}

fn define(args: &Args, candidate: &Candidate, config: &Config) -> Result<Definition> {
    let Args { name, force, .. } = args;
    let mut definition = match registration::definition_in(&config.source, name) {
        Some(earlier) if earlier.contains_key(candidate.kind) => {
            ensure_same(args, candidate, &earlier, config)?;
            earlier
        }
        Some(_) if !force => bail!("`{name}` is defined already; pass --force to replace it"),
        _ => Definition::new(),
    };
    let is_new = definition.is_empty();
    if candidate.needs_copy && !force && candidate.path.symlink_metadata().is_ok() {
        let there = Digest::of(text::read_file(&candidate.path, MAX_WASM_FILE)?);
        ensure!(
            there == candidate.digest,
            "{} has the digest {there}, and the new file has {}; pass --force to replace it",
            candidate.path.display(),
            candidate.digest
        );
    }
    let path = relative(&candidate.path, config.folder());
    definition
        .insert(candidate.kind.into(), path.to_str().context("its path is not UTF-8")?.into());
    definition.insert("sha256".into(), candidate.digest.to_string().into());
    let files = match &args.files[..] {
        [] => is_new.then(|| "none".into()),
        [word] if word == "all" || word == "none" => Some(word.as_str().into()),
        globs => Some(Globs::new(globs, Path::new("")).map(|_| globs.into())?),
    };
    definition.extend(files.map(|files| ("files".into(), files)));
    if let Some(options) = &args.options {
        ensure!(options.is_object(), "--options takes a JSON object");
        definition.insert("options".into(), options.clone());
    }
    Ok(definition)
}

/// Only --force lets a name stand for other bytes than before.
fn ensure_same(args: &Args, new: &Candidate, earlier: &Definition, config: &Config) -> Result<()> {
    let name = &args.name;
    let recorded = earlier.get("sha256").and_then(|digest| digest.as_str()?.parse::<Digest>().ok());
    let file = earlier[new.kind].as_str().unwrap_or_default();
    match recorded {
        _ if args.force => {}
        Some(recorded) => ensure!(
            recorded == new.digest,
            "`{name}` is recorded with the digest {recorded}, but the new file has {}; pass --force if you trust it",
            new.digest
        ),
        None => ensure!(
            crate::dirs::resolve(config.folder(), file) == new.path,
            "`{name}` is defined already, as {file}; pass --force to replace it"
        ),
    }
    Ok(())
}

fn relative(path: &Path, folder: &Path) -> PathBuf {
    let climbs = folder.ancestors().take_while(|above| !path.starts_with(above)).count();
    let shared = folder.components().count() - climbs;
    Path::new(&"../".repeat(climbs)).join(path.components().skip(shared).collect::<PathBuf>())
}

impl Candidate {
    fn fetch(args: &Args, config: &Config, shared: &Shared) -> Result<Self> {
        let url =
            Url::parse(&args.source).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let (bytes, origin) = match &url {
            Some(url) => {
                let bytes =
                    authoring::download(url, MAX_WASM_FILE, args.sha256.is_some(), &shared.context);
                // The host failed here, not the user's input.
                (
                    bytes.map_err(|error| anyhow::Error::from(JobEnd::from_error(&error)))?,
                    url.path().into(),
                )
            }
            None => {
                let path = built_file(&shared.path(&args.source)?);
                (text::read_file(&path, MAX_WASM_FILE)?, path.canonicalize()?)
            }
        };
        let digest = Digest::of(&bytes);
        if let Some(wanted) = args.sha256.filter(|wanted| *wanted != digest) {
            bail!("the file has the digest {digest}, but --sha256 asks for {wanted}");
        }
        let kind = kind_of_file(&origin, &bytes);
        let ending = if kind != "wasm" {
            let script = text::document(&bytes, "the script")?;
            ensure!(!script.trim().is_empty(), "the script is empty, so it would pass anything");
            origin.extension().unwrap_or_default().to_string_lossy()
        } else {
            let checked = wasm::inspect(&bytes).and_then(|found| found.check_imports());
            checked.with_context(|| format!("cannot add {}", origin.display()))?;
            "wasm".into()
        };
        // `grade` follows no path out of the project, and neither could another checkout.
        let needs_copy = url.is_some() || !origin.starts_with(&config.project);
        let copy = config.folder().join(COPIES).join(format!("{}.{ending}", args.name));
        Ok(Self { bytes, digest, kind, path: if needs_copy { copy } else { origin }, needs_copy })
    }
}

impl Config {
    /// The file that a job started here would read, else a new one here.
    fn read(shared: &Shared) -> Result<Self> {
        let here = shared.directory()?;
        let project = git::project_root(&here);
        let within = here.ancestors().take_while(|folder| folder.starts_with(&project));
        let found = within
            .map(|folder| folder.join(CONFIG_FILE))
            .find(|file| file.symlink_metadata().is_ok());
        let path = match &shared.config {
            Some(typed) => shared.path(typed)?,
            None => found.unwrap_or_else(|| here.join(CONFIG_FILE)),
        };
        let folder = path.parent().unwrap_or(&path).canonicalize();
        let folder = folder.with_context(|| format!("{} is in no folder", path.display()))?;
        let path = folder.join(path.file_name().unwrap_or_default());
        let mut saved = Vec::new();
        if path.symlink_metadata().is_ok() {
            saved = text::read_file(&path, MAX_DOCUMENT)?;
            ensure!(
                shared.config.is_some() || path.canonicalize()?.starts_with(&project),
                "{0} is a symlink out of the project; pass `--config {0}` to edit it",
                shown(&path, &here)
            );
        }
        let source = text::document(&saved, path.display())?;
        spec::parse_settings(&source, &shown(&path, &here))?;
        Ok(Self { project: git::project_root(&folder), path, saved, source })
    }

    fn folder(&self) -> &Path {
        self.path.parent().expect("a file lies in a folder")
    }

    /// With the BOM and the line ends that the file had.
    fn write(&self, edited: &str) -> Result<()> {
        let saved = str::from_utf8(&self.saved)?;
        let bom = if saved.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let line_end = if saved.contains("\r\n") { "\r\n" } else { "\n" };
        replace_file(&self.path, format!("{bom}{}", edited.replace('\n', line_end)).as_bytes())
    }
}
