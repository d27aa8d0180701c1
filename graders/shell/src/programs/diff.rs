//! `diff`, on exact bytes.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

use super::Call;
use super::options::{self, Options};
use super::pattern::Pattern;
use super::text::{is_space, lines};
use crate::files::{base_name, child};
use crate::{Kind, Output};

const OPTIONS: &str = "q,brief s,report-identical-files u U= unified? r,recursive N,new-file a,text \
    i,ignore-case w,ignore-all-space b,ignore-space-change Z,ignore-trailing-space \
    B,ignore-blank-lines strip-trailing-cr label,L= x,exclude= color?";

/// How much of a file GNU diff searches for a NUL.
const BINARY_PROBE: usize = 4096;

struct Comparison<'a> {
    call: &'a Call,
    options: &'a Options,
    /// Lines of context, in the unified format.
    context: Option<usize>,
    excluded: Vec<Pattern>,
    output: Output,
}

pub fn run(call: &Call) -> Result<Output, String> {
    let options = options::parse(call, OPTIONS)?;
    let [old, new] = options.operands.as_slice() else {
        return Ok(Output::failure(2, "diff: expected two operands"));
    };
    if options.value("color") == Some("always") {
        return Err(call.unsupported("--color=always"));
    }
    let glob = |text| {
        Pattern::glob(text, false).map_err(|_| call.unsupported(&format!("the glob `{text}`")))
    };
    let context = (options.number(call, "U")?.or(options.number(call, "unified")?))
        .or((options.has("u") || options.has("unified")).then_some(3));
    let mut comparison = Comparison {
        call,
        options: &options,
        context,
        excluded: options.values("x").map(glob).collect::<Result<_, _>>()?,
        output: Output::default(),
    };
    match (comparison.is_folder(old), comparison.is_folder(new)) {
        (Some(true), Some(false)) => comparison.files(&child(old, base_name(new)), new, false)?,
        (Some(false), Some(true)) => comparison.files(old, &child(new, base_name(old)), false)?,
        (Some(true), Some(true)) => comparison.folders(old, new)?,
        (Some(true), None) | (None, Some(true)) if options.has("N") => {
            comparison.folders(old, new)?
        }
        _ => comparison.files(old, new, false)?,
    }
    Ok(comparison.output)
}

impl Comparison<'_> {
    /// `None` if there is nothing by that name.
    fn is_folder(&self, name: &str) -> Option<bool> {
        if self.call.is_stream(name) || name.is_empty() {
            return Some(false);
        }
        let kind = self.call.files().kind(&self.call.path(name), true);
        kind.ok().map(|kind| kind == Kind::Directory)
    }

    fn report_difference(&mut self, message: String) {
        self.output.exit_code = self.output.exit_code.max(1);
        self.output.print(message);
    }

    fn folders(&mut self, old: &str, new: &str) -> Result<(), String> {
        let names = |folder: &str| -> BTreeSet<String> {
            let entries = self.call.files().list(&self.call.path(folder)).unwrap_or_default();
            let is_excluded = |name: &String| {
                self.excluded.iter().any(|glob| glob.is_match(name.as_bytes()).unwrap_or(false))
            };
            entries.into_iter().map(|(name, _)| name).filter(|name| !is_excluded(name)).collect()
        };
        let (in_old, in_new) = (names(old), names(new));
        for name in in_old.union(&in_new) {
            if in_old.contains(name) != in_new.contains(name) && !self.options.has("N") {
                let folder = if in_old.contains(name) { old } else { new };
                self.report_difference(format!("Only in {folder}: {name}\n"));
                continue;
            }
            let (old, new) = (child(old, name), child(new, name));
            match (self.is_folder(&old), self.is_folder(&new)) {
                (Some(false) | None, Some(false) | None) => self.files(&old, &new, true)?,
                (Some(is_folder), Some(other)) if is_folder != other => {
                    let kind = |is_folder| if is_folder { "directory" } else { "regular file" };
                    let (first, second) = (kind(is_folder), kind(other));
                    self.report_difference(format!(
                        "File {old} is a {first} while file {new} is a {second}\n"
                    ));
                }
                _ if self.options.has("r") => self.folders(&old, &new)?,
                _ => self.output.print(format!("Common subdirectories: {old} and {new}\n")),
            }
        }
        Ok(())
    }

    fn files(&mut self, old: &str, new: &str, in_folder: bool) -> Result<(), String> {
        let options = self.options;
        let is_absent =
            |error: &io::Error| options.has("N") && error.kind() == io::ErrorKind::NotFound;
        let (before, after) = match (self.call.read(old), self.call.read(new)) {
            (Ok(before), Ok(after)) => (before, after),
            (Ok(before), Err(error)) if is_absent(&error) => (before, Vec::new()),
            (Err(error), Ok(after)) if is_absent(&error) => (Vec::new(), after),
            (Err(error), _) => {
                self.output.complain(2, format!("diff: {old}: {error}"));
                return Ok(());
            }
            (_, Err(error)) => {
                self.output.complain(2, format!("diff: {new}: {error}"));
                return Ok(());
            }
        };
        let mut labels = options.values("label");
        let (old, new) = (labels.next().unwrap_or(old), labels.next().unwrap_or(new));
        let is_binary = !options.has("a")
            && [&before, &after]
                .iter()
                .any(|content| content.iter().take(BINARY_PROBE).any(|&byte| byte == 0));
        let (old_lines, new_lines): (Vec<_>, Vec<_>) =
            (lines(&before).collect(), lines(&after).collect());
        let hunks = match before == after || is_binary {
            true => Vec::new(),
            false => self.hunks(&old_lines, &new_lines)?,
        };
        if before == after || (hunks.is_empty() && !is_binary) {
            if options.has("s") {
                self.output.print(format!("Files {old} and {new} are identical\n"));
            }
        } else if options.has("q") {
            self.report_difference(format!("Files {old} and {new} differ\n"));
        } else if is_binary {
            self.report_difference(format!("Binary files {old} and {new} differ\n"));
        } else {
            let flags = self.call.arguments.iter().filter(|word| !options.operands.contains(word));
            let flags: String = flags.map(|flag| format!("{flag} ")).collect();
            self.report_difference(if in_folder {
                format!("diff {flags}{old} {new}\n")
            } else {
                String::new()
            });
            if self.context.is_some() {
                self.output.print(format!("--- {old}\n+++ {new}\n"));
            }
            for hunk in hunks {
                self.print_hunk(&hunk, &old_lines, &new_lines);
            }
        }
        Ok(())
    }

    /// A line as far as the options let it count.
    fn essence<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let options = self.options;
        let mut line = Cow::Borrowed(line);
        if options.has("strip-trailing-cr")
            && let Some(text) = line.strip_suffix(b"\r\n")
        {
            line = [text, b"\n"].concat().into();
        }
        if options.has("i") {
            line.to_mut().make_ascii_lowercase();
        }
        if options.has("w") {
            line.to_mut().retain(|&byte| !is_space(byte));
        } else if options.has("b") || options.has("Z") {
            let line = line.to_mut();
            while line.pop_if(|byte| is_space(*byte)).is_some() {}
            if options.has("b") {
                line.iter_mut().filter(|byte| is_space(**byte)).for_each(|byte| *byte = b' ');
                line.dedup_by(|next, previous| *next == b' ' && *previous == b' ');
            }
        }
        line
    }

    fn hunks(&self, old: &[&[u8]], new: &[&[u8]]) -> Result<Vec<Vec<DiffOp>>, String> {
        let mut numbers = HashMap::new();
        let [old_numbers, new_numbers] = [old, new].map(|lines| {
            let number = |&line| {
                let next = numbers.len();
                *numbers.entry(self.essence(line)).or_insert(next)
            };
            lines.iter().map(number).collect::<Vec<_>>()
        });
        if self.options.has("B") {
            let is_blank = |line: &&[u8]| matches!(*self.essence(line), [] | [b'\n']);
            let filled = |lines: &[&[u8]], numbers: &[usize]| -> Vec<usize> {
                lines
                    .iter()
                    .zip(numbers)
                    .filter(|(line, _)| !is_blank(line))
                    .map(|(_, &number)| number)
                    .collect()
            };
            // GNU diff drops whole hunks, so a blank line that moved past text may still count.
            if filled(old, &old_numbers) == filled(new, &new_numbers) {
                let changes =
                    similar::capture_diff_slices(Algorithm::Myers, &old_numbers, &new_numbers);
                let mut changes = changes.iter().filter(|change| change.tag() != DiffTag::Equal);
                return match changes.all(|change| {
                    old[change.old_range()].iter().chain(&new[change.new_range()]).all(is_blank)
                }) {
                    true => Ok(Vec::new()),
                    false => Err(self.call.unsupported("-B where blank lines moved")),
                };
            }
        }
        let changes = similar::capture_diff_slices(Algorithm::Myers, &old_numbers, &new_numbers);
        Ok(similar::group_diff_ops(changes, self.context.unwrap_or(0)))
    }

    fn print_hunk(&mut self, hunk: &[DiffOp], old: &[&[u8]], new: &[&[u8]]) {
        let (first, last) = (hunk[0], hunk[hunk.len() - 1]);
        let from = first.old_range().start..last.old_range().end;
        let to = first.new_range().start..last.new_range().end;
        if self.context.is_none() {
            let action = if from.is_empty() {
                'a'
            } else if to.is_empty() {
                'd'
            } else {
                'c'
            };
            self.output.print(format!("{}{action}{}\n", normal_range(&from), normal_range(&to)));
            self.print_lines("< ", &old[from]);
            self.output.print(if action == 'c' { "---\n" } else { "" });
            self.print_lines("> ", &new[to]);
            return;
        }
        self.output.print(format!("@@ -{} +{} @@\n", unified_range(&from), unified_range(&to)));
        for change in hunk {
            if change.tag() == DiffTag::Equal {
                self.print_lines(" ", &old[change.old_range()]);
            } else {
                self.print_lines("-", &old[change.old_range()]);
                self.print_lines("+", &new[change.new_range()]);
            }
        }
    }

    fn print_lines(&mut self, mark: &str, lines: &[&[u8]]) {
        for line in lines {
            self.output.print(mark);
            self.output.print(line);
            if !line.ends_with(b"\n") {
                self.output.print("\n\\ No newline at end of file\n");
            }
        }
    }
}

fn normal_range(range: &Range<usize>) -> String {
    match range.len() {
        0 | 1 => range.end.to_string(),
        _ => format!("{},{}", range.start + 1, range.end),
    }
}

fn unified_range(range: &Range<usize>) -> String {
    match range.len() {
        0 => format!("{},0", range.start),
        1 => range.end.to_string(),
        length => format!("{},{length}", range.start + 1),
    }
}
