//! The component's export, and the submission as a [`Host`].

use outcome_grader::bindings::exports::outcome::grader::check::Guest;
use outcome_grader::{Submission, Verdict};

use crate::wasi_disk::WasiDisk;
use crate::{Disk, Host, Output};

// Not `grader!`, which lends the submission: bashkit's callbacks must own what they use.
struct Shell;

impl Guest for Shell {
    fn grade(submission: Submission) -> Result<Verdict, String> {
        let disk = WasiDisk::open().map(|disk| Box::new(disk) as Box<dyn Disk>);
        crate::verify(Box::new(submission), disk)
    }
}

outcome_grader::bindings::export!(Shell with_types_in outcome_grader::bindings);

impl Host for Submission {
    fn options(&self) -> String {
        Submission::options(self)
    }

    fn data(&self) -> String {
        Submission::data(self)
    }

    fn task(&self) -> String {
        Submission::task(self)
    }

    fn answer(&self) -> Result<String, String> {
        Submission::answer(self)
    }

    fn directory(&self) -> String {
        Submission::directory(self)
    }

    fn exit_code(&self) -> Option<i32> {
        Submission::exit_code(self)
    }

    fn environment(&self) -> Vec<(String, String)> {
        wasip2::cli::environment::get_environment()
    }

    fn changed_paths(&self) -> Vec<String> {
        let changes = self.changes().unwrap_or_default();
        changes.into_iter().map(|change| change.path).collect()
    }

    fn file_mode(&self, path: &str) -> Option<u32> {
        Submission::file_mode(self, path)
    }

    fn pinned_files(&self) -> Vec<String> {
        Submission::pinned_files(self)
    }

    fn pinned_file(&self, path: &str) -> Option<Vec<u8>> {
        Submission::pinned_file(self, path)
    }

    fn granted_commands(&self) -> Vec<Vec<String>> {
        Submission::granted_commands(self)
    }

    fn exec(
        &self,
        arguments: &[String],
        directory: &str,
        env: &[(String, String)],
        stdin: &[u8],
    ) -> Result<Output, String> {
        let output = Submission::exec(self, arguments, directory, env, stdin)?;
        Ok(Output { exit_code: output.exit_code, stdout: output.stdout, stderr: output.stderr })
    }
}

/// tokio links to threads but starts none here, and older releases of wasi-libc lack them.
#[cfg(target_env = "p1")]
mod no_threads {
    const NOT_SUPPORTED: i32 = 58;

    macro_rules! unsupported {
        ($($name:ident($($argument:ty),*);)*) => {$(
            // SAFETY: the signature is that of POSIX, and the function touches no argument.
            #[unsafe(no_mangle)]
            extern "C" fn $name($(_: $argument),*) -> i32 {
                NOT_SUPPORTED
            }
        )*};
    }

    unsupported! {
        pthread_detach(usize);
        pthread_join(usize, usize);
    }
}
