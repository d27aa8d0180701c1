//! Guesses a project's commands from its files, without running any of them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::context::RunContext;
use crate::git::Git;

pub struct Suggestion {
    pub command: String,
    /// Whether the command runs tests, or only builds.
    tests: bool,
    pub linter: Option<String>,
}

impl Suggestion {
    fn new(command: impl Into<String>, tests: bool) -> Self {
        Self { command: command.into(), tests, linter: None }
    }

    fn linted(self, linter: Option<impl Into<String>>) -> Self {
        Self { linter: linter.map(Into::into), ..self }
    }
}

/// The likeliest first.
pub fn suggestions(directory: &Path, project: &Path, context: &RunContext) -> Vec<Suggestion> {
    let folder = Folder { directory, project, git: Git::new(directory, context) };
    let all = [
        folder.cargo(),
        folder.go(),
        folder.node(),
        folder.pytest(),
        folder.cmake(),
        folder.make(),
    ];
    let mut found: Vec<_> = all.into_iter().flatten().collect();
    found.sort_by_key(|suggestion| !suggestion.tests);
    found
}

struct Folder<'a> {
    directory: &'a Path,
    project: &'a Path,
    git: Git,
}

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.directory.join(name).exists()
    }

    /// A workspace keeps its lockfile at the top.
    fn has_here_or_above(&self, name: &str) -> bool {
        let mut folders =
            self.directory.ancestors().take_while(|folder| folder.starts_with(self.project));
        folders.any(|folder| folder.join(name).exists())
    }

    fn read(&self, name: &str) -> Option<String> {
        super::read(&self.directory.join(name))
    }

    fn mentions(&self, name: &str, word: &str) -> bool {
        self.read(name).is_some_and(|content| content.to_lowercase().contains(word))
    }

    fn cargo(&self) -> Option<Suggestion> {
        let scope =
            if self.read("Cargo.toml")?.contains("[workspace]") { " --workspace" } else { "" };
        let linter = format!("cargo clippy{scope} -- -D warnings");
        Some(Suggestion::new(format!("cargo test{scope}"), true).linted(Some(linter)))
    }

    fn go(&self) -> Option<Suggestion> {
        self.has("go.mod")
            .then(|| Suggestion::new("go test ./...", true).linted(Some("go vet ./...")))
    }

    fn node(&self) -> Option<Suggestion> {
        let manifest: Value = serde_json::from_str(&self.read("package.json")?).ok()?;
        let declared =
            manifest["packageManager"].as_str().and_then(|manager| manager.split('@').next());
        let locked = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")]
            .into_iter()
            .find(|(_, file)| self.has_here_or_above(file));
        let declared = declared.filter(|name| ["npm", "pnpm", "yarn"].contains(name));
        let manager = declared.or(locked.map(|(name, _)| name)).unwrap_or("npm");
        // `npm init` writes a test script that only fails.
        let has_script = |name: &str| {
            manifest["scripts"][name]
                .as_str()
                .is_some_and(|script| !script.contains("no test specified"))
        };
        let suggestion = match has_script("test") {
            true => Suggestion::new(format!("{manager} test"), true),
            false => has_script("build")
                .then(|| Suggestion::new(format!("{manager} run build"), false))?,
        };
        Some(suggestion.linted(has_script("lint").then(|| format!("{manager} run lint"))))
    }

    fn pytest(&self) -> Option<Suggestion> {
        let is_test = |name: &str| {
            name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
        };
        let entries = [".", "tests", "test"]
            .into_iter()
            .flat_map(|folder| self.directory.join(folder).read_dir())
            .flatten();
        let settings =
            ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
        let is_named =
            ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|name| self.has(name))
                || settings.iter().any(|name| self.mentions(name, "pytest"));
        let tests =
            entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_test));
        let tests: Vec<_> = tests.map(|entry| entry.path()).collect();
        let venv =
            [".venv", "venv"].into_iter().find(|venv| self.has(&format!("{venv}/bin/python")));
        let prefix = match venv {
            _ if self.has_here_or_above("uv.lock") => "uv run ".to_owned(),
            Some(venv) => format!("{venv}/bin/python -m "),
            None if self.has("poetry.lock") => "poetry run ".to_owned(),
            None => String::new(),
        };
        let has_ruff = self.has("ruff.toml")
            || self.has(".ruff.toml")
            || self.mentions("pyproject.toml", "[tool.ruff");
        let lacks_pytest = prefix.is_empty() && !is_named && which::which("pytest").is_err();
        let command = self.unittest(&tests).filter(|_| lacks_pytest);
        (is_named || !tests.is_empty()).then(|| {
            Suggestion::new(command.unwrap_or(format!("{prefix}pytest -q")), true)
                .linted(has_ruff.then(|| format!("{prefix}ruff check")))
        })
    }

    /// None unless `unittest` would find every test, since it skips a plain function in silence.
    fn unittest(&self, tests: &[PathBuf]) -> Option<String> {
        let folder = tests.first()?.parent()?;
        let is_found = |file: &PathBuf| {
            let source = super::read(file).unwrap_or_default();
            let has = |text: &str| source.contains(text);
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let is_plain = has("pytest") || has("\ndef test") || source.starts_with("def test");
            file.parent() == Some(folder)
                && name.starts_with("test")
                && has("TestCase")
                && !is_plain
        };
        let is_searched = folder.join("__init__.py").exists() || folder == self.directory;
        (is_searched && tests.iter().all(is_found)).then(|| "python3 -m unittest".into())
    }

    fn cmake(&self) -> Option<Suggestion> {
        let lists = self.read("CMakeLists.txt")?.to_lowercase();
        let tests = lists.contains("enable_testing") || lists.contains("include(ctest");
        // Unless git ignores the build folder, its files would be delivered with the fix.
        let is_ignored = self.git.output(&["check-ignore", "-q", "build/"]).is_ok();
        let build = if is_ignored { "build" } else { "\"$TMPDIR/build\"" };
        let mut command = format!("cmake -B {build} && cmake --build {build}");
        command.extend(
            tests.then(|| {
                format!(" && ctest --test-dir {build} --output-on-failure --no-tests=error")
            }),
        );
        Some(Suggestion::new(command, tests))
    }

    fn make(&self) -> Option<Suggestion> {
        let makefile =
            ["GNUmakefile", "makefile", "Makefile"].into_iter().find_map(|name| self.read(name))?;
        let rules = makefile
            .lines()
            .filter(|line| !line.starts_with(['\t', '#']))
            .filter_map(|line| line.split_once(':'));
        let rules =
            rules.filter(|(targets, rest)| !targets.contains('=') && !rest.starts_with('='));
        let targets: Vec<_> = rules.flat_map(|(targets, _)| targets.split_whitespace()).collect();
        let suggestion = match ["test", "check"].into_iter().find(|target| targets.contains(target))
        {
            Some(target) => Suggestion::new(format!("make {target}"), true),
            None => Suggestion::new("make", false),
        };
        Some(suggestion.linted(targets.contains(&"lint").then_some("make lint")))
    }
}
