//! The plugin's own modules that an entrypoint imports, so that they can be pinned with it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;

use crate::spec::PinnedFile;
use crate::spec::layers::Origin;
use crate::text::MAX_DOCUMENT;

const MAX_MODULES: usize = 500;

/// It may match inside a string too, which only pins a module more.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    let statement = r"(?m)(?:^|[;:])[ \t]*(?:from\s+([\w.]+)\s+)?import\b[ \t]*(\([^)]*\)|[^\n;]+)";
    Regex::new(statement).expect("a valid pattern")
});
static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new("#.*").expect("a valid pattern"));

/// The modules that `entrypoint` imports, and those that they import, as far as their text tells.
pub(super) fn modules(entrypoint: &PinnedFile, origin: &Origin) -> Result<Vec<PinnedFile>> {
    let top_level = [entrypoint.path.parent().unwrap_or(&origin.base), &origin.base];
    let mut files = vec![entrypoint.clone()];
    let mut next = 0;
    while let Some(file) = files.get(next).cloned() {
        next += 1;
        for name in imported_names(&file.text()?) {
            let dots = name.len() - name.trim_start_matches('.').len();
            let folders = if dots == 0 {
                top_level.to_vec()
            } else {
                Vec::from_iter(file.path.ancestors().nth(dots))
            };
            for path in folders.into_iter().flat_map(|folder| files_of(folder, &name[dots..])) {
                if path.is_file() && files.iter().all(|known| known.path != path) {
                    // Under the name by which it is imported, even if a folder is a symlink.
                    files.push(PinnedFile {
                        path: path.clone(),
                        ..PinnedFile::read(&origin.locate(path)?, MAX_DOCUMENT)?
                    });
                    ensure!(
                        files.len() <= MAX_MODULES,
                        "it imports more than {MAX_MODULES} of the plugin's modules"
                    );
                }
            }
        }
    }
    Ok(files.split_off(1))
}

/// Dotted names. In `from a import b`, `b` may be a module, so it gives `a.b`.
fn imported_names(source: &str) -> Vec<String> {
    let source = COMMENT.replace_all(source, "").replace("\\\n", " ");
    let mut names = Vec::new();
    for statement in IMPORT.captures_iter(&source) {
        let from = statement.get(1).map_or("", |from| from.as_str());
        let dot = if from.is_empty() || from.ends_with('.') { "" } else { "." };
        let listed = statement[2].trim_matches(['(', ')']).split(',');
        names
            .extend(listed.filter_map(|item| {
                Some(format!("{from}{dot}{}", item.split_whitespace().next()?))
            }));
    }
    names
}

/// Every file that importing `name` from `folder` could run.
fn files_of(folder: &Path, name: &str) -> Vec<PathBuf> {
    let mut place = folder.to_owned();
    let mut files = Vec::new();
    for part in name.split('.').take_while(|part| !part.is_empty() && !part.contains('/')) {
        files.extend([place.join("__init__.py"), place.join(format!("{part}.py"))]);
        place.push(part);
    }
    files.push(place.join("__init__.py"));
    files
}

#[cfg(test)]
mod tests {
    #[test]
    fn imports_are_found_as_people_write_them() {
        let source = "import a.b as c, d  # e\nfrom . import f\ndef g():\n    from ..h import (\n  i,  # )\n  j as k,\n)\n\
                      try: import l\nfrom m \\\n  import *\nimportant = 1\n";
        assert_eq!(super::imported_names(source), ["a.b", "d", ".f", "..h.i", "..h.j", "l", "m.*"]);
    }
}
