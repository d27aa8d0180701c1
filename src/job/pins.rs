//! Puts a job's checks into the store, and sees that they stay as they were.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::clock;
use crate::digest::Digest;
use crate::job_end::JobEnd;
use crate::record::RelPath;
use crate::spec::JobSpec;
use crate::store::Blobs;
use crate::workspace::{Baseline, Stat};

/// A file that changed this recently may change again without a new ctime.
const CLOCK_TICK_MS: i64 = 20;

/// Returns the manifest. Its names and digests don't depend on where the project lies.
pub fn save(
    spec: &mut JobSpec,
    baseline: &Baseline,
    blobs: &Blobs,
) -> Result<BTreeMap<String, Digest>> {
    let mut manifest = BTreeMap::new();
    let project = spec.project.clone();
    for file in spec.pinned_files() {
        let digest = blobs.put(&file.bytes)?;
        let mut label = file.label(&project);
        while manifest.get(&label).is_some_and(|other| *other != digest) {
            label.push('\'');
        }
        manifest.insert(label, digest);
    }
    let scripts =
        |(name, _): &(String, _)| spec.protection.rules.scripts.contains(&RelPath::new(name));
    manifest.extend(baseline.pins().into_iter().filter(scripts));
    let graders = spec
        .checks
        .graders
        .iter()
        .map(|grader| (&grader.name, grader.options(), grader.model().map(|model| model.id())));
    let choice = (spec.command(), graders.collect::<Vec<_>>());
    manifest.insert("(command and graders)".into(), Digest::of_json(&choice));
    manifest.insert("(ignore rules)".into(), baseline.ignore_rules_digest());
    manifest.insert("(protected files)".into(), Digest::of_json(&baseline.pins()));
    manifest.extend(spec.checks.rubric.as_ref().map(|text| ("(rubric)".into(), Digest::of(text))));
    Ok(manifest)
}

/// Gives a stored spec its files' content again.
pub fn load(spec: &mut JobSpec, blobs: &Blobs) -> Result<()> {
    for file in spec.pinned_files() {
        file.bytes = blobs.get(file.digest)?.into();
    }
    Ok(())
}

/// The stored copies of everything that a job has pinned.
pub struct Pins(Vec<(String, PathBuf, Digest)>);

impl Pins {
    pub fn of(spec: &mut JobSpec, baseline: &Baseline, blobs: &Blobs) -> Self {
        let loaded = spec.pinned_files().into_iter();
        let loaded = loaded.map(|file| (file.path.display().to_string(), file.digest));
        let all = loaded.chain(baseline.pins());
        Self(all.map(|(name, digest)| (name, blobs.path(digest), digest)).collect())
    }

    pub fn verify(&self, hashes: &mut Hashes) -> Result<()> {
        match self.0.iter().find(|(_, copy, digest)| hashes.of(copy) != Some(*digest)) {
            Some((name, copy, _)) => Err(JobEnd::tampered(format!(
                "the pinned copy of {name} was changed or removed ({}); find out what wrote to \
                 the store, then start a new job",
                copy.display()
            ))),
            None => Ok(()),
        }
    }
}

/// Hashes a file again only once its inode or times have changed.
#[derive(Default)]
pub struct Hashes(HashMap<PathBuf, (Stat, Digest)>);

impl Hashes {
    /// None unless `path` leads to a regular file that can be read.
    pub fn of(&mut self, path: &Path) -> Option<Digest> {
        let stat = Some(Stat::from(rustix::fs::stat(path).ok()?)).filter(Stat::is_file)?;
        if let Some((_, digest)) = self.0.get(path).filter(|(known, _)| *known == stat) {
            return Some(*digest);
        }
        let is_at_rest = clock::now_ms() as i64 - stat.ctime_ns / 1_000_000 > CLOCK_TICK_MS;
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
        let digest = Digest::of_reader(file).ok()?;
        if is_at_rest {
            self.0.insert(path.to_owned(), (stat, digest));
        }
        Some(digest)
    }
}
