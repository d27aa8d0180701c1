//! Answer jobs that differ only in their task and data, on one pin and one budget.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};

use super::Audience;
use super::worker::LoadedJob;
use crate::context::RunContext;
use crate::digest::Digest;
use crate::job_end::JobEnd;
use crate::record::{Cause, JobResult, dollars};
use crate::spec::{JobSpec, OnQuota};
use crate::store::Store;

pub struct Batch {
    pub spec: JobSpec,
    loaded: LoadedJob,
    store: Store,
    shared: Arc<Shared>,
    /// Why no more jobs are started.
    refusal: OnceLock<String>,
}

#[derive(Default)]
pub struct Shared {
    spent: Mutex<f64>,
    pin: OnceLock<Digest>,
}

impl Batch {
    pub fn load(mut spec: JobSpec, context: &RunContext) -> Result<Self> {
        if !spec.isolation.works_on_copy() {
            let message = "the jobs of a batch run side by side, so each needs a copy; drop `--isolation in-place`";
            return Err(JobEnd::invalid(message));
        }
        spec.apply = false;
        // Nobody could approve so many jobs one by one.
        spec.quota.on_refusal.get_or_insert(OnQuota::Fail);
        let loaded = super::load(&mut spec, context)?;
        let (shared, refusal) = Default::default();
        Ok(Self { spec, loaded, store: Store::open()?, shared, refusal })
    }

    pub fn run(&self, task: String, data: Option<&str>, audience: Audience) -> Result<JobResult> {
        let spent = self.shared.spent();
        if let Some(budget) = self.spec.limits.budget.filter(|budget| spent >= *budget) {
            let (budget, spent) = (dollars(budget), dollars(spent));
            bail!("the budget of {budget} ran out, with {spent} spent; raise --budget");
        }
        if let Some(refusal) = self.refusal.get() {
            bail!("it was not started, since {refusal}");
        }
        let rubric = self.spec.checks.rubric.as_deref().unwrap_or_default();
        for check in &self.loaded.checks {
            check.require_able(rubric, data).context("it was not started")?;
        }
        let spec = JobSpec { task: Some(task), data: data.map(String::from), ..self.spec.clone() };
        let shared = Some(self.shared.clone());
        let result = super::start_loaded(spec, &self.loaded, &self.store, audience, shared)?;
        if result.summary.cause == Some(Cause::Quota) {
            let _ = self.refusal.set(result.summary.error.clone().unwrap_or_default());
        }
        Ok(result)
    }
}

impl Shared {
    pub fn spent(&self) -> f64 {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn spend(&self, usd: f64) {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner) += usd;
    }

    /// The graders are loaded once, but the protected files of a project are read for each job.
    pub fn require_pin(&self, pin: Digest) -> Result<()> {
        ensure!(
            *self.pin.get_or_init(|| pin) == pin,
            "a protected file has changed since the batch began; undo that, and use --resume"
        );
        Ok(())
    }
}
