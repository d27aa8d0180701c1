//! `outcome-loop job get`.

use anyhow::Result;

use super::JobId;
use crate::cli::Shared;
use crate::cli::outputs::Outputs;
use crate::report::{console, ending};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  outcome-loop job get last\n  outcome-loop job get 3fa9 --json"
)]
pub struct Args {
    #[command(flatten)]
    job: JobId,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    args.outputs.check(shared)?;
    let (store, summary) = args.job.open()?;
    let mut result = store.result(&summary.job)?;
    args.outputs.write(&result, &store, shared)?;
    if shared.no_content {
        result.hide_content();
    }
    if shared.json {
        console::print_json(&result);
    } else if !args.outputs.take_stdout() {
        ending::print(&result);
        if let Some(answer) = &result.answer {
            console::print(&format!("\nAnswer:\n{}", answer.trim_end()));
        }
    }
    Ok(0)
}
