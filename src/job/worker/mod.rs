//! The loop: agent, repair, command, graders, until a round passes or a rule stops it.

mod command;
mod grade;
mod repair;
mod setup;
mod turn;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::journal::Journal;
use super::pins::{Hashes, Pins};
use super::plan::Plan;
use super::{board, site, stop};
use crate::agent::{self, Agent};
use crate::grader::Check;
use crate::process::interrupt;
use crate::record::{Changeset, EventKind, Outcome, Round};
use crate::spec::{AgentKind, JobSpec};
use crate::workspace::{Baseline, Workspace};
use crate::{clock, dirs};

/// A job's graders and agent, loaded once for all its candidates.
pub struct Cast {
    checks: Vec<Check>,
    agent: Option<Box<dyn Agent>>,
}

impl Cast {
    pub fn load(spec: &JobSpec) -> Result<Self> {
        let checks = Check::load_all(&spec.checks.graders, spec.limits.step_timeout)?;
        let agent = match spec.agent.kind {
            AgentKind::None | AgentKind::Caller => None,
            _ => Some(agent::load(&spec.agent)?),
        };
        Ok(Self { checks, agent })
    }
}

pub struct Worker<'a> {
    journal: &'a Journal<'a>,
    cast: &'a Cast,
    plan: Plan,
    workspace: Workspace,
    /// The rounds that are decided.
    history: Vec<Round>,
    round: Round,
    /// `round` was begun by an earlier process.
    is_taken_over: bool,
    /// The source for which dependencies were last installed.
    installed_for: Changeset,
    pins: Pins,
    hashes: Hashes,
}

impl<'a> Worker<'a> {
    /// Returns once a round has passed.
    pub fn run(
        journal: &'a Journal<'a>,
        mut plan: Plan,
        cast: &'a Cast,
        baseline: &Arc<Baseline>,
    ) -> Result<()> {
        let mut history = journal.store.rounds(&journal.id)?;
        let unfinished = history.pop_if(|round| !round.is_decided());
        let (pins, mut hashes) =
            (Pins::of(&mut plan.spec, baseline, &journal.store.blobs), Hashes::default());
        pins.verify(&mut hashes)?;
        if let Some(last) = history.last() {
            account(journal, last)?;
            if last.result == Some(Outcome::Pass) {
                return Ok(());
            }
            // Resuming a stuck job asks for one more try, so only the limits count here.
            stop::check_limits(journal, &plan.spec, last)?;
        }
        let is_taken_over = unfinished.is_some();
        let round = unfinished.unwrap_or_else(|| round_after(history.last()));
        let mut workspace = site::workspace(journal, &mut plan, baseline)?;
        workspace.replay(&round.changeset, &round.kept)?;
        workspace.outwait_the_clock()?;
        let installed_for = Changeset::default();
        Self {
            journal,
            cast,
            plan,
            workspace,
            history,
            round,
            is_taken_over,
            installed_for,
            pins,
            hashes,
        }
        .work()
    }

    fn work(mut self) -> Result<()> {
        loop {
            interrupt::check()?;
            if self.play()? == Outcome::Pass {
                return Ok(());
            }
            let next = round_after(Some(&self.round));
            self.history.push(std::mem::replace(&mut self.round, next));
            self.is_taken_over = false;
            stop::check_stuck(&self.plan.spec, &self.history)?;
            stop::check_limits(
                self.journal,
                &self.plan.spec,
                &self.history[self.history.len() - 1],
            )?;
            if self.plan.spec.fresh {
                self.forget_builds_and_installs()?;
            }
        }
    }

    fn forget_builds_and_installs(&mut self) -> Result<()> {
        self.installed_for = Changeset::default();
        self.workspace.reset_derived()?;
        self.workspace.outwait_the_clock()
    }

    /// A pass or a fail. A grader's error ends the job.
    fn play(&mut self) -> Result<Outcome> {
        let start = Instant::now();
        self.journal.start_round(self.round.number);
        self.round.verdicts.clear();
        self.round.output.clear();
        (self.round.result, self.round.command) = (None, None);

        self.let_agent_work()?;
        self.verify_pins_and_tools()?;
        let mut run = None;
        if self.set_up()? {
            run = self.run_command()?;
            self.unpin_what_the_command_makes()?;
            self.run_graders(run.as_ref())?;
            self.verify_pins_and_tools()?;
        }

        let result = self.judge_round(run.as_deref());
        self.round.duration_ms += clock::elapsed_ms(start);
        self.save_round()?;
        account(self.journal, &self.round)?;
        let Round { number: round, headline, verdicts, .. } = &self.round;
        let (summary, verdicts) = (headline.clone(), verdicts.clone());
        self.journal.emit(EventKind::Verdict { round: *round, result, summary, verdicts });
        if let Some(failed) = self.round.failures().find(|verdict| verdict.result == Outcome::Error)
        {
            let why = crate::text::excerpt(&failed.reasons.join("\n"), 4000);
            anyhow::bail!(
                "the grader `{}` could not judge the work: {why}",
                crate::text::one_line(&failed.grader, 80)
            );
        }
        anyhow::ensure!(result != Outcome::Error, "no grader gave a verdict");
        board::post(self.journal, &self.plan.spec, &self.round)?;
        Ok(result)
    }

    /// Before any agent has worked, a tool that the command writes is the user's own choice.
    fn unpin_what_the_command_makes(&mut self) -> Result<()> {
        let Plan { spec, tools, started_ms, .. } = &mut self.plan;
        if self.round.number == 1
            && spec.command.is_some()
            && !self.is_taken_over
            && tools.unpin_written(spec, &self.workspace.layout, *started_ms, &mut self.hashes)?
        {
            self.journal.store.save_plan(&self.journal.id, &self.plan)?;
        }
        Ok(())
    }

    fn verify_pins_and_tools(&mut self) -> Result<()> {
        self.pins.verify(&mut self.hashes)?;
        self.plan.tools.verify(&self.plan.spec, &mut self.workspace, &mut self.hashes)
    }

    fn save_round(&self) -> Result<()> {
        self.journal.store.save_round(&self.journal.id, &self.round)
    }

    /// The path of one of this round's logs.
    fn log_path(&self, name: &str) -> Result<PathBuf> {
        let folder = self.journal.store.round_dir(&self.journal.id, self.round.number);
        anyhow::ensure!(!folder.is_symlink(), "{} has become a symlink", folder.display());
        Ok(dirs::create(&folder)?.join(name))
    }

    fn write_log(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.log_path(name)?;
        let _ = fs::remove_file(&path);
        let written = std::io::Write::write_all(&mut dirs::open_log(&path)?, content.as_ref());
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

fn round_after(last: Option<&Round>) -> Round {
    let Some(last) = last else { return Round { number: 1, ..Round::default() } };
    Round {
        number: last.number + 1,
        changeset: last.changeset.clone(),
        diffstat: last.diffstat.clone(),
        kept: last.kept.clone(),
        ..Round::default()
    }
}

fn account(journal: &Journal, graded: &Round) -> Result<()> {
    journal.update(|summary| {
        summary.rounds = graded.number;
        summary.command_exit = graded.command.as_ref().map(|command| command.exit_code);
    });
    journal.save()
}
