//! Tells a repeated failure from a changed one, and names it in one line.
//!
//! A false "same" stops a job that was making progress, while a missed repeat only costs a round.
//! So text counts unless a rule knows it for noise. The rules are scanners rather than regular
//! expressions because they run in every round, where compiling would cost more than the work.

mod cursor;
mod excerpt;
mod headline;
mod identifier;
mod lines;
mod noise;
mod paths;
mod position;
mod progress;
mod record;
mod role;
#[cfg(test)]
mod tests;
mod time;

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use excerpt::Excerpts;
pub use headline::headline;
use paths::Directories;
use role::Roles;

/// A hex digest that two runs share when they failed in the same way.
///
/// `parts` are the exit status, the output streams and the graders' reasons, in a fixed order.
/// `directories` are the work and temp folders of that run.
pub fn fingerprint(parts: &[&str], directories: &[&str]) -> String {
    let directories = Directories::new(directories);
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(digest_part(part, &directories));
    }
    hex::encode(hasher.finalize())
}

fn digest_part(part: &str, directories: &Directories) -> [u8; 32] {
    let excerpts = Excerpts::of(part);
    let mut digest = PartDigest::default();
    let mut masked = noise::Masked::default();
    let mut lines = lines::plain(part).peekable();
    while let Some(line) = lines.next() {
        let next = lines.peek().map_or("", |next| &next.text);
        let Some(text) = excerpts.without_gutter(&line.text, next) else {
            continue;
        };
        if text.trim().is_empty() || progress::is_build_step(text) {
            continue;
        }
        let text = record::unwrapped(text);
        let text = directories.anonymise(&text);
        let text = progress::with_sorted_marks(text.trim_start());
        let roles = Roles::of(&text);
        masked.read(&text, &roles);
        digest.add(line.origin, &masked, &roles);
    }
    digest.finish()
}

/// Hashes lines both in order and as a bag, since only the whole part shows which one applies.
#[derive(Default)]
struct PartDigest {
    in_order: Sha256,
    any_order: u128,
    /// The listing so far. Its lines stay in order even in the bag.
    listing: u128,
    /// Each counts once, since a summary repeats those of the failed tests.
    ordinals: HashSet<Vec<u8>>,
    reports_failures: bool,
}

impl PartDigest {
    fn add(&mut self, origin: &str, line: &noise::Masked, roles: &Roles) {
        let before = if roles.is_listing { self.listing } else { 0 };
        let hash = short_hash(&[&before.to_le_bytes(), origin.as_bytes(), &line.text]);
        self.listing = if roles.is_listing { hash } else { 0 };
        self.reports_failures |= roles.mentions_failure;
        self.add_hash(hash);
        if !line.ordinals.is_empty() && self.ordinals.insert(line.ordinals.clone()) {
            self.add_hash(short_hash(&[&line.ordinals]));
        }
    }

    fn add_hash(&mut self, hash: u128) {
        self.in_order.update(hash.to_le_bytes());
        self.any_order = self.any_order.wrapping_add(hash);
    }

    /// Failures are reported in whatever order they happen; other output may be wrong by its order.
    fn finish(self) -> [u8; 32] {
        if self.reports_failures {
            Sha256::digest(self.any_order.to_le_bytes()).into()
        } else {
            self.in_order.finalize().into()
        }
    }
}

fn short_hash(pieces: &[&[u8]]) -> u128 {
    let mut hasher = Sha256::new();
    pieces.iter().for_each(|piece| hasher.update(piece));
    let mut half = [0; 16];
    half.copy_from_slice(&hasher.finalize()[..16]);
    u128::from_le_bytes(half)
}
