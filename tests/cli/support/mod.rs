//! A project in a temp folder, with its own home and store, and the real binary run on it.

pub mod attempt;
pub mod jobs;
pub mod models;
pub mod samples;
pub mod server;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_outcome-loop");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project {
    _temp: tempfile::TempDir,
    /// Holds `project`, `home`, `store` and `tmp`, and whatever else a test puts beside them.
    pub base: PathBuf,
    pub root: PathBuf,
    /// Set for every run, over a cleared environment.
    pub env: Vec<(String, String)>,
}

impl Project {
    /// Files are `(path, content)`. One that starts with `#!` is made executable.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let base = temp.path().canonicalize().unwrap();
        for folder in ["project", "home", "tmp"] {
            fs::create_dir(base.join(folder)).unwrap();
        }
        let at = |name: &str| base.join(name).display().to_string();
        let real_home = std::env::home_dir().unwrap_or_default();
        let inherited = |name: &str, default: &str| {
            (
                name.to_owned(),
                std::env::var(name)
                    .unwrap_or_else(|_| real_home.join(default).display().to_string()),
            )
        };
        let env = vec![
            inherited("PATH", ""),
            inherited("RUSTUP_HOME", ".rustup"),
            ("LANG".into(), "C.UTF-8".into()),
            ("HOME".into(), at("home")),
            ("TMPDIR".into(), at("tmp")),
            ("OUTCOME_LOOP_HOME".into(), at("store")),
            // Shared between tests, so that each guest is compiled once.
            ("OUTCOME_LOOP_CACHE".into(), format!("{}/compiled", env!("CARGO_TARGET_TMPDIR"))),
        ];
        let project = Self { root: base.join("project"), base, _temp: temp, env };
        files.iter().for_each(|(path, content)| project.write(path, content));
        project
    }

    /// The same, with every file committed.
    pub fn in_git(files: &[(&str, &str)]) -> Self {
        let project = Self::new(files);
        project.sh("git init -q -b main && git config user.name test && git config user.email test@example.com");
        project.sh("git add -A && git commit -q --allow-empty -m start");
        project
    }

    pub fn with_env(mut self, name: &str, value: impl ToString) -> Self {
        self.env.push((name.into(), value.to_string()));
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// Any program, started in the project with the test's environment.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env_clear().envs(self.env.clone()).stdin(Stdio::null());
        command
    }

    /// Runs a script that must succeed, and returns its stdout.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Run::from(self.program("bash").args(["-ec", script]).output().unwrap()).exits(0).stdout
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Starts the binary with its output piped. End it with `Run::wait`.
    pub fn spawn(&self, arguments: &[&str]) -> std::process::Child {
        self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The `--help` of the binary and of each subcommand, with the words that lead to it.
    pub fn every_help(&self) -> Vec<(Vec<String>, String)> {
        let subcommand = Regex::new(r"(?m)^  ([a-z]+) ").unwrap();
        let mut helps = Vec::new();
        let mut pending = vec![Vec::<String>::new()];
        while let Some(words) = pending.pop() {
            let arguments: Vec<_> = words.iter().map(String::as_str).chain(["--help"]).collect();
            let help = self.run(&arguments).exits(0).stdout;
            let listed = help.split("\n\n").filter(|part| part.contains("ommands:\n"));
            for found in listed.flat_map(|part| subcommand.captures_iter(part)) {
                if &found[1] != "help" {
                    pending.push([words.clone(), vec![found[1].to_owned()]].concat());
                }
            }
            helps.push((words, help));
        }
        helps
    }

    /// The library reads the environment, so the calling test starts itself again in the
    /// project's, and runs `inside` there. Returns true in the first process, once that has passed.
    pub fn runs_this_test(&self, inside: impl FnOnce()) -> bool {
        if std::env::var_os("IN_PROJECT").is_some() {
            inside();
            return false;
        }
        let mut again = self.program(std::env::current_exe().unwrap());
        again.args(["--exact", std::thread::current().name().unwrap()]).env("IN_PROJECT", "1");
        Run::from(again.output().unwrap()).exits(0).says("1 passed");
        true
    }

    /// The isolation levels that make a copy. `unshare` decides whether the machine allows the
    /// second, so that a fault of ours at that level fails the tests. In CI, it must.
    pub fn levels() -> Vec<&'static str> {
        static HAS_NAMESPACES: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
            let probe = Command::new("unshare").args(["-Urmpf", "--mount-proc", "true"]).output();
            std::env::var_os("OUTCOME_LOOP_TEST_NAMESPACES").is_some()
                || probe.is_ok_and(|probe| probe.status.success())
        });
        if *HAS_NAMESPACES { vec!["copy", "namespace"] } else { vec!["copy"] }
    }
}

#[derive(Debug)]
pub struct Run {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    pub fn wait(child: std::process::Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}", self.all());
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}", self.all()))
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The codes of the findings that `--json` printed.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let json = self.json();
        json["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["code"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// Polls until `ready`. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut ready: impl FnMut() -> bool) {
    let start = Instant::now();
    while !ready() {
        assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(child: &std::process::Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}
