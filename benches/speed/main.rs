//! Every benchmark beside its baseline. `docs/performance.md` describes the method.

mod bare;
mod bench;
mod deadlines;
mod functions;
mod grading;
#[expect(dead_code, reason = "the tests use more of them")]
#[path = "../../tests/cli/grading/guests.rs"]
mod guests;
mod history;
mod measure;
mod results;
mod rounds;
mod scripts;
mod table;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use self::bench::Bench;
use self::table::Row;

type Benchmark = fn(&Bench) -> Result<Vec<Row>>;

const BENCHMARKS: [(&str, Benchmark); 14] = [
    ("call", grading::call),
    ("grade", grading::one_answer),
    ("batch", grading::batch),
    ("stream", grading::stream),
    ("function", functions::beside_release_1),
    ("reuse", functions::reused),
    ("deadline", deadlines::overrun),
    ("compile", scripts::first_use),
    ("script", scripts::typical),
    ("grep", scripts::grep),
    ("round", rounds::small_project),
    ("results", results::passing_round),
    ("tree", rounds::large_project),
    ("list", history::list),
];

#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Arguments {
    /// The benchmarks to run [default: all]
    #[arg(value_parser = BENCHMARKS.map(|(name, _)| name))]
    names: Vec<String>,
    /// A multiple of the usual size; repeat for more
    #[arg(long, default_values = ["1", "10"])]
    size: Vec<f64>,
    /// Measure this build of outcome-loop instead
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_outcome-loop"))]
    binary: std::path::PathBuf,
    /// A build of release 1, the baseline of `function`
    #[arg(long, value_name = "FILE")]
    release_1: Option<std::path::PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    if let Some(ended) = bare::serve_request() {
        return ended.map(|()| ExitCode::SUCCESS);
    }
    let Arguments { names, size, binary, release_1, .. } = Arguments::parse();
    let mut code = ExitCode::SUCCESS;
    table::print_heading();
    for (name, benchmark) in BENCHMARKS {
        for &size in size.iter().filter(|_| names.is_empty() || names.iter().any(|n| n == name)) {
            match Bench::new(&binary, release_1.as_deref(), size)
                .and_then(|bench| benchmark(&bench))
            {
                Ok(rows) => rows.iter().for_each(|row| row.print(name, size)),
                Err(error) => {
                    eprintln!("`{name}` could not be measured at size {size}: {error:#}");
                    code = ExitCode::FAILURE;
                }
            }
        }
    }
    Ok(code)
}
