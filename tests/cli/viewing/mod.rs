//! Seeing what happened: `job list`, `trace`, `watch`, `board` and `export`, and `serve`.

mod board;
pub mod browser;
mod changes;
mod decisions;
mod export;
mod fixtures;
mod job_page;
mod list;
mod no_content;
mod pages;
mod serve;
mod server;
mod terminal;
mod trace;
mod watch;
