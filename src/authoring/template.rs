//! The files of a new grader.

use super::Language;
use crate::grader::wasm::CONTRACT;

pub const CASES_FILE: &str = "cases.yaml";

macro_rules! source {
    ($path:expr) => {
        include_str!(concat!("../../graders/templates/", $path))
    };
}

/// A manifest is kept as `.tmpl`, since `cargo package` drops a folder that holds a `Cargo.toml`.
macro_rules! files {
    ($folder:literal: $($path:literal $(+ $ending:literal)?),*) => {
        vec![$(($path, source!(concat!($folder, "/", $path $(, $ending)?)))),*]
    };
}

/// Contract 1.0.0, for graders that must also run on release 1.
pub const FIRST_CONTRACT: &str = source!("grader-1.0.wit");

/// The source of a grader that is one function, and its cases.
pub fn function_template(language: Language) -> [&'static str; 2] {
    let source = match language {
        Language::Python => source!("function/grader.py"),
        _ => source!("function/grader.js"),
    };
    [source, source!("function/cases.yaml")]
}

/// Each file's path and content.
pub fn template(language: Language, name: &str) -> Vec<(&'static str, String)> {
    let mut files = match language {
        Language::Rust => files!("rust": "Cargo.toml" + ".tmpl", "src/lib.rs"),
        Language::Python => files!("python": "app.py"),
        Language::Js => files!("js": "grader.js", "work.js", "wit/world.wit"),
        Language::Go => files!("go": "go.mod" + ".tmpl", "main.go"),
        Language::C => files!("c": "grader.c", "json.h"),
        Language::Sh => files!("sh": "verify.sh"),
    };
    files.extend(match language {
        Language::Rust => vec![("wit/grader.wit", CONTRACT), (".gitignore", "/target\n")],
        Language::Python => vec![("wit/grader.wit", CONTRACT), (".gitignore", "__pycache__\n")],
        Language::Js => vec![("wit/deps/outcome-grader/grader.wit", CONTRACT)],
        _ => Vec::new(),
    });
    files.extend(files!("common": "cases/released/CHANGELOG.md", "cases/released/HISTORY.md"));
    if language != Language::Sh {
        files.extend(files!("common": "manifest.yaml"));
    }
    // A script has only its exit code, so it can't say "error".
    let error_case = if language == Language::Sh { "" } else { source!("common/error-case.yaml") };
    let package = package_name(name);
    files
        .into_iter()
        .map(|(path, content)| (path, content.replace("{{package}}", &package)))
        .chain([(CASES_FILE, [source!("common/cases.yaml"), error_case].concat())])
        .collect()
}

/// A name that Cargo and Go both accept, whatever the folder is called.
fn package_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    ["grader"].into_iter().chain(words).collect::<Vec<_>>().join("-").to_lowercase()
}
