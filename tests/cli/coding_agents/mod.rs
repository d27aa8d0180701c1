//! The real coding agents and the real `gh`, against mocks on loopback. Each test runs in a
//! network namespace of its own, with an empty home and dummy keys.

mod editing;
mod github;
mod machine;
mod model;
mod pushing;
mod review;
mod server;
mod trouble;
mod workflows;
