//! What is the same in every call of a grader: its limits, options, pinned files and grants.

use std::env::VarError;

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use serde_json::json;

use super::packages;
use crate::clock::TimeLimit;
use crate::model::Model;
use crate::process::secrets;
use crate::spec::builtin::Builtin;
use crate::spec::{Files, GraderSpec, Guest, PinnedFile, Sandbox, WasiSpec};

pub const DEFAULT_TIMEOUT: TimeLimit = TimeLimit::seconds(30);

pub struct Grant {
    pub guest: Guest,
    pub sandbox: Sandbox,
    pub timeout: TimeLimit,
    /// JSON.
    pub options: String,
    /// By the path at which the guest finds each.
    pub pinned: IndexMap<String, PinnedFile>,
    pub models: Vec<Model>,
    /// It is ours, sees no file and remembers nothing, so an instance can serve again.
    pub is_stateless: bool,
    pub env: Vec<(String, String)>,
    /// Our own guests never open a FIFO, so their file calls can skip the thread pool.
    pub is_ours: bool,
}

impl Grant {
    pub fn new(spec: &GraderSpec, wasi: &WasiSpec) -> Result<Self> {
        let (guest, mut sandbox) = (wasi.guest.clone(), wasi.sandbox.clone());
        if spec.reads_only_the_answer() {
            sandbox.files = Files::None;
        }
        let env = sandbox.env.iter().filter_map(|name| match std::env::var(name) {
            Ok(value) => Some(Ok((name.clone(), secrets::without_keys(&value)))),
            Err(VarError::NotPresent) => None,
            Err(_) => Some(Err(anyhow!("{name} is not UTF-8 text, so WASI can't pass it on"))),
        });
        let script = guest.file().filter(|_| !matches!(guest, Guest::File(_)));
        let mut pinned = IndexMap::new();
        for file in script.into_iter().chain(&spec.pinned) {
            pinned.entry(file.guest_path(&sandbox.pinned_from)).or_insert_with(|| file.clone());
        }
        let mut options = wasi.options.clone();
        match guest {
            Guest::Code(_) => {
                (options, pinned) = (json!({"$run": {"mode": "code"}}), IndexMap::new());
            }
            Guest::Function(..) if packages::are_pinned(spec) => {
                options["$run"]["packages"] = packages::guest_folder(&sandbox.pinned_from).into();
            }
            _ => {}
        }
        Ok(Self {
            env: env.collect::<Result<_>>()?,
            models: sandbox.allow_model.iter().map(Model::new).collect::<Result<_>>()?,
            is_stateless: spec.is_builtin(Builtin::Text) && sandbox.files == Files::None,
            is_ours: matches!(guest, Guest::Builtin(_) | Guest::Shell(_)),
            timeout: spec.timeout.unwrap_or(DEFAULT_TIMEOUT),
            options: options.to_string(),
            guest,
            sandbox,
            pinned,
        })
    }

    /// Whether an instance may serve more than one call.
    pub fn keeps_instances(&self) -> bool {
        self.is_stateless || self.sandbox.reuse
    }
}
