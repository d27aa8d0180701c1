//! The loop: agent, repair, command, graders, until a round passes or a rule stops it.

mod branch;
mod command;
mod confirm;
mod goal;
mod grade;
mod held_out;
mod new_tests;
mod progress;
mod repair;
mod reruns;
mod setup;
mod source_checks;
mod test_results;
mod turn;

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::journal::Journal;
use super::pins::{Hashes, Pins};
use super::plan::Plan;
use super::{board, stop, work_directory};
use crate::agent::{self, Agent};
use crate::context::RunContext;
use crate::grader::CommandRun;
use crate::grading::Check;
use crate::job_end::JobEnd;
use crate::process::secrets;
use crate::record::{Cause, Changeset, EventKind, Finding, FindingCode, Outcome, Round, TestRun};
use crate::spec::{AgentKind, JobSpec};
use crate::workspace::{Baseline, Workspace};
use crate::{clock, dirs};

/// A job's graders and agent, loaded once for all its candidates.
pub struct LoadedJob {
    pub checks: Vec<Check>,
    inline_tests: Option<Check>,
    agent: Option<Box<dyn Agent>>,
}

impl LoadedJob {
    pub fn load(spec: &JobSpec, context: &RunContext) -> Result<Self> {
        let checks = Check::load_all(&spec.checks.graders, spec.limits.step_timeout, context)?;
        let agent = match spec.agent.kind {
            AgentKind::None | AgentKind::Caller => None,
            _ => Some(agent::load(&spec.agent, context)?),
        };
        let load = |grader| Check::load(&grader, spec.limits.step_timeout, context);
        let inline_tests = source_checks::inline_tests(spec).map(load).transpose()?;
        Ok(Self { checks, inline_tests, agent })
    }
}

/// How a round begins.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    /// Round 1 of a command job, on a project that no agent has touched.
    Baseline,
    /// The only round of a job with `--base`.
    Branch,
    AgentsTurn,
    /// An earlier process died during the agent's turn, and saved nothing of it.
    TurnWasKilled,
    /// The job was paused for its caller, who has now edited the checkout.
    CallerIsBack,
    /// An earlier process got past the agent's part.
    AfterAgent,
}

/// The parts of a round, in their order. Each says which comes next.
enum Phase {
    Agent,
    SetUp,
    Command,
    /// With the command's run, which an answer job does not have.
    Grade(Option<Arc<CommandRun>>),
    Confirm(Option<Arc<CommandRun>>),
    Decide(Option<Arc<CommandRun>>),
}

pub struct Worker<'a> {
    journal: &'a Journal,
    context: RunContext,
    loaded: &'a LoadedJob,
    /// The agent that `--then` has brought in.
    successor: Option<Box<dyn Agent>>,
    plan: Plan,
    workspace: Workspace,
    /// The rounds that are decided.
    history: Vec<Round>,
    round: Round,
    opening: Opening,
    /// What this round's command reported.
    tests: TestRun,
    /// The results of this round's runs that failed and were repeated.
    earlier_runs: Vec<TestRun>,
    /// A planted test has passed in this round, which no luck explains.
    is_disarmed: bool,
    /// Warnings that matter only if this round passes.
    doubts: RefCell<Vec<Finding>>,
    /// The source for which dependencies were last installed.
    installed_for: Changeset,
    pins: Pins,
    hashes: Hashes,
}

impl<'a> Worker<'a> {
    /// Returns once a round has passed.
    pub fn run(
        journal: &'a Arc<Journal>,
        mut plan: Plan,
        loaded: &'a LoadedJob,
        baseline: &Arc<Baseline>,
    ) -> Result<()> {
        let mut history = journal.store.rounds(&journal.id)?;
        let unfinished = history.pop_if(|round| !round.is_decided());
        let (pins, mut hashes) =
            (Pins::of(&mut plan.spec, baseline, &journal.store.blobs), Hashes::default());
        pins.verify(&mut hashes)?;
        if let Some(last) = history.last() {
            account(journal, last)?;
            match last.result {
                Some(Outcome::Pass) if unfinished.is_none() => return Ok(()),
                // A resume has taken in edits that the pass left out.
                Some(Outcome::Pass) => {}
                // Resuming a stuck job asks for one more try, so only the limits count here.
                _ => stop::check_limits(journal, &plan.spec, last)?,
            }
        }
        let mut opening = Opening::of(&plan.spec, &history, unfinished.as_ref());
        let is_unsaved = unfinished.is_none();
        let round = unfinished.unwrap_or_else(|| Round::after(&history));
        let was_prompted =
            journal.store.round_dir(&journal.id, round.number).join("prompt.md").exists();
        if opening == Opening::AgentsTurn && is_unsaved && was_prompted {
            opening = Opening::TurnWasKilled;
        }
        let mut workspace = work_directory::workspace(journal, &mut plan, baseline)?;
        workspace.replay(&round.changeset, &round.kept)?;
        workspace.wait_for_clock_tick()?;
        let installed_for = Changeset::default();
        let mut worker = Self {
            journal,
            loaded,
            successor: None,
            plan,
            workspace,
            history,
            round,
            opening,
            tests: TestRun::new(),
            earlier_runs: Vec::new(),
            is_disarmed: false,
            doubts: RefCell::default(),
            context: journal.context(),
            installed_for,
            pins,
            hashes,
        };
        let ended = worker.work();
        if let Err(error) = worker.store_large_outputs() {
            let message = format!("{error:#}");
            journal.add_finding(Finding::warning(FindingCode::NotStored, message));
        }
        ended
    }

    fn store_large_outputs(&self) -> Result<()> {
        if self.workspace.store_large_outputs().context("cannot store the ignored outputs")?
            && let Some(mut last) = self.journal.store.rounds(&self.journal.id)?.pop()
        {
            last.kept = self.workspace.kept.clone();
            self.journal.store.save_round(&self.journal.id, &last)?;
        }
        Ok(())
    }

    fn work(&mut self) -> Result<()> {
        loop {
            self.context.check()?;
            let played = self.play();
            self.opening = Opening::AgentsTurn;
            match played {
                Ok(Outcome::Pass) => return Ok(()),
                Ok(_) => {}
                Err(error) if JobEnd::from_error(&error).cause == Some(Cause::GaveUp) => {
                    self.hand_over(error)?;
                    continue;
                }
                Err(error) => return Err(error),
            }
            self.history.push(std::mem::take(&mut self.round));
            self.round = Round::after(&self.history);
            self.roll_back()?;
            if let Err(stuck) = stop::check_stuck(&self.plan.spec, &self.history)
                && !self.has_unread_hint()?
            {
                self.hand_over(stuck)?;
            }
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
        self.workspace.wait_for_clock_tick()
    }

    /// A pass or a fail. A grader's error ends the job.
    fn play(&mut self) -> Result<Outcome> {
        let start = Instant::now();
        self.journal.start_round(self.round.number);
        self.forget_run();
        self.earlier_runs.clear();
        self.is_disarmed = false;

        let mut phase = Phase::Agent;
        let result = loop {
            tracing::debug!(job = self.journal.id, self.round.number, phase = phase.name());
            phase = match phase {
                Phase::Agent => {
                    self.let_agent_work()?;
                    self.verify_pins_and_tools()?;
                    self.show_changes_to_git()?;
                    Phase::SetUp
                }
                Phase::SetUp if self.set_up()? => Phase::Command,
                Phase::SetUp => Phase::Decide(None),
                Phase::Command => {
                    let run = self.run_command()?;
                    self.unpin_what_the_command_makes()?;
                    Phase::Grade(run)
                }
                Phase::Grade(run) => {
                    self.run_graders(run.as_ref())?;
                    self.verify_pins_and_tools()?;
                    if self.has_passed_so_far() {
                        Phase::Confirm(run)
                    } else if self.runs_again() {
                        Phase::Command
                    } else {
                        Phase::Decide(run)
                    }
                }
                Phase::Confirm(run) => {
                    self.confirm()?;
                    self.check_new_tests()?;
                    self.verify_pins_and_tools()?;
                    if self.runs_again() { Phase::SetUp } else { Phase::Decide(run) }
                }
                Phase::Decide(run) => break self.judge_round(run.as_deref()),
            };
        };
        self.measure_progress()?;
        self.warn_of_flaky_checks();
        let doubts = self.doubts.take();
        if result == Outcome::Pass {
            doubts.into_iter().for_each(|doubt| self.journal.add_finding(doubt));
            self.warn_of_failed_tests();
            self.warn_of_what_is_left()?;
            self.warn_of_dependencies()?;
        }
        if result == Outcome::Pass || self.plan.spec.base.is_some() {
            self.warn_of_shortcuts()?;
        }
        self.round.duration_ms += clock::elapsed_ms(start);
        self.save_round()?;
        account(self.journal, &self.round)?;
        let Round { number: round, headline, verdicts, counts, .. } = &self.round;
        let (summary, verdicts, tests) = (headline.clone(), verdicts.clone(), counts.clone());
        self.journal.emit(EventKind::Verdict { round: *round, result, summary, verdicts, tests });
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

    fn forget_run(&mut self) {
        self.round.verdicts.clear();
        self.round.output.clear();
        self.round.causes.clear();
        (self.round.result, self.round.command, self.round.tests) = (None, None, None);
        self.tests.clear();
    }

    fn show_changes_to_git(&mut self) -> Result<()> {
        let state = self.plan.spec.git_state;
        match self.workspace.show_changes_to_git(state, &self.context) {
            Err(error) if state.is_none() && !error.is::<JobEnd>() => {
                let message = format!("a check that asks git may have missed files: {error:#}");
                self.doubts.get_mut().push(Finding::warning(FindingCode::GitStateDiffers, message));
                Ok(())
            }
            shown => shown,
        }
    }

    fn has_passed_so_far(&self) -> bool {
        Outcome::overall(&self.round.verdicts) == Outcome::Pass
    }

    /// Before any agent has worked, a tool that the command writes is the user's own choice.
    fn unpin_what_the_command_makes(&mut self) -> Result<()> {
        let Plan { spec, tools, started_ms, .. } = &mut self.plan;
        if self.opening == Opening::Baseline
            && tools.unpin_written(spec, &self.workspace.layout, *started_ms, &mut self.hashes)?
        {
            self.save_plan()?;
        }
        Ok(())
    }

    fn verify_pins_and_tools(&mut self) -> Result<()> {
        self.pins.verify(&mut self.hashes)?;
        self.plan.tools.verify(&self.plan.spec, &mut self.workspace, &mut self.hashes)
    }

    fn save_plan(&self) -> Result<()> {
        self.journal.store.save_plan(&self.journal.id, &self.plan.stored())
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
        let mut content = content.as_ref().to_vec();
        secrets::mask(&mut content);
        let written = std::io::Write::write_all(&mut dirs::open_log(&path)?, &content);
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Phase {
    fn name(&self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::SetUp => "set-up",
            Self::Command => "command",
            Self::Grade(_) => "grade",
            Self::Confirm(_) => "confirm",
            Self::Decide(_) => "decide",
        }
    }
}

impl Opening {
    /// For the first round of this process. `unfinished` is one that an earlier process began.
    fn of(spec: &JobSpec, history: &[Round], unfinished: Option<&Round>) -> Self {
        let has_no_turn = history.is_empty() && !spec.is_answer_job();
        match unfinished {
            _ if spec.base.is_some() && !unfinished.is_some_and(|round| round.agent_done) => {
                Self::Branch
            }
            None if has_no_turn => Self::Baseline,
            Some(round) if has_no_turn || round.agent_done => Self::AfterAgent,
            Some(_) if matches!(spec.agent.kind, AgentKind::Caller) => Self::CallerIsBack,
            _ => Self::AgentsTurn,
        }
    }
}

fn account(journal: &Journal, graded: &Round) -> Result<()> {
    journal.update(|summary| {
        summary.rounds = graded.number;
        summary.command_exit = graded.command.as_ref().map(|command| command.exit_code);
    });
    journal.save()
}
