//! A changeset as a patch that `git apply` takes, and as line counts.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use sha1::{Digest as _, Sha1};
use similar::{ChangeTag, TextDiff};

use crate::record::{Change, Changeset, FileStat, Node, RelPath};
use crate::store::Blobs;

/// Larger files count as binary.
const MAX_TEXT: u64 = 8 << 20;
/// After this, the diff is still right but may not be the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Binaries {
    /// One line that says they differ.
    Mention,
    /// Their content, so that the patch applies.
    Include,
}

#[derive(Default)]
pub struct Diff {
    pub patch: Vec<u8>,
    pub stats: Vec<FileStat>,
}

pub fn diff(changeset: &Changeset, blobs: &Blobs, binaries: Binaries) -> Result<Diff> {
    let mut diff = Diff::default();
    for (path, change) in &changeset.0 {
        let Some(kind) = change.kind() else { continue };
        let mut stat =
            FileStat { path: path.to_string(), kind, added: 0, removed: 0, binary: false };
        for [before, after] in steps(change) {
            let sides = [Side::load(before, blobs, binaries)?, Side::load(after, blobs, binaries)?];
            write_file(&mut diff.patch, path, &sides, binaries, &mut stat)?;
        }
        diff.stats.push(stat);
    }
    Ok(diff)
}

/// Git writes a file that becomes a symlink as a deletion and an addition.
fn steps(change: &Change) -> Vec<[Option<&Node>; 2]> {
    match change.sides() {
        [Some(before), Some(after)]
            if std::mem::discriminant(before) != std::mem::discriminant(after) =>
        {
            vec![[Some(before), None], [None, Some(after)]]
        }
        sides => vec![sides],
    }
}

#[derive(Default)]
struct Side<'a> {
    node: Option<&'a Node>,
    content: Vec<u8>,
    binary: bool,
}

impl<'a> Side<'a> {
    fn load(node: Option<&'a Node>, blobs: &Blobs, binaries: Binaries) -> Result<Self> {
        Ok(match node {
            Some(Node::File { digest, .. }) => {
                let is_large =
                    blobs.path(*digest).metadata().is_ok_and(|file| file.len() > MAX_TEXT);
                let content = if is_large && binaries == Binaries::Mention {
                    Vec::new()
                } else {
                    blobs.get(*digest)?
                };
                Self { node, binary: is_large || content.contains(&0), content }
            }
            Some(Node::Symlink { target }) => {
                Self { node, content: target.0.clone(), binary: false }
            }
            _ => Self::default(),
        })
    }

    fn object_id(&self) -> String {
        let header = format!("blob {}\0", self.content.len());
        self.node.map_or("0".repeat(40), |_| {
            hex::encode(Sha1::new().chain_update(header).chain_update(&self.content).finalize())
        })
    }
}

pub fn git_mode(node: &Node) -> &'static str {
    match node {
        Node::File { mode, .. } if mode & 0o100 != 0 => "100755",
        Node::File { .. } => "100644",
        Node::Symlink { .. } => "120000",
        Node::Folder => "040000",
    }
}

fn write_file(
    out: &mut Vec<u8>,
    path: &RelPath,
    [old, new]: &[Side; 2],
    binaries: Binaries,
    stat: &mut FileStat,
) -> Result<()> {
    let same_content = match (old.node, new.node) {
        (Some(Node::File { digest: a, .. }), Some(Node::File { digest: b, .. })) => a == b,
        _ => !old.binary && !new.binary && old.content == new.content,
    };
    let modes = match (old.node.map(git_mode), new.node.map(git_mode)) {
        (None, Some(mode)) => format!("new file mode {mode}\n"),
        (Some(mode), None) => format!("deleted file mode {mode}\n"),
        (Some(before), Some(after)) if before != after => {
            format!("old mode {before}\nnew mode {after}\n")
        }
        // Git has no way to write a change to the other permission bits.
        _ if same_content => return Ok(()),
        _ => String::new(),
    };
    write!(out, "diff --git {} {}\n{modes}", quoted("a/", path), quoted("b/", path))?;
    if same_content {
        return Ok(());
    }
    let name = |prefix, side: &Side| side.node.map_or("/dev/null".into(), |_| quoted(prefix, path));
    if old.binary || new.binary {
        stat.binary = true;
        if binaries == Binaries::Mention {
            return Ok(writeln!(
                out,
                "Binary files {} and {} differ",
                name("a/", old),
                name("b/", new)
            )?);
        }
        writeln!(out, "index {}..{}\nGIT binary patch", old.object_id(), new.object_id())?;
        return write_literal(out, &new.content);
    }
    writeln!(out, "--- {}\n+++ {}", name("a/", old), name("b/", new))?;
    // Split here, because the library would also end a line at a lone carriage return.
    let [old_lines, new_lines] = [old, new]
        .map(|side| side.content.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let lines = TextDiff::configure().timeout(PATIENCE).diff_slices(&old_lines, &new_lines);
    for hunk in lines.unified_diff().iter_hunks() {
        writeln!(out, "{}", hunk.header())?;
        for line in hunk.iter_changes() {
            stat.added += usize::from(line.tag() == ChangeTag::Insert);
            stat.removed += usize::from(line.tag() == ChangeTag::Delete);
            write!(out, "{}", line.tag())?;
            out.extend(line.value());
            if !line.value().ends_with(b"\n") {
                out.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    Ok(())
}

/// A path as git writes it: in C quotes if it holds anything unusual.
fn quoted(prefix: &str, path: &RelPath) -> String {
    let is_plain = |c: char| !c.is_control() && !c.is_whitespace() && !matches!(c, '"' | '\\');
    match str::from_utf8(&path.0) {
        Ok(text) if text.chars().all(is_plain) => format!("{prefix}{text}"),
        _ => {
            let escape = |byte: &u8| match byte {
                b'"' | b'\\' => format!("\\{}", *byte as char),
                b' '..=b'~' => (*byte as char).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{prefix}{}\"", path.0.iter().map(escape).collect::<String>())
        }
    }
}

/// Git's binary hunk: zlib, in base 85, in lines that each start with their length as a letter.
fn write_literal(out: &mut Vec<u8>, content: &[u8]) -> Result<()> {
    const DIGITS: &[u8] =
        b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    writeln!(out, "literal {}", content.len())?;
    let mut compressor =
        flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    compressor.write_all(content)?;
    for line in compressor.finish()?.chunks(52) {
        out.push(DIGITS[9 + line.len()]);
        for group in line.chunks(4) {
            let value = (0..4).fold(0u32, |value, index| {
                value << 8 | u32::from(group.get(index).copied().unwrap_or(0))
            });
            out.extend((0..5).rev().map(|place| DIGITS[(value / 85u32.pow(place) % 85) as usize]));
        }
        out.push(b'\n');
    }
    out.push(b'\n');
    Ok(())
}
