//! The text that a check looks at: the answer, or a file.

use outcome_grader::{Submission, Verdict};

use crate::{Problems, encoding, locate, read_regular_file};

/// Text, and what reasons call it.
#[derive(Debug)]
pub struct Subject<'a> {
    /// "the answer", or the file's path as the user gave it.
    pub name: &'a str,
    /// As it was written: see [`encoding::clean`].
    pub text: &'a str,
}

impl Subject<'_> {
    /// Applies `check` to `file` if there is one, else to the answer.
    /// A file that is missing or not text fails without it.
    pub fn judge(
        submission: &Submission,
        file: Option<&str>,
        check: impl FnOnce(&Subject) -> Result<Verdict, String>,
    ) -> Result<Verdict, String> {
        match file {
            Some(file) => Self::judge_file(&submission.directory(), file, check),
            None => check(&Subject { name: "the answer", text: &submission.answer()? }),
        }
    }

    fn judge_file(
        directory: &str,
        name: &str,
        check: impl FnOnce(&Subject) -> Result<Verdict, String>,
    ) -> Result<Verdict, String> {
        let problem = match read_regular_file(&locate(directory, name)?)? {
            None => format!("expected the file {name}, but it does not exist"),
            Some(bytes) => match encoding::decode(&bytes) {
                Ok(text) => return check(&Subject { name, text: &text }),
                Err(found) => format!("expected {name} to be text, found {found}"),
            },
        };
        Ok(Problems::one("file", problem).into_verdict())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_text_file_reaches_the_check() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("text"), "é").unwrap();
        std::fs::write(folder.path().join("latin1"), b"\xe9").unwrap();
        let judge = |name| {
            Subject::judge_file(folder.path().to_str().unwrap(), name, |_| Ok(Verdict::pass()))
                .unwrap()
        };

        assert!(judge("text").passed);
        for name in ["latin1", "missing"] {
            assert!(!judge(name).passed);
            assert_eq!(judge(name).criterion.as_deref(), Some("file"));
        }
    }
}
