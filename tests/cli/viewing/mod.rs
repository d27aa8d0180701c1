//! Seeing what happened: `job list`, `trace`, `watch`, `board` and `export`, and `serve`.

mod board;
mod browser;
mod export;
mod fixtures;
mod list;
mod no_content;
mod pages;
mod serve;
mod server;
mod trace;
mod watch;
