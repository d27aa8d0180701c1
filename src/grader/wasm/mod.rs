//! WASI graders. Only this module names wasmtime.

mod cache;
mod code;
mod compile;
mod engine;
mod exec;
mod host;
mod inspect;
mod plain;
mod program;
pub mod python;
mod sandbox;
mod spares;
mod view;

use std::sync::Arc;

use anyhow::Result;

pub use cache::map_instead_of_reading;
pub use compile::serve_compile_request;
pub use inspect::inspect;
pub use sandbox::DEFAULT_TIMEOUT;

use self::code::Code;
use self::sandbox::Grant;
use super::{Grader, Submission};
use crate::overseer::Overseer;
use crate::record::Verdict;
use crate::runtime;
use crate::spec::{GraderSpec, WasiSpec};

pub const CONTRACT: &str = include_str!("../../../wit/grader.wit");

/// Compiled once, and called many times.
pub struct WasiGrader {
    name: String,
    grant: Arc<Grant>,
    code: Code,
    spares: spares::Spares,
}

/// All that one call of a guest gave.
pub struct Call {
    pub verdict: Result<Verdict>,
    /// What it wrote to stdout and stderr.
    pub output: String,
    /// Where it trapped.
    pub backtrace: Option<String>,
}

impl WasiGrader {
    /// Refuses what is no grader. Code that isn't cached yet is compiled in the background.
    pub fn load(spec: &GraderSpec, wasi: &WasiSpec) -> Result<Self> {
        let grant = Grant::new(spec, wasi)?;
        let code = Code::load(wasi, grant.timeout)?;
        Ok(Self {
            name: spec.name.clone(),
            grant: Arc::new(grant),
            code,
            spares: Default::default(),
        })
    }

    pub fn wait_for_code(&self) -> Result<()> {
        self.code.program().map(drop)
    }

    pub fn call(&self, submission: &Submission) -> Call {
        runtime::block_on(async { Ok(self.call_async(submission).await) })
            .unwrap_or_else(Call::failed)
    }

    pub async fn call_async(&self, submission: &Submission) -> Call {
        match self.code.program() {
            Ok(program) => program
                .call(&self.grant, submission, &self.spares)
                .await
                .unwrap_or_else(Call::failed),
            Err(error) => Call::failed(error),
        }
    }
}

impl Call {
    fn failed(error: anyhow::Error) -> Self {
        Self { verdict: Err(error), output: String::new(), backtrace: None }
    }
}

impl Grader for WasiGrader {
    fn prepare(&self, overseer: &dyn Overseer) -> Result<()> {
        if self.code.is_compiling() {
            let name = crate::text::one_line(&self.name, 60);
            overseer.progress(&format!("compiling the grader {name}; later runs reuse the result"));
        }
        self.wait_for_code()
    }

    fn grade(&self, submission: &Submission, _: &dyn Overseer) -> Result<Verdict> {
        self.call(submission).verdict
    }
}
