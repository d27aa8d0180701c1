//! Runs a command or an agent until pinned, sandboxed checks pass.

mod agent;
mod authoring;
mod cli;
mod clock;
mod digest;
mod dirs;
mod grader;
mod halt;
mod job;
mod model;
mod overseer;
mod process;
mod record;
mod report;
mod runtime;
mod spec;
mod store;
mod text;
mod web;
mod workspace;

pub use cli::main as run_command_line;
