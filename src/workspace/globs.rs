//! Path patterns as users write them in `.gitignore`.

use std::path::Path;

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub struct Globs(Gitignore);

impl Globs {
    /// A pattern with a slash in it counts from the project's root, and from each folder on the
    /// way to `subdirectory`, where the user stood.
    pub fn new(patterns: &[impl AsRef<str>], subdirectory: &Path) -> Result<Self> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false).case_insensitive(cfg!(target_os = "macos"))?;
        for pattern in patterns {
            let typed = pattern.as_ref();
            let pattern =
                typed.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(typed);
            let lines: Vec<_> = if pattern.trim_end_matches('/').contains('/') {
                let under = |folder: &Path| {
                    let mut line = Path::new("/").join(globset::escape(&folder.to_string_lossy()));
                    line.push(pattern.trim_start_matches('/'));
                    let slash = if pattern.ends_with('/') { "/" } else { "" };
                    format!("{}{slash}", crate::dirs::normalize(&line).display())
                };
                subdirectory.ancestors().map(under).collect()
            } else {
                // The prefix also keeps a leading `!` or `#` literal.
                vec![format!("**/{pattern}")]
            };
            for line in lines {
                builder
                    .add_line(None, &line)
                    .with_context(|| format!("`{typed}` is not a valid glob"))?;
            }
        }
        Ok(Self(builder.build()?))
    }

    /// Whether the path itself matches.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.0.matched(path, is_folder).is_ignore()
    }

    /// Whether the path, or a folder above it, matches.
    pub fn covers(&self, path: &Path, is_folder: bool) -> bool {
        self.0.matched_path_or_any_parents(path, is_folder).is_ignore()
    }
}
