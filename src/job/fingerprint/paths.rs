//! The folders of one run, and the random names that tools make up inside temp folders.

use std::borrow::Cow;
use std::cmp::Reverse;

pub const WORK_DIRECTORY: &str = "$DIR";
const TEMP_DIRECTORY: &str = "/tmp";
const SYSTEM_TEMP_DIRECTORIES: [&str; 4] = ["/private/tmp", "/var/tmp", "/dev/shm", "/tmp"];
/// The shortest random part that `mktemp` and its relatives use by default.
const RANDOM_LENGTH: usize = 6;

/// Known folders, longest first, each with whether it is a temp folder.
pub struct Directories<'a>(Vec<(&'a str, bool)>);

impl<'a> Directories<'a> {
    pub fn new(directories: &[&'a str]) -> Self {
        let all = directories.iter().chain(&SYSTEM_TEMP_DIRECTORIES);
        let mut known: Vec<_> = all
            .map(|path| path.trim_end_matches('/'))
            .filter(|path| path.starts_with('/'))
            .map(|path| (path, is_temp_directory(path)))
            .collect();
        known.sort_by_key(|(path, _)| Reverse(path.len()));
        Self(known)
    }

    pub fn anonymise<'l>(&self, line: &'l str) -> Cow<'l, str> {
        let mut result = String::new();
        let mut copied = 0;
        for (at, _) in line.match_indices('/') {
            if at < copied || line[..at].ends_with(is_name_character) {
                continue;
            }
            let Some((path, is_temp)) = self.starting(&line[at..]) else {
                continue;
            };
            result.push_str(&line[copied..at]);
            result.push_str(if is_temp { TEMP_DIRECTORY } else { WORK_DIRECTORY });
            copied = at + path.len();
            copied += push_names(&line[copied..], is_temp, &mut result);
        }
        if copied == 0 {
            return line.into();
        }
        (result + &line[copied..]).into()
    }

    fn starting(&self, text: &str) -> Option<(&str, bool)> {
        self.0.iter().copied().find(|(path, _)| {
            let rest = text.strip_prefix(path);
            rest.is_some_and(|rest| !rest.trim_start_matches('.').starts_with(is_name_character))
        })
    }
}

fn is_temp_directory(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let name = name.trim_end_matches(|character: char| !character.is_alphabetic());
    matches!(name, "tmp" | "temp" | "tmpdir" | "T" | "shm")
}

/// Copies the path that `text` starts with, without its random names, and returns its length.
fn push_names(text: &str, is_temp: bool, result: &mut String) -> usize {
    let mut rest = text;
    while let Some(below) = rest.strip_prefix('/') {
        let is_top = rest.len() == text.len();
        let name;
        (name, rest) =
            below.split_at(below.len() - below.trim_start_matches(is_name_character).len());
        result.push('/');
        if has_temp_prefix(name) || (is_temp && is_top && looks_random(name)) {
            result.push('*');
        } else if is_temp && rest.starts_with('/') {
            // Folders here are numbered by run or by worker.
            result.push_str(name.trim_end_matches(|character: char| character.is_ascii_digit()));
        } else {
            result.push_str(name);
        }
    }
    text.len() - rest.len()
}

fn has_temp_prefix(name: &str) -> bool {
    let suffix = name.trim_start_matches('.').strip_prefix("tmp");
    suffix.is_some_and(|suffix| suffix.len() >= RANDOM_LENGTH)
}

fn looks_random(name: &str) -> bool {
    name.split(['-', '.', '_']).any(|piece| {
        let digits = piece.bytes().filter(u8::is_ascii_digit).count();
        let stem = piece.trim_end_matches(|character: char| character.is_ascii_digit());
        let is_plain_word = stem.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        digits >= 4 || (piece.len() >= RANDOM_LENGTH && !is_plain_word)
    })
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_' | '.')
}
