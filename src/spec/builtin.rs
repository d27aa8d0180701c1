//! The checks that are built in, and the options that each takes.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Builtin {
    Text,
    Json,
    Junit,
    Changes,
    Shortcuts,
    /// The loop runs it by itself, and it can't be named.
    InlineTests,
}

impl Builtin {
    pub const ALL: [Self; 5] =
        [Self::Text, Self::Json, Self::Junit, Self::Changes, Self::Shortcuts];

    pub fn name(self) -> &'static str {
        ["text", "json", "junit", "changes", "shortcuts", "inline_tests"][self as usize]
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Text => "the answer or a file says what it should",
            Self::Json => "the answer or a file is JSON that fits a schema or holds given values",
            Self::Junit => "the tests in a JUnit report pass, and none has gone missing",
            Self::Changes => "the changed files and lines stay within limits",
            Self::Shortcuts => "the changes show no sign of getting round the tests",
            Self::InlineTests => "the tests inside source files are not weakened",
        }
    }

    pub fn options(self) -> &'static [&'static str] {
        match self {
            Self::Text => &[
                "contains",
                "contains_any",
                "not_contains",
                "matches",
                "not_matches",
                "equals",
                "number",
                "tolerance",
                "min_words",
                "max_words",
                "extract",
                "ignore_case",
                "file",
            ],
            Self::Json => &["schema", "values", "extract", "file"],
            Self::Junit => &["report"],
            Self::Changes => &["allowed", "forbidden", "max_files", "max_lines", "not_added"],
            Self::Shortcuts => &["linters", "tests"],
            Self::InlineTests => &["languages", "skip"],
        }
    }

    /// The guest checks the values; names are checked here so that a typo costs no round.
    pub fn check(self, options: &Value) -> Result<()> {
        let (name, valid) = (self.name(), self.options());
        let needs_none = self == Self::Shortcuts;
        let Some(given) = options.as_object().filter(|given| needs_none || !given.is_empty())
        else {
            bail!(
                "`{name}` needs a mapping with some of these options: {}; for example `{name}:{{{}: …}}`",
                valid.join(", "),
                valid[0]
            );
        };
        if let Some(unknown) = given.keys().find(|key| !valid.contains(&key.as_str())) {
            let nearest = crate::text::nearest(unknown, valid.iter().copied()).unwrap_or_default();
            bail!("`{name}` has no option `{unknown}`; the nearest is `{nearest}`");
        }
        Ok(())
    }
}
