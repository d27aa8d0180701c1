//! The languages that have a template, and the toolchain of each.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;

use crate::grader::wasm::python;

/// What `grader build` writes into the grader's folder.
pub const BUILT_FILE: &str = "grader.wasm";

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Language {
    Rust,
    Python,
    Js,
    Go,
    C,
    Sh,
}

pub struct Toolchain {
    /// Any one of these will do.
    pub programs: &'static [&'static str],
    pub install: &'static str,
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no language is hidden").get_name())
    }
}

impl Language {
    pub fn of_folder(folder: &Path) -> Result<Self> {
        let all = Self::value_variants().iter().copied();
        let markers = |languages: &[Self]| {
            languages.iter().map(|language| language.marker()).collect::<Vec<_>>().join(", ")
        };
        match all.filter(|language| folder.join(language.marker()).is_file()).collect::<Vec<_>>()[..]
        {
            [language] => Ok(language),
            [] => bail!(
                "{} holds none of {}, so it is no grader's folder; `outcome-loop grader new` writes one",
                folder.display(),
                markers(Self::value_variants())
            ),
            ref several => {
                bail!("{} holds {}; choose with --lang", folder.display(), markers(several))
            }
        }
    }

    /// The language of a grader that is one file with a function.
    pub fn of_function(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            "py" => Some(Self::Python),
            "js" | "mjs" => Some(Self::Js),
            _ => None,
        }
    }

    /// The file by which a folder is known to be in this language.
    pub fn marker(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Python => "app.py",
            Self::Js => "grader.js",
            Self::Go => "go.mod",
            Self::C => "grader.c",
            Self::Sh => "verify.sh",
        }
    }

    /// The file that `--grader` takes.
    pub fn product(self) -> &'static str {
        if self == Self::Sh { self.marker() } else { BUILT_FILE }
    }

    /// None for a script, which the built-in shell runs.
    pub fn toolchain(self) -> Option<Toolchain> {
        let (programs, install): (&[_], _) = match self {
            Self::Rust => (
                &["cargo"],
                "install Rust from https://rustup.rs, then run `rustup target add wasm32-wasip2`",
            ),
            Self::Python => (&[python::TOOL], python::REMEDY),
            Self::Js => (&["componentize-qjs", "jco"], "run `npm install -g componentize-qjs`"),
            Self::Go => (
                &["go"],
                "install Go 1.21 or later: `brew install go`, `apt install golang` or https://go.dev/dl",
            ),
            Self::C => (&["zig", "python-zig"], "run `pip install ziglang`"),
            Self::Sh => return None,
        };
        Some(Toolchain { programs, install })
    }
}

impl Toolchain {
    pub fn find(&self) -> Result<PathBuf> {
        self.programs
            .iter()
            .find_map(|program| python::find_program(program))
            .with_context(|| format!("{} is not on PATH; {}", self.programs[0], self.install))
    }
}
