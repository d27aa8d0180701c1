//! Finds what a sandboxed grader runs, and the options that tell the guest about it.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::bytes::Regex;
use serde_json::{Value, json};

use super::{Guest, Interpreter, MAX_WASM_FILE, Resolver};
use crate::digest::Digest;
use crate::spec::layers::Origin;
use crate::spec::settings::{CodeDefinition, FromData, GraderDefinition};
use crate::spec::yaml::TextOr;
use crate::spec::{PinnedFile, pinned};
use crate::text::MAX_DOCUMENT;

const SOURCE_ENDINGS: [&str; 4] = [".py", ".js", ".mjs", ".cjs"];

impl Resolver<'_> {
    pub(super) fn guest(
        &self,
        definition: &GraderDefinition,
        origin: &Origin,
        pinned: &mut Vec<PinnedFile>,
    ) -> Result<(Guest, Value)> {
        if let Some(code) = &definition.code {
            return Ok((Guest::Code(code.language), code_options(code, origin, pinned)?));
        }
        let mut options = self.options_of(definition);
        if let Some((builtin, _)) = definition.builtin().next() {
            builtin.check(&options)?;
            if let Some(Value::String(schema)) = options.get_mut("schema") {
                let file = PinnedFile::read(&origin.locate(&*schema)?, MAX_DOCUMENT)?;
                *schema = file.guest_path(self.root);
                pinned.push(file);
            }
            return Ok((Guest::Builtin(builtin), options));
        }
        if let Some(file) = &definition.wasm {
            let limit = definition.max_file_size.map_or(MAX_WASM_FILE, |size| size.0);
            return Ok((Guest::File(read(file, limit, definition, origin)?), options));
        }
        let (guest, key, value) = self.script(definition, origin, pinned)?;
        options.as_object_mut().context("its options must be a mapping")?.insert(key.into(), value);
        Ok((guest, options))
    }

    /// A guest that our own shell or interpreter runs, and the option that leads them to it.
    fn script(
        &self,
        definition: &GraderDefinition,
        origin: &Origin,
        pinned: &mut Vec<PinnedFile>,
    ) -> Result<(Guest, &'static str, Value)> {
        if let Some(source) = definition.js.as_ref().filter(|js| !names_a_file(js, origin)) {
            ensure!(definition.sha256.is_none(), "an expression has no file for `sha256` to pin");
            let run = json!({"mode": "expression", "source": unquoted(source)});
            return Ok((Guest::Expression, "$run", run));
        }
        let mut files = [&definition.python, &definition.js, &definition.verify].into_iter();
        let file = files.find_map(Option::as_ref).expect("a definition has one kind");
        let script = read(file, MAX_DOCUMENT, definition, origin)?;
        check_has_code(&script)?;
        let path = script.guest_path(self.root);
        if definition.verify.is_none() {
            let interpreter =
                if definition.js.is_some() { Interpreter::Js } else { Interpreter::Python };
            let run = json!({"mode": "function", "script": path});
            return Ok((Guest::Function(interpreter, script), "$run", run));
        }
        if !is_python(&script) {
            pinned.extend(pinned::sourced_by(&script, &self.layers.directory, self.root, origin));
            return Ok((Guest::Shell(script), "script", path.into()));
        }
        ensure!(
            !is_function(&script.bytes),
            "it is a function `grade`, which as a script would pass anything; use `python:{file}`"
        );
        Ok((Guest::Python(script), "script", path.into()))
    }
}

fn read(
    file: &str,
    limit: u64,
    definition: &GraderDefinition,
    origin: &Origin,
) -> Result<PinnedFile> {
    let file = PinnedFile::read(&origin.locate(file)?, limit)?;
    let wanted = definition.sha256.as_deref().map(str::parse::<Digest>).transpose()?;
    if let Some(wanted) = wanted.filter(|wanted| *wanted != file.digest) {
        bail!(
            "{} has the digest {}, but {} pins {wanted}; if you trust the new file, record it with `outcome-loop grader add NAME FILE --force`",
            file.path.display(),
            file.digest,
            origin.name
        );
    }
    Ok(file)
}

/// Each source is a template, which a case's data fills in.
fn code_options(
    code: &CodeDefinition,
    origin: &Origin,
    pinned: &mut Vec<PinnedFile>,
) -> Result<Value> {
    let mut template = |source: &TextOr<FromData>| -> Result<String> {
        Ok(match source {
            TextOr::Mapping(key) => format!("{{{{data.{}}}}}", key.from_data),
            TextOr::Text(file) if names_a_file(file, origin) => {
                let file = PinnedFile::read(&origin.locate(file)?, MAX_DOCUMENT)?;
                pinned.push(file.clone());
                file.text()?
            }
            TextOr::Text(source) => source.clone(),
        })
    };
    let tests = template(&code.tests)?;
    ensure!(!tests.trim().is_empty(), "its `tests` are empty, so it would pass anything");
    let prefix = code.prefix.as_ref().map(template).transpose()?;
    Ok(json!({"tests": tests, "prefix": prefix.unwrap_or_default()}))
}

/// Source can end like a file's name too, as `answer == data.js` does.
fn names_a_file(text: &str, origin: &Origin) -> bool {
    SOURCE_ENDINGS.iter().any(|ending| text.ends_with(ending))
        && (!text.contains(['=', '(', '<', '>', '&', '|', '\n'])
            || origin.base.join(text).is_file())
}

/// Quotes that were meant for the shell also reach us from a file, or from inside other quotes.
fn unquoted(source: &str) -> &str {
    let inside = |quote| {
        source.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote))
    };
    ['\'', '"'].into_iter().find_map(inside).unwrap_or(source)
}

fn check_has_code(script: &PinnedFile) -> Result<()> {
    let (text, name) = (script.text()?, script.path.display());
    ensure!(
        !script.bytes.contains(&b'\r') || script.bytes.contains(&b'\n'),
        "{name} ends its lines with a carriage return alone; save it with LF or CRLF line ends"
    );
    ensure!(
        text.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with('#')),
        "{name} is empty, or all comments, so it would pass anything"
    );
    Ok(())
}

fn is_python(script: &PinnedFile) -> bool {
    let first_line = script.bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
    script.path.extension().is_some_and(|ending| ending == "py")
        || (first_line.starts_with(b"#!") && bstr::ByteSlice::contains_str(first_line, "python"))
}

/// Whether Python source is a function for `python:`. Either nothing calls its `grade`, or that
/// takes our inputs and the rest of the file neither reads the work nor exits.
pub fn is_function(source: &[u8]) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?m-u)^(?:\xEF\xBB\xBF)?(?:async )?def grade *\([\s*,]*(\w*)",
            r"(?m-u)^[^#\n]*?(\bgrade *\(|[(=,] ?grade\b)",
            r"(?-u)OUTCOME_|\bexit\(|SystemExit|\bopen\(|read_text\(",
        ]
        .map(|pattern| Regex::new(pattern).expect("it is valid"))
    });
    let [definition, mention, sign_of_a_script] = &*PATTERNS;
    let Some(found) = definition.captures(source) else { return false };
    let inputs = "answer task rubric data options exit_code stdout stderr changes \
        previous_details read_file ask_model";
    let takes_an_input = inputs.split(' ').any(|input| input.as_bytes() == &found[1]);
    mention.find_iter(source).count() == 1 || (takes_an_input && !sign_of_a_script.is_match(source))
}
