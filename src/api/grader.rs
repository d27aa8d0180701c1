//! Grading from another program: load a WASI grader once, and grade many times.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::Error;
use crate::clock;
use crate::context::RunContext;
use crate::grader::{self, MAX_ANSWER, Start};
use crate::grading::Check;
use crate::job_end::JobEnd;
use crate::process::Captured;
use crate::record::Verdict;
use crate::spec::{Checks, Layers, Settings};

/// A compiled WASI grader. Clones share the code, and every call runs in a fresh sandbox, so any
/// number of tasks may grade at once.
///
/// ```no_run
/// use outcome_loop::{Grader, Outcome, Submission};
///
/// # async fn example() -> Result<(), outcome_loop::Error> {
/// let grader = Grader::load("text:{max_words: 50}").await?;
/// let verdict = grader.grade(&Submission::new().answer("Paris.")).await;
/// assert_eq!(verdict.result, Outcome::Pass);
/// # Ok(())
/// # }
/// ```
///
/// Its methods need a Tokio runtime with time enabled. A guest that opens a FIFO holds one of that
/// runtime's blocking threads for good, so keep FIFOs out of a [`Submission::directory`].
#[derive(Clone)]
pub struct Grader(Arc<Loaded>);

struct Loaded {
    check: Check,
    /// The guests' wall clock, fixed so that the same submission gets the same verdict.
    loaded_ms: u64,
}

impl Grader {
    /// Loads the grader that `--grader` would select by this text: `python:FILE`, `js:FILE`,
    /// `wasm:FILE`, `verify:FILE`, a built-in check such as `text:{contains: Paris}`, or a
    /// definition with settings, such as
    /// `{wasm: style.wasm, options: {strict: true}, timeout: 5s, files: none}`.
    ///
    /// Paths start at the current directory, and no configuration file is read. The text can name
    /// any file and grant variables, so it must be your own; the WebAssembly may be a stranger's.
    ///
    /// Code that is not yet in the cache is compiled in this process. Loading gives up at the
    /// grader's `compile_timeout`, but the compiler's thread runs on, and its memory has no limit.
    /// To avoid that, run a stranger's file once with `outcome-loop grade`, which compiles in a
    /// child process and fills the same cache.
    ///
    /// # Errors
    ///
    /// If the text or the file is no WASI grader, if it has `allow_exec` or `allow_model`, or if it
    /// does not compile.
    pub async fn load(grader: &str) -> Result<Self, Error> {
        let text = grader.to_owned();
        let loading =
            async { tokio::task::spawn_blocking(move || Loaded::from_text(&text)).await? };
        match loading.await {
            Ok(loaded) => Ok(Self(Arc::new(loaded))),
            Err(error) => Err(Error::new(JobEnd::blame_input(error))),
        }
    }

    /// Grades one submission. A trap, a limit or a bad reply gives a verdict whose result is
    /// [`Outcome::Error`](crate::Outcome::Error). Dropping the future stops the guest.
    pub async fn grade(&self, submission: &Submission) -> Verdict {
        let call = CancelOnDrop(RunContext::default());
        self.0.check.run_async(submission.for_grader(&self.0), &call.0).await.verdict
    }
}

/// Ends the programs that a call has started, if its future is dropped.
struct CancelOnDrop(RunContext);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancellation.cancel();
    }
}

impl fmt::Debug for Grader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Grader").field(&self.0.check.spec.name).finish()
    }
}

impl Loaded {
    fn from_text(text: &str) -> anyhow::Result<Self> {
        let flags = Settings { grader: vec![text.into()], ..Settings::default() };
        let layers = Layers::of_flags(flags, Path::new("."))?;
        let spec = Checks::for_grading(&layers, None, None, false)?.graders.remove(0);
        anyhow::ensure!(
            spec.wasi().is_some() && !spec.runs_natively() && !spec.uses_model(),
            "grader `{}`: it needs more than the sandbox; use `outcome-loop grade`",
            spec.name
        );
        let context = RunContext::default();
        let check = Check::load(&spec, layers.step_timeout(), &context)?;
        check.require_ready(&context)?;
        Ok(Self { check, loaded_ms: clock::now_ms() })
    }
}

/// The work to grade. Every part is optional, and clones are cheap.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Submission {
    task: Arc<str>,
    answer: Option<Arc<Captured>>,
    rubric: Arc<str>,
    data: Option<Arc<str>>,
    directory: Option<PathBuf>,
}

impl Submission {
    /// A submission with no task, answer, rubric, data or files.
    pub fn new() -> Self {
        Self::default()
    }

    /// What was asked.
    pub fn task(self, task: impl AsRef<str>) -> Self {
        Self { task: task.as_ref().into(), ..self }
    }

    /// The text to grade, of at most 16 MiB.
    pub fn answer(self, answer: impl AsRef<str>) -> Self {
        Self { answer: Some(Captured::of(answer.as_ref().as_bytes()).into()), ..self }
    }

    /// What the work is held to, for the graders that read a rubric.
    pub fn rubric(self, rubric: impl AsRef<str>) -> Self {
        Self { rubric: rubric.as_ref().into(), ..self }
    }

    /// JSON text with this case's values, such as the expected answer.
    pub fn data(self, json: impl AsRef<str>) -> Self {
        Self { data: Some(json.as_ref().into()), ..self }
    }

    /// The folder that the grader may read as `/work`. Without one it sees no files. In a git
    /// repository, the changes are those since the last commit.
    pub fn directory(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    fn for_grader(&self, grader: &Loaded) -> anyhow::Result<grader::Submission> {
        match &self.answer {
            Some(answer) => anyhow::ensure!(
                answer.size <= MAX_ANSWER,
                "the answer is larger than the limit of {}",
                bytesize::ByteSize(MAX_ANSWER)
            ),
            None => anyhow::ensure!(
                !grader.check.spec.reads_only_the_answer(),
                "this grader checks an answer, and the submission has none"
            ),
        }
        if let Some(data) = &self.data {
            serde_json::from_str::<serde::de::IgnoredAny>(data).context("the data is not JSON")?;
        }
        let real = |folder: &PathBuf| {
            folder.canonicalize().with_context(|| format!("cannot enter {}", folder.display()))
        };
        let root = self.directory.as_ref().map(real).transpose()?;
        Ok(grader::Submission {
            task: self.task.clone(),
            answer: self.answer.clone().unwrap_or_default(),
            lacks_answer: self.answer.is_none(),
            rubric: self.rubric.clone(),
            data: self.data.clone(),
            start: root.as_deref().map(Start::last_commit).unwrap_or_default(),
            root,
            started_ms: grader.loaded_ms,
            ..Default::default()
        })
    }
}
