//! `outcome-loop grader`.

mod add;
mod build;
mod inspect;
mod list;
mod new;
mod test;
mod wit;

use anyhow::Result;

use super::Shared;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Write a small working grader, with test cases
    New(new::Args),
    /// Build a grader with its language's toolchain, and print its digest
    Build(build::Args),
    /// Run a grader's test cases
    Test(test::Args),
    /// Show a grader's digest, kind and imports, and what it would be allowed
    Inspect(inspect::Args),
    /// Record a grader and its digest in the configuration
    Add(add::Args),
    /// List the built-in and configured graders, with their options
    List(list::Args),
    /// Write the grader contract into a folder
    Wit(wit::Args),
}

pub fn run(action: Action, shared: &Shared) -> Result<u8> {
    match action {
        Action::New(args) => new::run(args, shared),
        Action::Build(args) => build::run(args, shared),
        Action::Test(args) => test::run(args, shared),
        Action::Inspect(args) => inspect::run(args, shared),
        Action::Add(args) => add::run(args, shared),
        Action::List(args) => list::run(args, shared),
        Action::Wit(args) => wit::run(args, shared),
    }
}
