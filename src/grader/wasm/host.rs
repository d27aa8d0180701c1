//! The host's side of the `submission` resource.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use wasmtime::component::Resource;
use wasmtime_wasi::WasiView;

use self::outcome::grader::types::{self, Change, Channel, ExecOutput};
use super::sandbox::State;
use super::{ask, exec};
use crate::grader::Submission;
use crate::process::Captured;
use crate::record::{ChangeKind, RelPath};
use crate::spec::Guest;

wasmtime::component::bindgen!({
    path: "wit",
    world: "grader",
    // These may wait for git, or for a model.
    imports: {
        "outcome:grader/types.[method]submission.changes": async,
        "outcome:grader/types.[method]submission.original-file": async,
        "outcome:grader/types.[method]submission.ask-model": async,
    },
    exports: { default: async },
    with: { "outcome:grader/types.submission": Handle },
});

pub use self::outcome::grader::types::Verdict as GuestVerdict;

/// One instance of a guest.
pub type Instance = Grader;

/// A call has one submission, which lives in its state.
pub struct Handle;

pub fn guest_directory(subdirectory: &Path) -> String {
    Path::new("/work").join(subdirectory).to_string_lossy().trim_end_matches('/').to_owned()
}

/// A guest's path relative to `/work`, or None if it lies outside.
pub fn under_work(path: &str) -> Option<PathBuf> {
    Some(
        crate::dirs::normalize(&Path::new("/work").join(path))
            .strip_prefix("/work")
            .ok()?
            .to_owned(),
    )
}

fn told<T>(result: Result<T>) -> Result<T, String> {
    result.map_err(|error| format!("{error:#}"))
}

impl State {
    fn stream(&self, channel: Channel) -> Option<&Captured> {
        let command = self.submission.command.as_ref()?;
        Some(match channel {
            Channel::Stdout => &command.stdout,
            Channel::Stderr => &command.stderr,
        })
    }

    /// A failure makes the grader's result an error, whatever it returns afterwards.
    fn required<T>(&mut self, result: Result<T>) -> Result<T, String> {
        result.map_err(|error| {
            let message = format!("{error:#}");
            self.host_failure.get_or_insert(error);
            message
        })
    }

    fn visible_path(&self, path: &str) -> Result<RelPath> {
        let inside =
            RelPath::new(under_work(path).with_context(|| format!("{path} is not under /work"))?);
        ensure!(self.view.shows(&inside), "this grader's `files` setting hides {path}");
        Ok(inside)
    }
}

impl types::Host for State {}

impl types::HostSubmission for State {
    fn task(&mut self, _: Resource<Handle>) -> String {
        self.submission.task.to_string()
    }

    fn answer(&mut self, _: Resource<Handle>) -> Result<String, String> {
        // A forgotten answer would pass `answer.length < 50`. Older kinds have always got it empty.
        let is_function = matches!(self.grant.guest, Guest::Function(..) | Guest::Expression);
        if self.submission.lacks_answer && is_function {
            return Err("it reads the answer, and there is none; pass --answer FILE, or give the case an `answer`".into());
        }
        told(self.submission.answer_text().map(String::from))
    }

    fn rubric(&mut self, _: Resource<Handle>) -> String {
        self.submission.rubric.to_string()
    }

    fn options(&mut self, _: Resource<Handle>) -> String {
        self.grant.options.clone()
    }

    fn data(&mut self, _: Resource<Handle>) -> String {
        self.submission.data.as_deref().unwrap_or("{}").to_owned()
    }

    fn previous_details(&mut self, _: Resource<Handle>) -> Option<String> {
        self.submission.previous_details.as_deref().map(str::to_owned)
    }

    fn directory(&mut self, _: Resource<Handle>) -> String {
        guest_directory(&self.submission.subdirectory)
    }

    fn exit_code(&mut self, _: Resource<Handle>) -> Option<i32> {
        self.submission.command.as_ref().map(|command| command.exit_code)
    }

    fn output_size(&mut self, _: Resource<Handle>, channel: Channel) -> u64 {
        self.stream(channel).map_or(0, |stream| stream.size)
    }

    fn read_output(
        &mut self,
        _: Resource<Handle>,
        channel: Channel,
        offset: u64,
        length: u32,
    ) -> Result<Vec<u8>, String> {
        let Some(stream) = self.stream(channel) else { return Ok(Vec::new()) };
        told(stream.range(offset, length.into()).map(<[u8]>::to_vec))
    }

    async fn changes(&mut self, _: Resource<Handle>) -> Result<Vec<Change>, String> {
        let convert = |(path, kind): (RelPath, _)| Change {
            path: path.to_string(),
            kind: match kind {
                ChangeKind::Added => types::ChangeKind::Added,
                ChangeKind::Modified => types::ChangeKind::Modified,
                ChangeKind::Deleted => types::ChangeKind::Deleted,
            },
        };
        let changes = self.submission.read_start(&self.context, Submission::changes).await;
        Ok(told(changes)?.into_iter().map(convert).collect())
    }

    async fn original_file(
        &mut self,
        _: Resource<Handle>,
        path: String,
    ) -> Result<Option<Vec<u8>>, String> {
        let (path, limit) = (told(self.visible_path(&path))?, self.grant.sandbox.max_memory);
        let read = move |work: &Submission, context: &_| work.original(&path, limit, context);
        told(self.submission.read_start(&self.context, read).await)
    }

    fn file_mode(&mut self, _: Resource<Handle>, path: String) -> Option<u32> {
        self.view.mode(&under_work(&path)?).unwrap_or_else(|error| {
            self.host_failure
                .get_or_insert(error.context(format!("cannot read the mode of {path}")));
            None
        })
    }

    fn pinned_files(&mut self, _: Resource<Handle>) -> Vec<String> {
        self.grant.pinned.keys().cloned().collect()
    }

    fn pinned_file(&mut self, _: Resource<Handle>, path: String) -> Option<Vec<u8>> {
        let wanted = crate::dirs::normalize(&Path::new("/work").join(path));
        Some(self.grant.pinned.get(wanted.to_str()?)?.bytes.to_vec())
    }

    fn granted_commands(&mut self, _: Resource<Handle>) -> Vec<Vec<String>> {
        self.grant.sandbox.allow_exec.clone()
    }

    fn exec(
        &mut self,
        _: Resource<Handle>,
        arguments: Vec<String>,
        directory: String,
        env: Vec<(String, String)>,
        stdin: Vec<u8>,
    ) -> Result<ExecOutput, String> {
        let ended = exec::run(self, exec::Request { arguments, directory, env, stdin });
        self.required(ended)
    }

    fn granted_models(&mut self, _: Resource<Handle>) -> Vec<String> {
        self.grant.models.iter().map(|model| model.spec.alias.clone()).collect()
    }

    async fn ask_model(
        &mut self,
        _: Resource<Handle>,
        alias: String,
        prompt: String,
    ) -> Result<String, String> {
        let reply = ask::ask(self, &alias, prompt).await;
        self.required(reply)
    }

    fn drop(&mut self, handle: Resource<Handle>) -> wasmtime::Result<()> {
        self.ctx().table.delete(handle)?;
        self.open_submissions -= 1;
        Ok(())
    }
}
