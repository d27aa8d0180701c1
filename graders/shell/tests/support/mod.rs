//! A host for native runs: a local folder is `/work`, and granted commands really run.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{fs, thread};

use outcome_grader::Verdict;
use outcome_shell::{Disk, Host, Kind, Output, Stat};

#[derive(Clone)]
pub struct LocalHost {
    pub work: PathBuf,
    /// The first one is the script.
    pub pinned: Vec<(String, Vec<u8>)>,
    pub answer: Result<String, String>,
    pub changed: Vec<String>,
    pub grants: Vec<Vec<String>>,
    pub shows_files: bool,
}

impl LocalHost {
    pub fn new(work: impl Into<PathBuf>, script: impl Into<Vec<u8>>) -> Self {
        Self {
            work: work.into(),
            pinned: vec![("/pinned/verify.sh".into(), script.into())],
            answer: Ok("42\n".into()),
            changed: Vec::new(),
            grants: Vec::new(),
            shows_files: true,
        }
    }

    pub fn verify(self) -> Result<Verdict, String> {
        let disk = self.shows_files.then(|| Box::new(self.clone()) as Box<dyn Disk>);
        // Unoptimised futures need far more stack than a test thread has.
        let grading = thread::Builder::new().stack_size(1 << 28);
        let grading = grading.spawn(|| outcome_shell::verify(Box::new(self), disk));
        grading.unwrap().join().unwrap()
    }

    fn local(&self, path: &str) -> PathBuf {
        self.work.join(path.trim_start_matches("/work").trim_start_matches('/'))
    }
}

impl Host for LocalHost {
    fn options(&self) -> String {
        serde_json::json!({"script": self.pinned[0].0}).to_string()
    }

    fn data(&self) -> String {
        "{}".into()
    }

    fn task(&self) -> String {
        String::new()
    }

    fn answer(&self) -> Result<String, String> {
        self.answer.clone()
    }

    fn directory(&self) -> String {
        "/work".into()
    }

    fn exit_code(&self) -> Option<i32> {
        None
    }

    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn changed_paths(&self) -> Vec<String> {
        self.changed.clone()
    }

    fn file_mode(&self, path: &str) -> Option<u32> {
        Some(fs::metadata(self.local(path)).ok()?.permissions().mode())
    }

    fn pinned_files(&self) -> Vec<String> {
        self.pinned.iter().map(|(path, _)| path.clone()).collect()
    }

    fn pinned_file(&self, path: &str) -> Option<Vec<u8>> {
        Some(self.pinned.iter().find(|(pinned, _)| pinned == path)?.1.clone())
    }

    fn granted_commands(&self) -> Vec<Vec<String>> {
        self.grants.clone()
    }

    fn exec(
        &self,
        arguments: &[String],
        directory: &str,
        env: &[(String, String)],
        stdin: &[u8],
    ) -> Result<Output, String> {
        if !self.grants.iter().any(|prefix| arguments.starts_with(prefix)) {
            return Err(format!("needs --allow-exec {}", arguments[0]));
        }
        let mut child = Command::new(&arguments[0])
            .args(&arguments[1..])
            .current_dir(self.local(directory))
            .envs(env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| error.to_string())?;
        // The tool is free not to read its input.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        Ok(Output {
            exit_code: output.status.code().unwrap_or(128),
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }
}

impl Disk for LocalHost {
    fn stat(&self, path: &str) -> io::Result<Stat> {
        let metadata = fs::symlink_metadata(self.work.join(path))?;
        Ok(Stat {
            kind: kind(metadata.file_type()),
            size: metadata.len(),
            modified: metadata.modified()?,
        })
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Kind)>> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            Ok((entry.file_name().to_string_lossy().into_owned(), kind(entry.file_type()?)))
        };
        fs::read_dir(self.work.join(path))?.map(describe).collect()
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        fs::read(self.work.join(path))
    }

    fn read_link(&self, path: &str) -> io::Result<String> {
        Ok(fs::read_link(self.work.join(path))?.to_string_lossy().into_owned())
    }
}

fn kind(file_type: fs::FileType) -> Kind {
    match file_type {
        _ if file_type.is_file() => Kind::File,
        _ if file_type.is_dir() => Kind::Directory,
        _ if file_type.is_symlink() => Kind::Symlink,
        _ => Kind::Special,
    }
}
