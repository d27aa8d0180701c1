//! Runs a command or an agent until pinned, sandboxed checks pass.
//!
//! This is the library behind the `outcome-loop` tool. It does two things:
//!
//! - loads a WASI [`Grader`] once, and grades with it many times, from many tasks;
//! - runs a [`Job`], reads its [`Event`]s and its [`JobReport`], and stops it with a [`Cancellation`].

#![warn(missing_docs)]

mod agent;
mod api;
mod authoring;
mod cli;
mod clock;
mod context;
mod digest;
mod dirs;
mod git;
mod grader;
mod grading;
mod input;
mod isolation;
mod job;
mod job_end;
mod model;
mod process;
mod protect;
mod record;
mod report;
mod results;
mod runner;
mod runtime;
mod spec;
mod store;
mod text;
mod web;
mod workspace;

pub use api::{Error, Event, Grader, Job, JobReport, Submission};
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use context::Cancellation;
pub use record::{Outcome, Status, Verdict};
