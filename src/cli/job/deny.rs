//! `outcome-loop job deny`.

use anyhow::Result;
use serde_json::json;

use super::JobId;
use crate::cli::Shared;
use crate::report::console;
use crate::store::Decision;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  outcome-loop job deny last")]
pub struct Args {
    #[command(flatten)]
    job: JobId,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let (store, summary) = args.job.open()?;
    crate::job::decide(&store, &summary.job, Decision::Deny)?;
    match shared.json {
        true => console::print_json(&json!({"job": summary.job, "decision": "denied"})),
        false => console::print(&format!("Denied. Job {} ends without a pass.", summary.job)),
    }
    Ok(0)
}
