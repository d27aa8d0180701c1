//! A temp folder with a project, a home, a store and a cache, in which one benchmark runs.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::measure::{self, Sample};

pub struct Bench {
    folder: tempfile::TempDir,
    binary: PathBuf,
    pub release_1: Option<PathBuf>,
    /// A multiple of the usual size.
    pub size: f64,
}

impl Bench {
    pub fn new(binary: &Path, release_1: Option<&Path>, size: f64) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("outcome-loop-bench-").tempdir()?;
        for name in ["project", "home", "tmp"] {
            fs::create_dir(folder.path().join(name))?;
        }
        let release_1 = release_1.map(Path::canonicalize).transpose()?;
        Ok(Self { folder, binary: binary.canonicalize()?, release_1, size })
    }

    pub fn scaled(&self, usual: usize) -> usize {
        (usual as f64 * self.size).ceil() as usize
    }

    /// `path` starts at the project, so `../store` is the store.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join("project").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.path(path), content)?)
    }

    /// Line by line, since this process's own peak is the least that a child's can read.
    pub fn write_lines(&self, path: &str, lines: impl Iterator<Item = String>) -> Result<()> {
        let mut file = BufWriter::new(File::create(self.path(path))?);
        for line in lines {
            writeln!(file, "{line}")?;
        }
        Ok(file.flush()?)
    }

    /// Source files of about 1 KB under `src`, a hundred to a folder.
    pub fn write_sources(&self, files: usize) -> Result<()> {
        for file in 0..files {
            let folder = format!("src/package_{}/module_{}", file / 10_000, file / 100 % 100);
            if file % 100 == 0 {
                fs::create_dir_all(self.path(&folder))?;
            }
            // A thousand different contents keep `git add` short.
            let line = |n| format!("def step_{n}(value):\n    return value + {}\n", file % 1000);
            let source: String = (0..25).map(line).collect();
            self.write(&format!("{folder}/file_{}.py", file % 100), source)?;
        }
        Ok(())
    }

    pub fn program(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let at = |name| self.folder.path().join(name);
        let mut command = Command::new(program);
        command.args(arguments).current_dir(at("project")).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("LANG", "C.UTF-8");
        command.env("HOME", at("home")).env("TMPDIR", at("tmp"));
        command.env("OUTCOME_LOOP_HOME", at("store")).env("OUTCOME_LOOP_CACHE", at("cache"));
        command
    }

    pub fn ours(&self, arguments: &[&str]) -> Command {
        self.program(&self.binary, arguments)
    }

    /// A run that ends with another exit code has not done the work, so it is no measurement.
    pub fn time(&self, mut command: Command, expected: i32) -> Result<Sample> {
        let (stdout, stderr) = (self.path("../stdout"), self.path("../stderr"));
        command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let (sample, code) = measure::time(&mut command)?;
        ensure!(
            code == expected,
            "{:?} exited with {code}:\n{:.2000}{:.2000}",
            command.get_program(),
            fs::read_to_string(stderr)?,
            fs::read_to_string(stdout)?
        );
        Ok(sample)
    }

    pub fn sh(&self, script: &str) -> Result<Sample> {
        self.time(self.program("bash", &["-ec", script]), 0)
    }

    /// Checks that `text` occurs this often in a file. The last run's output is `../stdout`.
    pub fn expect(&self, path: &str, text: &str, times: usize) -> Result<()> {
        let mut found = 0;
        // In pieces, since one line may hold a whole list.
        for piece in BufReader::new(File::open(self.path(path))?).split(b'}') {
            found += String::from_utf8_lossy(&piece?).matches(text).count();
        }
        ensure!(found == times, "expected {text} {times} times in {path}, found it {found} times");
        Ok(())
    }
}
