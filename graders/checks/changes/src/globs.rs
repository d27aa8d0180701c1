//! Path patterns that read like the lines of a `.gitignore`.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

#[derive(Debug)]
pub struct Globs {
    set: GlobSet,
    /// For each glob in the set, the pattern that it came from.
    origins: Vec<usize>,
    pub patterns: Vec<String>,
}

impl Globs {
    pub fn new(patterns: Vec<String>) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        let mut origins = Vec::new();
        for (index, pattern) in patterns.iter().enumerate() {
            for glob in expand(pattern).map_err(|error| format!("`{pattern}`: {error}"))? {
                let glob =
                    GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build();
                set.add(glob.map_err(|error| format!("`{pattern}`: {}", error.kind()))?);
                origins.push(index);
            }
        }
        let set = set.build().map_err(|error| error.to_string())?;
        Ok(Self { set, origins, patterns })
    }

    /// The first pattern that matches the path or a folder above it.
    pub fn covering(&self, path: &str) -> Option<&str> {
        let first = *self.set.matches(path).first()?;
        Some(&self.patterns[self.origins[first]])
    }
}

/// The globs, each over a whole path, that a pattern stands for.
fn expand(pattern: &str) -> Result<Vec<String>, &'static str> {
    if pattern.starts_with('!') {
        return Err(
            r"negation is not supported; combine `allowed` and `forbidden`, or write `\!` for the character",
        );
    }
    let steps: Vec<&str> = pattern.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
    if steps.contains(&"..") {
        return Err("a pattern starts at the project's root and cannot hold `..`");
    }
    if steps.is_empty() {
        return Ok(vec!["**".into()]);
    }
    let anchored = pattern.trim_end_matches('/').contains('/');
    let glob = format!("{}{}", if anchored { "" } else { "**/" }, steps.join("/"));
    let mut globs = vec![format!("{glob}/**")];
    if !pattern.ends_with('/') {
        globs.push(glob);
    }
    Ok(globs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_gitignore() {
        let cases: [(&str, &[&str], &[&str]); 9] = [
            ("*.lock", &["a.lock", "x/y/.lock", "x\ny/a.lock"], &["a.locks"]),
            ("tests", &["tests", "tests/a", "x/tests/y/a", "tests/a\nb"], &["tests2/a"]),
            ("tests/", &["tests/a", "x/tests/a"], &["tests"]),
            ("/a", &["a", "a/b"], &["x/a"]),
            ("./a", &["a"], &["x/a"]),
            ("src/*.rs", &["src/a.rs"], &["src/x/a.rs", "x/src/a.rs"]),
            ("src/**", &["src/a", "src/x/a"], &["x/src/a"]),
            ("*.{js,ts}", &["x/a.ts"], &["a.rs"]),
            (".", &["a", "x/a"], &[]),
        ];
        for (pattern, covered, others) in cases {
            let globs = Globs::new(vec!["unrelated".into(), pattern.into()]).unwrap();
            for path in covered {
                assert_eq!(globs.covering(path), Some(pattern), "{path}");
            }
            for path in others {
                assert_eq!(globs.covering(path), None, "{pattern} on {path}");
            }
        }
    }

    #[test]
    fn pattern_that_could_never_match_is_refused() {
        for pattern in ["!a", "../a", "[a"] {
            assert!(Globs::new(vec![pattern.into()]).unwrap_err().contains(pattern));
        }
    }
}
