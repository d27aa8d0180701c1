//! WASI graders. Only this module names wasmtime.

mod ask;
mod batch;
mod cache;
mod call;
mod code;
mod comment_block;
mod compile;
mod ending;
mod engine;
mod exec;
mod grant;
mod host;
mod inspect;
mod instance_pool;
pub mod manifest;
mod memory;
pub mod packages;
mod plain;
mod program;
pub mod python;
mod sandbox;
mod untrusted_code;
mod view;

use anyhow::Result;

pub use batch::expect_batch;
pub use cache::map_instead_of_reading;
pub use compile::serve_compile_request;
pub use grant::DEFAULT_TIMEOUT;
pub use inspect::inspect;

use self::call::Callee;
use self::code::Code;
use self::manifest::{Manifest, Schema};
use self::untrusted_code::Tests;
use super::{Call, Submission};
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::spec::{GraderSpec, Guest, WasiSpec};

pub const CONTRACT: &str = include_str!("../../../wit/grader.wit");

pub struct WasiGrader {
    name: String,
    callee: Callee,
    /// What its manifest asks of each case's data.
    data_schema: Option<Schema>,
    /// Set if it runs the answer.
    tests: Option<Tests>,
}

impl WasiGrader {
    /// Refuses what is no grader. Code that isn't cached yet is compiled in the background.
    pub fn load(spec: &GraderSpec, wasi: &WasiSpec, context: &RunContext) -> Result<Self> {
        let callee = Callee::load(spec, wasi, context)?;
        let manifest = Manifest::of(&wasi.guest)?.unwrap_or_default();
        manifest.check_options(wasi, context)?;
        Ok(Self {
            name: spec.name.clone(),
            callee,
            data_schema: manifest.data.map(|schema| Schema::load(schema, context)).transpose()?,
            tests: match wasi.guest {
                Guest::Code(language) => Some(Tests::new(language, &wasi.options)),
                _ => None,
            },
        })
    }

    /// Waits for the compiler.
    pub fn prepare(&self, context: &RunContext) -> Result<()> {
        if self.callee.code.is_compiling() {
            let name = crate::text::one_line(&self.name, 60);
            let text = format!("compiling the grader {name}; later runs reuse the result");
            context.observer.progress(&text);
        }
        self.callee.code.program(context).map(drop)
    }

    pub async fn call(&self, submission: &Submission, context: &RunContext) -> Call {
        let called = async {
            if let Some(schema) = &self.data_schema {
                let data = submission.data.as_deref().unwrap_or("{}");
                schema.check("the data", data, context).await?;
            }
            let program = self.tests.as_ref().map(|tests| tests.submission(submission));
            self.callee.call(program.transpose()?.as_ref().unwrap_or(submission), context).await
        };
        called.await.unwrap_or_else(|error| Call::of(Err(error)))
    }
}

/// Fills the cache, with more time than a first call would have.
pub fn compile_ahead(guest: &Guest, say: fn(&str), context: &RunContext) -> Result<()> {
    let code = Code::load(guest, TimeLimit::seconds(600), false, context)?;
    if code.is_compiling() {
        say("compiling it, so that its first call is quick");
    }
    code.program(context).map(drop)
}
