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
        let tests = data::fill(&self.source, case.data.as_deref(), |value| value)?;
        ensure!(!tests.trim().is_empty(), "the tests are empty, so anything would pass");
        ensure!(
            !is_only_a_list(&tests),
            "the tests are a list in a text, which tests nothing; give them as lines, or as a JSON list"
        );
        let mut code = data::fill(&self.prefix, case.data.as_deref(), |value| value)?;
        let answer = case.answer_text()?;
        match self.fenced_code(&answer) {
            Some(fenced) if code.is_empty() => code = fenced,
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
    fn fenced_code(&self, answer: &str) -> Option<String> {
        let tags: &[_] = match self.language {
            Interpreter::Python => &["", "python", "python3", "py"],
            Interpreter::Js => &["", "javascript", "js"],
        };
        let before_fences = answer.split("```").next().unwrap_or_default();
        let is_bare_code = ["\"\"\"", "'''"].iter().any(|quotes| before_fences.contains(quotes));
        // Each has its tag, the fence's indentation and its lines.
        let (mut blocks, mut open) = (Vec::new(), None::<(String, &str, String)>);
        for line in answer.split_inclusive('\n') {
            let fence = line.split_once("```").filter(|(indent, _)| indent.trim().is_empty());
            match (&mut open, fence) {
                (Some((_, outer, _)), Some((indent, _))) if indent.len() <= outer.len() => {
                    blocks.extend(open.take());
                }
                (Some((_, indent, code)), _) => *code += line.strip_prefix(*indent).unwrap_or(line),
                // Bare code may hold an indented block too, in a docstring.
                (None, Some((indent, tag))) if indent.is_empty() || !is_bare_code => {
                    open = Some((tag.trim().to_lowercase(), indent, String::new()));
                }
                (None, _) => {}
            }
        }
        // A completion may end with a stray closing fence, and a reply before its block does.
        if blocks.is_empty() && open.as_ref().is_some_and(|(tag, ..)| tag.is_empty()) {
            return Some(before_fences.into());
        }
        let code = blocks.into_iter().chain(open).filter(|(tag, ..)| tags.contains(&&**tag));
        code.max_by_key(|(tag, _, code)| (!tag.is_empty(), code.len())).map(|(.., code)| code)
    }
}

/// As a table's cell holds one: `['assert …', 'assert …']`.
fn is_only_a_list(tests: &str) -> bool {
    let inside = tests.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|inside| inside.trim_start().starts_with(['\'', '"']))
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
