//! `outcome-loop job`.

mod apply;
mod approvals;
mod approve;
mod board;
mod deny;
mod diff;
mod export;
mod get;
mod hint;
mod list;
mod logs;
mod prune;
mod regrade;
mod resume;
mod stop;
mod trace;
mod undo;
mod watch;

use anyhow::Result;

use super::{Shared, question};
use crate::job_end::JobEnd;
use crate::record::{Round, Summary};
use crate::report::console;
use crate::store::Store;

#[derive(clap::Subcommand)]
pub enum Action {
    /// List jobs, newest first
    List(list::Args),
    /// Show how a job ended, why, what it changed and what it cost
    Get(get::Args),
    /// Show each step of a job, with its time and cost
    Trace(trace::Args),
    /// Follow a running job
    Watch(watch::Args),
    /// Print the running step's output, or a round's logs
    Logs(logs::Args),
    /// Add to the agent's next prompt
    Hint(hint::Args),
    /// End a running job, as Ctrl-C does
    Stop(stop::Args),
    /// Print the notes that a job shares with its candidates and reviewers
    Board(board::Args),
    /// Print a round's changeset as a patch
    Diff(diff::Args),
    /// Write a round's changeset into the checkout
    Apply(apply::Args),
    /// Take an applied change out of the checkout again
    Undo(undo::Args),
    /// Carry on with a job that stopped short of a pass
    Resume(Box<resume::Args>),
    /// Grade a job's rounds again, with its own WASI graders or a new one
    Regrade(regrade::Args),
    /// List the calls that wait for a decision
    Approvals(approvals::Args),
    /// Let a waiting call go on
    Approve(approve::Args),
    /// Refuse a waiting call, which ends its job
    Deny(deny::Args),
    /// Write a job's report as one HTML file
    Export(export::Args),
    /// Remove old jobs, and the stored files that no job needs
    Prune(prune::Args),
}

pub fn run(action: Action, shared: &Shared) -> Result<u8> {
    match action {
        Action::List(args) => list::run(args, shared),
        Action::Get(args) => get::run(args, shared),
        Action::Trace(args) => trace::run(args, shared),
        Action::Watch(args) => watch::run(args, shared),
        Action::Logs(args) => logs::run(args, shared),
        Action::Hint(args) => hint::run(args, shared),
        Action::Stop(args) => stop::run(args, shared),
        Action::Undo(args) => undo::run(args, shared),
        Action::Board(args) => board::run(args, shared),
        Action::Diff(args) => diff::run(args, shared),
        Action::Apply(args) => apply::run(args, shared),
        Action::Resume(args) => resume::run(*args, shared),
        Action::Regrade(args) => regrade::run(args, shared),
        Action::Approvals(args) => approvals::run(args, shared),
        Action::Approve(args) => approve::run(args, shared),
        Action::Deny(args) => deny::run(args, shared),
        Action::Export(args) => export::run(args, shared),
        Action::Prune(args) => prune::run(args, shared),
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct JobId {
    /// A job's id, the start of one, or `last`
    id: String,
}

impl JobId {
    fn open(&self) -> Result<(Store, Summary)> {
        let store = Store::open()?;
        let summary = store.summary(&store.find(&self.id)?)?;
        Ok((store, summary))
    }

    /// `last` is the newest job of any project, so it may not be the one that the user means.
    fn open_to_write(&self, shared: &Shared) -> Result<(Store, Summary)> {
        let (store, summary) = self.open()?;
        let (job, project) = (&summary.job, &summary.project);
        if self.id == "last" && !shared.directory()?.starts_with(project) {
            console::warning(&format!(
                "the last job, {job}, belongs to another project: {project}"
            ));
            if question::can_ask() && !question::ask("Change the files there?", &shared.context) {
                return Err(JobEnd::invalid(
                    "nothing was changed; `outcome-loop job list --project` lists this project's jobs",
                ));
            }
        }
        Ok((store, summary))
    }
}

/// The round with this number, or else the last.
fn round_of(store: &Store, summary: &Summary, number: Option<u32>) -> Result<Round> {
    let rounds = store.rounds(Store::worker(summary))?;
    let has = crate::text::count(rounds.len(), "round");
    let round =
        rounds.into_iter().rfind(|round| number.is_none_or(|number| number == round.number));
    round.ok_or_else(|| {
        JobEnd::invalid(format!(
            "job {} has {has}, so there is no round {}",
            summary.job,
            number.unwrap_or(1)
        ))
    })
}
