//! The packages that a Python function names. pip unpacks their wheels once, and runs none of
//! their code. From then on they are pinned files like any other.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use regex::Regex;
use serde_json::Value;

use super::comment_block;
use crate::context::RunContext;
use crate::digest::Digest;
use crate::job_end::JobEnd;
use crate::process::Child;
use crate::spec::{GraderSpec, Guest, Interpreter, PinnedFile};
use crate::{dirs, text};

/// Where their pinned files claim to lie, so that a job's pin is the same on every machine.
const FOLDER: &str = "/python-packages";
const MAX_BYTES: u64 = 128 << 20;
/// One platform for all machines, so that the hashes hold on each. Wheels with native code are
/// taken too, since many packages can do without it.
const PIP_INSTALL: &str = "-m pip install --target site --report report.json -r requirements.txt \
    --only-binary=:all: --python-version 3.14 --platform manylinux2014_x86_64 \
    --platform manylinux_2_28_x86_64 --no-compile --no-input --disable-pip-version-check --quiet";

/// A name with versions. An address, a path or one of pip's options could make it run code.
static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    let version = r"[<>=!~]=?=? *[\w.*+!]+";
    let pattern =
        format!(r"(?-u)^[A-Za-z0-9][\w.-]*(\[[\w ,-]+\])? *({version}( *, *{version})*)?$");
    Regex::new(&pattern).expect("it is valid")
});

/// What a script asks for.
pub struct Packages {
    pub named: Vec<String>,
    /// Every package, as `NAME==VERSION sha256:HASH`. Empty until `grader build` records them.
    hashes: Vec<String>,
}

pub fn are_pinned(spec: &GraderSpec) -> bool {
    spec.pinned.last().is_some_and(|file| file.path.starts_with(FOLDER))
}

pub fn guest_folder(root: &Path) -> String {
    PinnedFile::of(FOLDER.into(), Vec::new()).guest_path(root)
}

/// Adds the files of the grader's packages to its pinned files, unless they are there.
pub fn pin(spec: &mut GraderSpec, context: &RunContext) -> Result<()> {
    let Some(Guest::Function(Interpreter::Python, script)) = spec.wasi().map(|wasi| &wasi.guest)
    else {
        return Ok(());
    };
    let packages = Packages::of(&script.text()?).map_err(JobEnd::blame_input)?;
    if !packages.named.is_empty() && !are_pinned(spec) {
        let files = packages.install(context).and_then(|folder| read(&folder.join("site")));
        // The machine or the package is at fault here, not what the user typed.
        spec.pinned.extend(files.map_err(|error| JobEnd::from_error(&error))?);
    }
    Ok(())
}

/// The script with a block that records each package's version and hash. One that is current stays.
pub fn with_hashes(script: &str, context: &RunContext) -> Result<String> {
    let named = Packages::named_in(script).map_err(JobEnd::blame_input)?;
    if let Ok(packages) = Packages::of(script)
        && !packages.lack_hashes()
    {
        if !named.is_empty() {
            packages.install(context)?;
        }
        return Ok(script.to_owned());
    }
    let mut lines = Vec::new();
    if !named.is_empty() {
        let packages = Packages { named, hashes: Vec::new() };
        let hashes = fs::read_to_string(packages.install(context)?.join("hashes"))?;
        lines.extend(["/// hashes".into(), packages.heading()]);
        lines.extend(hashes.lines().map(String::from).chain(["///".into()]));
    }
    let line_end = if script.contains("\r\n") { "\r\n" } else { "\n" };
    let block: String = lines.iter().map(|line| format!("# {line}{line_end}")).collect();
    let mut script = script.to_owned();
    match (comment_block::find(&script, "hashes")?, comment_block::find(&script, "script")?) {
        (Some(old), _) => script.replace_range(old.range, &block),
        // A blank line keeps other tools from reading both blocks as one.
        (_, named) => {
            let end = named.map_or(0, |named| named.range.end);
            script.insert_str(end, &format!("{line_end}{block}"));
        }
    }
    // With hashes they have another place in the cache, and the next run may be offline.
    if !lines.is_empty() {
        Packages::of(&script)?.install(context)?;
    }
    Ok(script)
}

impl Packages {
    pub fn of(script: &str) -> Result<Self> {
        let mut packages = Self { named: Self::named_in(script)?, hashes: Vec::new() };
        let Some(block) = comment_block::find(script, "hashes")? else { return Ok(packages) };
        let mut lines = block.content.lines().filter(|line| !line.is_empty());
        let is_current = lines.next() == Some(&packages.heading());
        packages.hashes = lines.map(String::from).collect();
        let is_valid = |line: &String| {
            let parts = line.split_once(' ');
            parts.is_some_and(|(name, hash)| {
                REQUIREMENT.is_match(name) && hash.parse::<Digest>().is_ok()
            })
        };
        ensure!(
            is_current && packages.hashes.iter().all(is_valid),
            "its `/// hashes` block does not fit its dependencies; run `outcome-loop grader build` on it"
        );
        Ok(packages)
    }

    fn named_in(script: &str) -> Result<Vec<String>> {
        let Some(block) = comment_block::find(script, "script")? else { return Ok(Vec::new()) };
        let table: toml_edit::DocumentMut =
            block.content.parse().context("its `/// script` block is not TOML")?;
        let Some(list) = table.get("dependencies") else { return Ok(Vec::new()) };
        let named = list.as_array().context("its `dependencies` must be a list")?.iter();
        let checked = named.map(|item| match item.as_str().map(str::trim) {
            Some(name) if REQUIREMENT.is_match(name) => Ok(name.to_owned()),
            _ => bail!(
                "its dependency {} is not a package's name with a version, such as \"sympy>=1.12\"",
                text::one_line(item.to_string().trim(), 80)
            ),
        });
        checked.collect()
    }

    pub fn lack_hashes(&self) -> bool {
        !self.named.is_empty() && self.hashes.is_empty()
    }

    fn heading(&self) -> String {
        format!("for {}", self.named.join("; "))
    }

    /// The folder in the cache that holds `site` and `hashes`.
    fn install(&self, context: &RunContext) -> Result<PathBuf> {
        let requirements = match self.hashes.is_empty() {
            true => self.named.join("\n"),
            false => self.hashes.join("\n").replace(" sha256:", " --hash=sha256:"),
        };
        let cache = dirs::own(&dirs::cache()?.join("python-packages"))?;
        let folder = cache.join(Digest::of(&requirements).hex());
        if folder.exists() {
            return Ok(folder);
        }
        let names = text::list_some(&self.named, 5);
        context.observer.progress(&format!("installing {names}; later runs reuse the result"));
        let temp = tempfile::tempdir_in(&cache)?;
        fs::write(temp.path().join("requirements.txt"), requirements)?;
        let words: Vec<_> = ["python3"].into_iter().chain(PIP_INSTALL.split_whitespace()).collect();
        let pip =
            Child::new(&words, temp.path()).without_env(&["PIP_USER", "PIP_REQUIRE_VIRTUALENV"]);
        let pip = pip.run(context).context("a grader's packages need python3 with pip")?;
        let advice = match pip.log.text().contains("DO NOT MATCH THE HASHES") {
            true => "If you trust the new files, remove the `/// hashes` block and build it again",
            false => {
                "Each package must have a wheel for Python 3.14; if one is only there as source, \
                 `pin` a copy or use a `command:` grader"
            }
        };
        ensure!(
            pip.succeeded(),
            "cannot install {names}. {advice}. pip said:\n{}",
            text::excerpt(pip.log.text().trim(), 2000)
        );
        let report = serde_json::from_slice(&fs::read(temp.path().join("report.json"))?)?;
        fs::write(temp.path().join("hashes"), hashes_in(&report).context("pip named no hashes")?)?;
        // It fails if another process was quicker.
        let moved = fs::rename(temp.path(), &folder);
        moved.or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
        Ok(folder)
    }
}

fn hashes_in(report: &Value) -> Option<String> {
    let line = |package: &Value| {
        let about = |key: &str| package["metadata"][key].as_str();
        let hash = package["download_info"]["archive_info"]["hashes"]["sha256"].as_str()?;
        Some(format!("{}=={} sha256:{hash}\n", about("name")?, about("version")?))
    };
    let mut lines: Vec<_> =
        report["install"].as_array()?.iter().map(line).collect::<Option<_>>()?;
    lines.sort();
    Some(lines.concat())
}

/// Native code is pinned as an empty file, so that the guest can name it when it is missed.
fn read(site: &Path) -> Result<Vec<PinnedFile>> {
    let (mut files, mut size) = (Vec::new(), 0);
    let mut walk = ignore::WalkBuilder::new(site);
    for entry in walk.standard_filters(false).sort_by_file_name(Ord::cmp).build() {
        let entry = entry?;
        let (path, name) = (entry.path().strip_prefix(site)?, entry.file_name().to_string_lossy());
        // These two name the interpreter that pip ran in.
        if !entry.path().is_file() || path.starts_with("bin") || name == "RECORD" {
            continue;
        }
        let is_native = name.ends_with(".so") || name.contains(".so.");
        let bytes = if is_native { Vec::new() } else { text::read_file(entry.path(), MAX_BYTES)? };
        size += bytes.len() as u64;
        ensure!(size <= MAX_BYTES, "its packages are larger than {}", ByteSize(MAX_BYTES));
        files.push(PinnedFile::of(Path::new(FOLDER).join(path), bytes));
    }
    Ok(files)
}
