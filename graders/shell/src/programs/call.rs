//! One command with all that a process would inherit.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use bashkit::BuiltinContext;

use crate::files::{self, Files};
use crate::session::{Env, Session, lock};

/// What a writer can put into a pipe that nobody reads.
const PIPE_CAPACITY: usize = 64 << 10;

#[derive(Clone)]
pub struct Call {
    pub session: Arc<Session>,
    pub name: String,
    pub arguments: Vec<String>,
    pub directory: String,
    pub env: Env,
    pub stdin: Arc<[u8]>,
    /// The process substitutions among the arguments, by their `/dev/fd` path.
    pub pipes: Arc<[(String, Vec<u8>)]>,
    pipefail: bool,
}

impl Call {
    pub fn first(session: &Arc<Session>, script: &str) -> Self {
        Self {
            session: session.clone(),
            name: script.to_owned(),
            arguments: Vec::new(),
            directory: session.host.directory(),
            env: session.initial_env.clone(),
            stdin: Arc::default(),
            pipes: Arc::default(),
            pipefail: false,
        }
    }

    pub async fn from_shell(
        session: &Arc<Session>,
        name: &str,
        context: &BuiltinContext<'_>,
    ) -> Self {
        let mut pipes = Vec::new();
        for argument in context.args {
            if let Some(start) = argument.find("/dev/fd/")
                && let Ok(content) = context.fs.read_file(argument[start..].as_ref()).await
            {
                session.transit.receive(&content);
                pipes.push((argument[start..].to_owned(), content));
            }
        }
        Self {
            session: session.clone(),
            name: name.to_owned(),
            arguments: context.args.to_vec(),
            directory: context.cwd.to_string_lossy().into_owned(),
            env: context.env.clone().into_iter().collect(),
            stdin: context.stdin_bytes().unwrap_or_default().into(),
            pipes: pipes.into(),
            pipefail: context.variables.get("SHOPT_pipefail").is_some_and(|on| on == "1"),
        }
    }

    /// The call that this one makes to run `words`, which must not be empty.
    pub fn child(&self, words: &[String]) -> Self {
        Self { name: words[0].clone(), arguments: words[1..].to_vec(), ..self.clone() }
    }

    pub fn files(&self) -> &Files {
        &self.session.files
    }

    pub fn path(&self, operand: &str) -> String {
        files::absolute(&self.directory, operand)
    }

    pub fn read_stdin(&self) -> Vec<u8> {
        self.session.transit.receive(&self.stdin);
        let checked =
            lock(&self.session.hazards).check_input(&self.name, &self.arguments, &self.stdin);
        checked.unwrap_or_else(|cause| self.session.refusal.record(cause));
        self.stdin.to_vec()
    }

    pub fn is_stdin(operand: &str) -> bool {
        matches!(operand, "-" | "/dev/stdin" | "/dev/fd/0")
    }

    pub fn is_stream(&self, operand: &str) -> bool {
        Self::is_stdin(operand) || self.pipes.iter().any(|(path, _)| path == operand)
    }

    /// The content of a file operand, which may also name stdin or a process substitution.
    pub fn read(&self, operand: &str) -> io::Result<Vec<u8>> {
        match self.pipes.iter().find(|(path, _)| path == operand) {
            _ if Self::is_stdin(operand) => Ok(self.read_stdin()),
            _ if operand.is_empty() => Err(files::error(ErrorKind::NotFound)),
            Some((_, content)) => Ok(content.clone()),
            None => self.files().read(&self.path(operand)),
        }
    }

    /// Call when a tool stops with `unread` bytes of its stdin to go. In bash the writer may then
    /// die of SIGPIPE, while here it has already succeeded.
    pub fn check_early_exit(&self, unread: usize) -> Result<(), String> {
        if self.pipefail && unread > PIPE_CAPACITY {
            return Err(format!(
                "`{}` stops reading a long input under `set -o pipefail`, where bash may fail the \
                 pipeline with SIGPIPE: give it a file, or let it read to the end",
                self.name
            ));
        }
        Ok(())
    }

    /// The locale for `category`, unless it is the C locale that the imitations follow.
    pub fn foreign_locale(&self, category: &str) -> Option<&str> {
        let settings = ["LC_ALL", category, "LANG"].into_iter();
        let locale =
            settings.filter_map(|name| self.env.get(name)).find(|value| !value.is_empty())?;
        (!matches!(locale.as_str(), "C" | "POSIX")).then_some(locale)
    }

    /// Fails if the locale that the script chose would give `text` another meaning.
    pub fn check_locale(&self, text: &[u8]) -> Result<(), String> {
        match self.foreign_locale("LC_CTYPE") {
            Some(locale) if !text.is_ascii() => {
                Err(self.unsupported(&format!("non-ASCII text in the locale {locale}")))
            }
            _ => Ok(()),
        }
    }

    pub fn unsupported(&self, what: &str) -> String {
        let name = &self.name;
        format!(
            "the built-in `{name}` does not support {what}: \
             grant the real one with --allow-exec {name}"
        )
    }
}
