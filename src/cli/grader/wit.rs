//! `outcome-loop grader wit`.

use std::path::PathBuf;

use anyhow::Result;

use super::write_file;
use crate::authoring::FIRST_CONTRACT;
use crate::cli::Shared;
use crate::cli::init::holds;
use crate::grader::wasm::CONTRACT;
use crate::job_end::JobEnd;
use crate::report::console;

const EXAMPLES: &str = "\
Examples:
  outcome-loop grader wit wit                        for a component of the world `grader`
  outcome-loop grader wit wit/deps/outcome-grader    for a world of your own that includes it";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder in which to write grader.wit
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Replace a grader.wit that differs
    #[arg(long)]
    force: bool,
    /// The contract's version; 1.1 can ask a model [default: that of the file, else 1.0]
    #[arg(long, value_name = "VERSION", value_parser = ["1.0", "1.1"])]
    contract: Option<String>,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let typed = args.folder.join("grader.wit");
    let path = shared.path(&typed)?;
    let is_latest =
        args.contract.map_or_else(|| holds(&path, CONTRACT), |version| version == "1.1");
    let contract = if is_latest { CONTRACT } else { FIRST_CONTRACT };
    if !args.force && path.symlink_metadata().is_ok() && !holds(&path, contract) {
        return Err(JobEnd::invalid(format!(
            "{} is already there, and differs; pass --force to replace it",
            typed.display()
        )));
    }
    write_file(&path, contract.as_bytes(), shared)?;
    if shared.json {
        console::print_json(&serde_json::json!({"file": path.display().to_string()}));
    } else {
        console::print(&format!("Wrote {}", typed.display()));
    }
    Ok(0)
}
