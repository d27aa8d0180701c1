//! A guest's code: where its bytes come from, and the wait for them to be compiled.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::batch::BATCH;
use super::cache::{Artifact, Entry};
use super::inspect::{Kind, inspect};
use super::program::{Program, check_import_types};
use super::{compile, python};
use crate::clock::TimeLimit;
use crate::context::RunContext;
use crate::digest::Digest;
use crate::job_end::JobEnd;
use crate::spec::Guest;
use crate::spec::Interpreter::{Js, Python};
use crate::spec::builtin::Builtin;

/// In bytes. That check has no time limit, so more is left to the compiler, which has one.
const MAX_IMPORTS_CHECKED_EARLY: usize = 64 << 10;

/// A component that is part of this program, compressed, with the hash of its source.
struct Bundled(&'static [u8], &'static str);

macro_rules! bundled {
    ($name:literal) => {
        Bundled(
            include_bytes!(concat!("../../../graders/dist/", $name, ".wasm.zst")),
            include_str!(concat!("../../../graders/dist/", $name, ".source")),
        )
    };
}

enum Source {
    Bundled(Bundled),
    Bytes(Arc<[u8]>),
    PythonRunner,
}

#[derive(Clone)]
pub struct Code(Arc<OnceLock<Result<Program, JobEnd>>>);

/// Our own guests in a batch, whose cases may each bring a grader. The flag is `may_pool`.
static SHARED: Mutex<Vec<((Digest, bool), Code)>> = Mutex::new(Vec::new());

impl Code {
    /// `limit` is the compiler's.
    pub fn load(
        guest: &Guest,
        limit: TimeLimit,
        may_pool: bool,
        context: &RunContext,
    ) -> Result<Self> {
        let (source, digest) = match guest {
            Guest::File(file) => (Source::Bytes(file.bytes.clone()), file.digest),
            Guest::Python(_) | Guest::Function(Python, _) | Guest::Code(Python) => {
                (Source::PythonRunner, python::key())
            }
            Guest::Function(Js, _) | Guest::Code(Js) | Guest::Expression => bundled!("js").source(),
            Guest::Shell(_) => bundled!("shell").source(),
            Guest::Builtin(Builtin::Text) => bundled!("text").source(),
            Guest::Builtin(Builtin::Json) => bundled!("json").source(),
            Guest::Builtin(Builtin::Junit) => bundled!("junit").source(),
            Guest::Builtin(Builtin::Changes) => bundled!("changes").source(),
            Guest::Builtin(Builtin::Shortcuts) => bundled!("shortcuts").source(),
            Guest::Builtin(Builtin::InlineTests) => bundled!("inline_tests").source(),
        };
        if matches!(guest, Guest::File(_)) || BATCH.get().is_none() {
            return Self::of(source, digest, limit, may_pool, context);
        }
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, code)) = shared.iter().find(|(key, _)| *key == (digest, may_pool)) {
            return Ok(code.clone());
        }
        let code = Self::of(source, digest, limit, may_pool, context)?;
        shared.push(((digest, may_pool), code.clone()));
        Ok(code)
    }

    fn of(
        source: Source,
        digest: Digest,
        limit: TimeLimit,
        may_pool: bool,
        context: &RunContext,
    ) -> Result<Self> {
        let (kind, imports) = match &source {
            Source::Bundled(_) | Source::PythonRunner => (Kind::Component, None),
            Source::Bytes(bytes) => {
                let found = inspect(bytes).map_err(JobEnd::blame_input)?;
                found.check_imports().map_err(JobEnd::blame_input)?;
                let end = found.imports_end.filter(|end| *end <= MAX_IMPORTS_CHECKED_EARLY);
                (found.kind, end.map(|end| &bytes[..end]))
            }
        };
        let entry = Entry::of(digest);
        if let Some(program) = cached(entry.as_ref(), kind, may_pool) {
            return Ok(Self(Arc::new(Ok(program).into())));
        }
        if let Some(imports) = imports {
            check_import_types(imports, kind).map_err(JobEnd::blame_input)?;
        }
        if matches!(source, Source::PythonRunner) {
            python::find_tool().map_err(JobEnd::blame_input)?;
        }
        let code = Arc::<OnceLock<_>>::default();
        let (compiled, context) = (code.clone(), context.detached());
        std::thread::spawn(move || {
            let build = AssertUnwindSafe(|| build(source, kind, entry, limit, may_pool, &context));
            let built =
                catch_unwind(build).unwrap_or_else(|_| Err(anyhow!("the compiler crashed")));
            let _ = compiled.set(built.map_err(|error| JobEnd::from_error(&error)));
        });
        Ok(Self(code))
    }

    pub fn is_compiling(&self) -> bool {
        self.0.get().is_none()
    }

    pub fn program(&self, context: &RunContext) -> Result<&Program> {
        while self.is_compiling() {
            ensure!(!context.deadline().has_passed(), "it was still being compiled");
            context.sleep(Duration::from_millis(2))?;
        }
        self.0.wait().as_ref().map_err(|end| end.clone().into())
    }
}

impl Bundled {
    /// Its key is not the hash of its bytes, which would take longer than the grading.
    fn source(self) -> (Source, Digest) {
        let key = Digest::of(format!("{} {} {}", self.1, self.0.len(), crc32fast::hash(self.0)));
        (Source::Bundled(self), key)
    }
}

fn cached(entry: Option<&Entry>, kind: Kind, may_pool: bool) -> Option<Program> {
    Program::link(&entry?.read().ok()?, kind, may_pool).ok()
}

fn build(
    source: Source,
    kind: Kind,
    entry: Option<Entry>,
    limit: TimeLimit,
    may_pool: bool,
    context: &RunContext,
) -> Result<Program> {
    let context = &context.until(limit.start());
    let _lock = entry.as_ref().map(|entry| entry.lock(context));
    if let Some(program) = cached(entry.as_ref(), kind, may_pool) {
        return Ok(program);
    }
    let wasm = match source {
        Source::Bundled(Bundled(compressed, _)) => zstd::decode_all(compressed)?.into(),
        Source::Bytes(bytes) => bytes,
        Source::PythonRunner => python::component(&context.detached())?.into(),
    };
    let code = compile::compile(wasm, limit, context)?;
    if let Some(entry) = &entry {
        // Without the cache, the next run is only slower.
        let _ = entry.write(&code);
    }
    Program::link(&Artifact::Bytes(code), kind, may_pool)
}
