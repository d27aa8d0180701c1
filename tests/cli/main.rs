//! The tests that drive the real binary. Those marked `#[ignore]` need outside tools: `.ci/run`
//! installs them and runs those tests too.

mod support;

mod answers;
mod authoring;
mod ci;
mod coding_agents;
mod daily;
mod delivery;
mod docs;
mod grading;
mod isolation;
mod loops;
mod output;
mod passes;
mod protection;
mod recovery;
mod remote;
mod results;
mod setup;
mod verify;
mod viewing;
mod workspace;
