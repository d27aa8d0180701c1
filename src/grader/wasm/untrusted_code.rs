//! The `code` check, in which the answer is the program. What would be a grader's error is the
//! answer's fault here.

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use serde_json::{Value, json};
use wasmtime::Trap;

use super::ending::Ending;
use super::sandbox::{Exceeded, State};
use crate::grader::{Submission, data};
use crate::process::Captured;
use crate::spec::{Guest, Interpreter};

pub struct Tests {
    language: Interpreter,
    source: String,
    prefix: String,
}

impl Tests {
    pub fn new(language: Interpreter, options: &Value) -> Self {
        let text = |key: &str| options[key].as_str().unwrap_or_default().to_owned();
        Self { language, source: text("tests"), prefix: text("prefix") }
    }

    /// All that the guest gets: the code and the tests, but not the case's data, task or files.
    pub fn submission(&self, case: &Submission) -> Result<Submission> {
        let tests = data::fill(&self.source, case, |value| value)?;
        ensure!(!tests.trim().is_empty(), "the tests are empty, so anything would pass");
        let mut code = data::fill(&self.prefix, case, |value| value)?;
        let answer = case.answer_text()?;
        match self.fenced_code(&answer) {
            Some(fenced) if code.is_empty() => code += fenced,
            Some(fenced) => code = format!("{code}\n{fenced}"),
            None => code += &answer,
        }
        Ok(Submission {
            answer: Captured::of(code.as_bytes()).into(),
            data: Some(json!({"tests": tests}).to_string().into()),
            started_ms: case.started_ms,
            ..Submission::default()
        })
    }

    /// The longest Markdown block in this language, since a reply often shows an example of use too.
    fn fenced_code<'a>(&self, answer: &'a str) -> Option<&'a str> {
        let tags: &[_] = match self.language {
            Interpreter::Python => &["", "python", "python3", "py"],
            Interpreter::Js => &["", "javascript", "js"],
        };
        let (mut blocks, mut open, mut offset) = (Vec::new(), None, 0);
        for line in answer.split_inclusive('\n') {
            let end = offset + line.len();
            if let Some(tag) = line.strip_prefix("```") {
                match open.take() {
                    Some((tag, start)) => blocks.push((tag, &answer[start..offset])),
                    None => open = Some((tag.trim().to_lowercase(), end)),
                }
            }
            offset = end;
        }
        // A reply may end before its block does, and a completion with a stray closing fence.
        blocks.extend(open.map(|(tag, start)| match (&*tag, blocks.is_empty()) {
            ("", true) => (tag, answer[..start].trim_end().trim_end_matches('`')),
            _ => (tag, &answer[start..]),
        }));
        let code = blocks.into_iter().filter(|(tag, _)| tags.contains(&&**tag));
        code.max_by_key(|(tag, code)| (!tag.is_empty(), code.len())).map(|(_, code)| code)
    }
}

/// Why the answer fails, if it kept the tests from reaching their end.
pub fn fault(ended: &wasmtime::Result<Ending>, state: &State) -> Option<String> {
    let (grant, sandbox) = (&state.grant, &state.grant.sandbox);
    if !matches!(grant.guest, Guest::Code(_)) || state.callers_context.deadline().has_passed() {
        return None;
    }
    let what = match ended {
        Ok(Ending::Returned(_)) => return None,
        Ok(Ending::Exited(_)) => "exited".into(),
        Err(error) => match (error.downcast_ref(), error.downcast_ref()) {
            (Some(Exceeded::Time), _) => format!("timed out after {}", grant.timeout),
            (Some(Exceeded::Memory), _) => {
                format!("needed more than {} of memory", ByteSize(sandbox.max_memory))
            }
            (Some(Exceeded::Output), _) => {
                format!("printed more than {}", ByteSize(sandbox.max_output))
            }
            (_, Some(Trap::StackOverflow)) => "overflowed the stack".into(),
            (_, Some(_)) => "crashed the interpreter".into(),
            _ => return None,
        },
    };
    Some(format!("the code {what} before the tests had run to their end"))
}
