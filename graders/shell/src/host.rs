//! What the shell needs from outside, as traits so that it also runs natively in tests.

use std::io;
use std::time::SystemTime;

/// The submission. Each method means what its namesake in `grader.wit` does.
pub trait Host: Send + Sync {
    fn options(&self) -> String;
    fn data(&self) -> String;
    fn task(&self) -> String;
    fn answer(&self) -> Result<String, String>;
    fn directory(&self) -> String;
    fn exit_code(&self) -> Option<i32>;
    fn environment(&self) -> Vec<(String, String)>;
    /// Relative to `/work`.
    fn changed_paths(&self) -> Vec<String>;
    fn file_mode(&self, path: &str) -> Option<u32>;
    fn pinned_files(&self) -> Vec<String>;
    fn pinned_file(&self, path: &str) -> Option<Vec<u8>>;
    fn granted_commands(&self) -> Vec<Vec<String>>;
    fn exec(
        &self,
        arguments: &[String],
        directory: &str,
        env: &[(String, String)],
        stdin: &[u8],
    ) -> Result<Output, String>;
}

/// The files under `/work`. Paths are relative to it, and no method follows a symlink.
pub trait Disk: Send + Sync {
    fn stat(&self, path: &str) -> io::Result<Stat>;
    fn list(&self, path: &str) -> io::Result<Vec<(String, Kind)>>;
    /// Only ever called on a regular file.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    fn read_link(&self, path: &str) -> io::Result<String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink,
    /// A FIFO, socket or device, which could block if it were opened.
    Special,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    pub size: u64,
    pub modified: SystemTime,
}

/// How a command ended.
#[derive(Debug, Default)]
pub struct Output {
    pub exit_code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    pub(crate) fn failure(exit_code: i32, message: impl AsRef<str>) -> Self {
        let mut output = Self::default();
        output.complain(exit_code, message);
        output
    }

    pub(crate) fn print(&mut self, text: impl AsRef<[u8]>) {
        self.stdout.extend_from_slice(text.as_ref());
    }

    pub(crate) fn complain(&mut self, exit_code: i32, message: impl AsRef<str>) {
        self.exit_code = exit_code;
        self.stderr.extend_from_slice(message.as_ref().as_bytes());
        self.stderr.push(b'\n');
    }

    /// Takes over a child's output and returns its exit code.
    pub(crate) fn absorb(&mut self, child: Self) -> i32 {
        self.stdout.extend(child.stdout);
        self.stderr.extend(child.stderr);
        child.exit_code
    }
}
