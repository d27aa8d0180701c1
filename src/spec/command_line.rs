//! Finds the programs and scripts that a shell command names, without running it.

use std::path::{Path, PathBuf};

/// Programs that run the words after them.
const WRAPPERS: &[&str] = &[
    "env", "exec", "time", "timeout", "nice", "nohup", "command", "sudo", "xvfb-run", "stdbuf",
    "npx", "bunx", "uvx", "if", "then", "else", "elif", "do", "while", "until", "!", "{",
];
const WRAPPER_OPTIONS_WITH_VALUES: &[&str] = &[
    "-s",
    "--signal",
    "-u",
    "--unset",
    "--user",
    "--package",
    "--with",
    "--extra",
    "--group",
    "--python",
];
/// Programs that do so after `run` or `exec`.
const RUNNERS: &[&str] = &["uv", "poetry", "pipenv", "pdm", "hatch", "conda", "bundle"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh"];
const INTERPRETERS: &[&str] = &[
    "source", ".", "python", "node", "ruby", "perl", "php", "deno", "bun", "tsx", "ts-node",
    "pwsh", "Rscript", "lua", "bats",
];
/// The options with which a program works in another folder.
const FOLDER_OPTIONS: &[(&str, &str)] = &[
    ("make", "-C"),
    ("gmake", "-C"),
    ("go", "-C"),
    ("npm", "--prefix"),
    ("pnpm", "-C"),
    ("pnpm", "--dir"),
    ("yarn", "--cwd"),
];
/// The options that name what a compiler writes, or where.
const OUTPUT_OPTIONS: &[&str] = &["-o", "-B", "--build", "--target-dir"];

/// One command of a pipeline or list.
pub struct Simple {
    pub words: Vec<String>,
    /// Where earlier `cd` commands have led.
    pub directory: PathBuf,
}

pub fn split(command: &str, directory: &Path) -> Vec<Simple> {
    let mut directory = directory.to_owned();
    let (mut previous, mut outside_subshells) = (directory.clone(), Vec::new());
    let mut found = Vec::new();
    for (piece, operator) in pieces(command) {
        let simple = Simple { words: words(piece), directory: directory.clone() };
        match simple.invocation() {
            [] => {}
            [program, folder] if program == "cd" && folder == "-" => {
                std::mem::swap(&mut directory, &mut previous)
            }
            [program, ..] if program == "popd" => directory.clone_from(&previous),
            [program, folder, ..] if program == "cd" || program == "pushd" => {
                let next = crate::dirs::resolve(&directory, folder);
                previous = std::mem::replace(&mut directory, next);
            }
            [program, arguments @ ..] => {
                let inline = arguments.windows(2).find(|pair| {
                    pair[0].starts_with('-') && !pair[0].starts_with("--") && pair[0].ends_with('c')
                });
                if let Some(pair) = inline.filter(|_| SHELLS.contains(&program_name(program))) {
                    found.extend(split(&pair[1], &directory));
                }
                let moved = arguments
                    .windows(2)
                    .find(|pair| FOLDER_OPTIONS.contains(&(program_name(program), &pair[0])));
                let moved = moved.map(|pair| crate::dirs::resolve(&directory, &pair[1]));
                found.push(Simple { directory: moved.unwrap_or(directory.clone()), ..simple });
            }
        }
        match operator {
            "(" => outside_subshells.push(directory.clone()),
            ")" => directory = outside_subshells.pop().unwrap_or(directory),
            _ => {}
        }
    }
    found
}

/// Without what is redirected to. A file that is read counts as an argument.
fn words(piece: &str) -> Vec<String> {
    let typed =
        shlex::split(piece).unwrap_or_else(|| piece.split_whitespace().map(String::from).collect());
    let mut words = Vec::new();
    for word in typed {
        let word = ["$PWD/", "${PWD}/"].iter().fold(word, |word, here| word.replace(here, "./"));
        // With a space, it was quoted, and may be a script of its own.
        if word.contains(char::is_whitespace) || !word.contains(['<', '>']) {
            words.push(word);
        } else {
            let before = word.split('>').next().unwrap_or_default();
            words.extend(before.split('<').filter(|part| !part.is_empty()).map(String::from));
        }
    }
    words
}

/// Cuts at every operator outside quotes. Each piece comes with the operator after it.
fn pieces(command: &str) -> Vec<(&str, &str)> {
    let (mut quote, mut escaped, mut previous) = (None, false, ' ');
    let is_operator = |c: char| {
        let was_escaped = std::mem::replace(&mut escaped, false);
        let after_redirection = matches!(std::mem::replace(&mut previous, c), '>' | '<');
        match (quote, c) {
            _ if was_escaped => {}
            (None | Some('"'), '\\') => escaped = true,
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, '&') => return !after_redirection,
            (None, ';' | '|' | '\n' | '(' | ')' | '`') => return true,
            _ => {}
        }
        false
    };
    let (mut start, mut pieces) = (0, Vec::new());
    for (at, operator) in command.match_indices(is_operator).chain([(command.len(), "")]) {
        pieces.push((&command[start..at], operator));
        start = at + operator.len();
    }
    pieces
}

/// A program's name without its folder or, for Python, its version.
pub fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    let is_python = name
        .strip_prefix("python")
        .is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit() || c == '.'));
    if is_python { "python" } else { name }
}

impl Simple {
    /// The words from the real program on, past variables and wrappers.
    pub fn invocation(&self) -> &[String] {
        let mut words = &self.words[..];
        while let [first, rest @ ..] = words {
            let is_setting =
                first.contains('=') || first.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            words = match rest {
                [_, rest @ ..] if WRAPPER_OPTIONS_WITH_VALUES.contains(&&**first) => rest,
                _ if is_setting || WRAPPERS.contains(&program_name(first)) => rest,
                [verb, rest @ ..]
                    if RUNNERS.contains(&program_name(first))
                        && (verb == "run" || verb == "exec") =>
                {
                    rest
                }
                _ => break,
            };
        }
        words
    }

    /// The programs that a shell would look up or start.
    pub fn programs(&self) -> Vec<String> {
        let invocation = self.invocation();
        let wrappers = self.words[..self.words.len() - invocation.len()].iter();
        let wrappers = wrappers.filter(|word| {
            WRAPPERS.contains(&program_name(word)) || RUNNERS.contains(&program_name(word))
        });
        let located = |word: &String| match word.contains('/') {
            true => crate::dirs::resolve(&self.directory, word).to_string_lossy().into_owned(),
            false => word.clone(),
        };
        wrappers.chain(invocation.first()).map(located).collect()
    }

    /// Where it has the tools that it runs look for modules and configuration.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let settings = self.words.iter().filter_map(|word| word.strip_prefix("PYTHONPATH="));
        let folders = settings.flat_map(|folders| folders.split(':')).chain(["."]);
        folders.map(|folder| crate::dirs::resolve(&self.directory, folder))
    }

    /// The files and folders that it builds.
    pub fn outputs(&self) -> impl Iterator<Item = PathBuf> {
        let named = self.words.windows(2).filter(|pair| OUTPUT_OPTIONS.contains(&&*pair[0]));
        named.map(|pair| crate::dirs::resolve(&self.directory, &pair[1]))
    }

    /// The script that it runs: the program itself if that is a path, or an interpreter's file.
    pub fn script(&self) -> Option<PathBuf> {
        let (program, arguments) = self.invocation().split_first()?;
        let file = |word: &String| {
            Some(crate::dirs::resolve(&self.directory, word)).filter(|path| path.is_file())
        };
        let name = program_name(program);
        if SHELLS.contains(&name) || INTERPRETERS.contains(&name) {
            let inline_flags: &[&str] =
                if SHELLS.contains(&name) { &["-c"] } else { &["-c", "-m", "-e"] };
            let before_inline_code =
                arguments.iter().take_while(|word| !inline_flags.contains(&word.as_str()));
            return before_inline_code.filter(|word| !word.starts_with('-')).find_map(file);
        }
        program.contains('/').then(|| file(program)).flatten()
    }

    /// Whether it holds the words of `pattern`: the program anywhere, then the others in order
    /// with only options between. A word that ends in `*` is a prefix.
    pub fn runs(&self, pattern: &str) -> bool {
        let fits = |word: &str, wanted: &str| {
            wanted.strip_suffix('*').map_or(word == wanted, |start| word.starts_with(start))
        };
        let mut wanted = pattern.split(' ');
        let program = wanted.next().unwrap_or_default();
        let takes_targets = matches!(program, "make" | "gmake");
        let starts =
            self.words.iter().enumerate().filter(|(_, word)| program_name(word) == program);
        starts.into_iter().any(|(start, _)| {
            let mut rest = self.words[start..].windows(2);
            wanted.clone().all(|wanted| {
                // A word after an option may be its value.
                let may_skip = |pair: &&[String]| {
                    takes_targets
                        || pair.iter().any(|word| word.starts_with('-'))
                        || pair[1].contains('=')
                };
                rest.find(|pair| fits(&pair[1], wanted) || !may_skip(pair))
                    .is_some_and(|pair| fits(&pair[1], wanted))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(command: &str, pattern: &str) -> bool {
        split(command, Path::new("/")).iter().any(|simple| simple.runs(pattern))
    }

    #[test]
    fn tools_are_found_behind_wrappers_options_and_operators() {
        assert!(runs(
            "cd a&&CI=1 uv run python3.11 -X dev -m pytest 2>&1|tail",
            "python -m pytest"
        ));
        assert!(runs("bash -lc 'make -C sub V=1 test-all'", "make test*"));
        assert!(runs("make clean all test>log", "make test"));
        assert!(!runs("make build; echo test", "make test*"));
        assert!(!runs("cargo run test", "cargo test"));
    }

    #[test]
    fn programs_are_found_past_variables_and_wrappers() {
        let programs: Vec<_> =
            split("A=1 timeout 5 pytest -q && cd /x && ./y 'a;b'", Path::new("/"))
                .iter()
                .flat_map(Simple::programs)
                .collect();
        assert_eq!(programs, ["timeout", "pytest", "/x/y"]);
    }
}
