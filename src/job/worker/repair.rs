//! Runs one step in the work directory, then repairs it and saves what stands.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Worker;
use crate::halt::Halt;
use crate::process::{Isolation, Stage};
use crate::record::{Changeset, Finding, RelPath, Status, Verdict};
use crate::workspace::diff::{Binaries, diff};
use crate::workspace::{Actor, Settled};
use crate::{dirs, text};

impl Worker<'_> {
    /// What `step` leaves in the work directory is saved even if it fails or is interrupted.
    pub(super) fn act<T>(
        &mut self,
        actor: Actor,
        step: impl FnOnce(&Self, &Stage) -> Result<T>,
    ) -> Result<(T, Settled)> {
        let stage = self.workspace.stage()?;
        let done = step(self, &stage);
        let settled = self.settle(actor).map_err(|error| self.leave_unsaved_work(error))?;
        Ok((done?, settled))
    }

    pub(super) fn settle(&mut self, actor: Actor) -> Result<Settled> {
        let settled = self.workspace.settle(actor)?;
        self.rescue(&settled)?;
        if actor == Actor::Agent {
            self.report_agents_repairs(&settled);
        }
        let (workspace, round) = (&self.workspace, &mut self.round);
        let has_new_source = round.changeset != workspace.changeset;
        if has_new_source {
            round.changeset = workspace.changeset.clone();
            round.diffstat =
                diff(&round.changeset, &self.journal.store.blobs, Binaries::Mention)?.stats;
        }
        if has_new_source || round.kept != workspace.kept {
            round.kept = workspace.kept.clone();
            self.save_round()?;
        }
        if has_new_source {
            let own = diff(&self.own_changes(), &self.journal.store.blobs, Binaries::Mention)?;
            self.write_log("changes.diff", own.patch)?;
        }
        Ok(settled)
    }

    /// What this round has changed since the one before.
    pub(super) fn own_changes(&self) -> Changeset {
        let unchanged = Changeset::default();
        self.round.changeset.since(self.history.last().map_or(&unchanged, |last| &last.changeset))
    }

    /// The work directory holds the only copy of something, so it must not be removed.
    fn leave_unsaved_work(&mut self, error: anyhow::Error) -> anyhow::Error {
        if self.workspace.in_place() || Halt::from_error(&error).status == Status::Interrupted {
            return error;
        }
        let (work, scratch) = (self.workspace.layout.work.clone(), self.workspace.scratch());
        let inside = work.strip_prefix(scratch.path()).map(ToOwned::to_owned).unwrap_or_default();
        match scratch.preserve() {
            Ok(kept) => error.context(format!(
                "this round's work could not be saved, and is left in {}",
                kept.join(inside).display()
            )),
            Err(_) => error,
        }
    }

    /// In place, what a repair overwrote may be the user's own edit.
    fn rescue(&self, settled: &Settled) -> Result<()> {
        if settled.rescued.is_empty() {
            return Ok(());
        }
        let store = self.journal.store;
        let name =
            format!("rescued/round-{}-{}", self.round.number, &crate::workspace::random_id()?[..4]);
        let folder = store.job_dir(&self.journal.id).join(name);
        for (path, digest) in &settled.rescued {
            dirs::create(&folder.join(path.parent()))?;
            store.blobs.copy_to(*digest, std::fs::File::create(folder.join(path))?)?;
        }
        let paths = text::list_some(settled.rescued.iter().map(|(path, _)| path), 5);
        let message =
            format!("what stood in {paths} before the repair is saved in {}", folder.display());
        self.journal.add_finding(Finding::warning("edit_saved_aside", message));
        Ok(())
    }

    fn report_agents_repairs(&mut self, settled: &Settled) {
        let refused: Vec<_> = described(&settled.restored)
            .chain(settled.dropped.iter().map(ToString::to_string))
            .collect();
        if !refused.is_empty() {
            let paths = settled.restored.iter().map(|(path, _)| path).chain(&settled.dropped);
            let message = format!(
                "the agent's change to {} was refused, because it is protected{}",
                text::list_some(&refused, 8),
                self.unprotect_hint(paths)
            );
            self.journal.add_finding(Finding::warning("protected_change_refused", message));
        }
        let deleted =
            self.workspace.changeset.0.iter().filter(|(_, change)| change.after.is_none());
        let deleted: BTreeSet<_> = deleted
            .filter(|(path, _)| settled.edited.contains(*path))
            .map(|(path, _)| path.name())
            .collect();
        let moved: Vec<_> =
            settled.undone.iter().filter(|path| deleted.contains(path.name())).collect();
        if !moved.is_empty() {
            let message = format!(
                "the agent seems to have moved a file to {}, which is ignored, so only its deletion stands; to keep it, pass --keep GLOB",
                text::list_some(moved, 5)
            );
            self.journal.add_finding(Finding::warning("moved_to_ignored_path", message));
        }
        // Running the tests leaves caches behind, which is no edit worth a word.
        let undone: BTreeSet<_> = settled
            .undone
            .iter()
            .filter(|path| !is_by_product(path))
            .map(|path| self.top_derived(path))
            .collect();
        self.round.refused.extend(refused.into_iter().take(100));
        self.round.undone.extend(undone.into_iter().take(100));
    }

    /// The outermost derived folder above `path`, or the path itself.
    fn top_derived(&mut self, path: &RelPath) -> String {
        let folder =
            path.ancestors().filter(|folder| self.workspace.is_derived_folder(folder)).last();
        folder.map_or(path.to_string(), |folder| format!("{folder}/"))
    }

    fn unprotect_hint<'p>(&self, mut paths: impl Iterator<Item = &'p RelPath>) -> String {
        let liftable = paths.find(|path| self.workspace.can_unprotect(path));
        let glob = liftable.map(|path| text::quote_words([&*globset::escape(&path.to_string())]));
        glob.map(|glob| format!("; to allow it, pass --unprotect {glob}")).unwrap_or_default()
    }

    /// A command that rewrites its own checks has not passed them.
    pub(super) fn fail_if_protected_files_changed(&mut self, who: &str, settled: &Settled) {
        if settled.restored.is_empty() {
            return;
        }
        let message = format!(
            "{who} changed {}, which is protected and was put back{}",
            text::list_some(described(&settled.restored), 8),
            self.unprotect_hint(settled.restored.iter().map(|(path, _)| path))
        );
        self.fail("protect", vec![message.clone()]);
        self.journal.add_finding(Finding::warning("protected_change_refused", message));
    }

    /// Fails the round, whatever the graders say.
    pub(super) fn fail(&mut self, name: &str, reasons: Vec<String>) {
        self.round.verdicts.push(Verdict::decided(false, reasons).signed(name, self.round.number));
    }

    pub(super) fn hint_at_writable(&self, output: &str) {
        const CODE: &str = "read_only_file_system";
        let is_refusal =
            |line: &&str| line.contains("ead-only file system") || line.contains("EROFS");
        if self.plan.spec.isolation == Isolation::Namespace
            && let Some(line) = output.lines().find(is_refusal)
            && self.journal.summary().findings.iter().all(|finding| finding.code != CODE)
        {
            self.journal.add_finding(Finding::warning(
                CODE,
                format!(
                    "a write outside the project was refused ({}); if it is needed, pass --writable PATH or --isolation copy",
                    text::one_line(line, 200)
                ),
            ));
        }
    }
}

fn described(restored: &BTreeSet<(RelPath, String)>) -> impl Iterator<Item = String> {
    restored.iter().map(|(path, keys)| {
        if keys.is_empty() { path.to_string() } else { format!("{keys} in {path}") }
    })
}

fn is_by_product(path: &RelPath) -> bool {
    path.ancestors()
        .any(|folder| folder.name() == b"__pycache__" || folder.name().ends_with(b"_cache"))
}
