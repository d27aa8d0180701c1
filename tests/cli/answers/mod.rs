//! Outcome checks: agent files, the judge, the rounds, quotas, candidates and reviewers.

mod asking_guests;
mod batch_runs;
mod batches;
mod candidates;
mod example;
mod files;
mod harness;
mod hooks;
mod judge;
mod lint;
mod pins;
mod plugin;
mod providers;
mod quota;
mod reviewer;
mod rounds;
mod sdks;
mod servers;
mod trust;
