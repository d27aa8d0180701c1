//! The loop.

mod fingerprint;
mod remote;
