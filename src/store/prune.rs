//! Frees old jobs, and the blobs that no job needs.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use regex::bytes::Regex;
use serde::Serialize;

use super::{RESERVE, Store};
use crate::clock;

type BaselineOf<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>>;

#[derive(Default, Serialize)]
pub struct Pruned {
    pub jobs: Vec<String>,
    pub blobs: usize,
    pub bytes: u64,
    /// A running job may be about to refer to any blob, so none was freed.
    pub blobs_in_use: bool,
}

impl Store {
    /// `baseline_of` gives the listing of a job's starting files, which only `job` can read.
    pub fn prune(
        &self,
        older_than: Duration,
        dry_run: bool,
        baseline_of: BaselineOf,
    ) -> Result<Pruned> {
        self.mark_dead_jobs()?;
        let before = u128::from(clock::now_ms()).saturating_sub(older_than.as_millis()) as i64;
        let old = "SELECT id FROM jobs WHERE parent IS NULL AND started <= ? AND status NOT IN ('running', 'paused')";
        let mut pruned = Pruned { jobs: self.texts(old, [before])?, ..Pruned::default() };
        if dry_run {
            return Ok(pruned);
        }
        // A disk with just enough room to open the store may have none to change it.
        let _ = fs::remove_file(self.root.join(RESERVE));
        let freed = self.free(&mut pruned, baseline_of);
        self.hold_room_back();
        freed.map(|()| pruned)
    }

    fn free(&self, pruned: &mut Pruned, baseline_of: BaselineOf) -> Result<()> {
        pruned.jobs.retain(|job| self.remove_job(job).is_ok());
        let lock = self.blobs_lock()?;
        pruned.blobs_in_use = lock.try_lock().is_err();
        if pruned.blobs_in_use {
            return Ok(());
        }
        let needed = self.needed_blobs(baseline_of)?;
        let files = ignore::WalkBuilder::new(self.blobs.root()).standard_filters(false).build();
        for file in
            files.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        {
            if !needed.contains(file.path()) {
                pruned.bytes += file.metadata()?.len();
                pruned.blobs += 1;
                fs::remove_file(file.path())?;
            }
        }
        let jobs: HashSet<_> = self.texts("SELECT id FROM jobs", [])?.into_iter().collect();
        for folder in fs::read_dir(self.root.join("jobs")).into_iter().flatten().flatten() {
            if !jobs.contains(&*folder.file_name().to_string_lossy()) {
                fs::remove_dir_all(folder.path())?;
            }
        }
        self.database().execute_batch("VACUUM")?;
        Ok(())
    }

    fn remove_job(&self, job: &str) -> Result<()> {
        let _lock = self.lock(job)?;
        self.write("DELETE FROM jobs WHERE id = ?", [job])?;
        Ok(fs::remove_dir_all(self.job_dir(job))?)
    }

    /// Any digest in a record counts, so a new kind of reference can't be overlooked.
    fn needed_blobs(&self, baseline_of: BaselineOf) -> Result<HashSet<PathBuf>> {
        let pattern = Regex::new("sha256:[0-9a-f]{64}").expect("a valid pattern");
        let mut needed = HashSet::new();
        let mut collect = |text: &[u8]| -> Result<()> {
            for found in pattern.find_iter(text) {
                needed.insert(self.blobs.path(str::from_utf8(found.as_bytes())?.parse()?));
            }
            Ok(())
        };
        for job in self.texts("SELECT id FROM jobs", [])? {
            let records = "SELECT plan FROM plans WHERE job = ?1 UNION ALL SELECT record FROM rounds WHERE job = ?1";
            for record in self.texts(records, [&job])? {
                collect(record.as_bytes())?;
            }
            collect(&baseline_of(&job)?)?;
        }
        Ok(needed)
    }
}
