//! `outcome-loop results`.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::Shared;
use super::outputs::Destination;
use crate::job_end::JobEnd;
use crate::record::Status;
use crate::report::console;
use crate::results::{MinPassRate, Report, Request, page, terminal};

const EXAMPLES: &str = "\
Examples:
  outcome-loop results shard-*.jsonl --min-pass-rate 90%
  outcome-loop results new.jsonl --against old.jsonl --html report.html
  outcome-loop grade --batch cases.jsonl | outcome-loop results -

Exit codes: 0 done, 1 below --min-pass-rate, 2 bad usage or input.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The rows that `grade --batch` or `run --batch` printed, or - for stdin. Several files are
    /// merged into one run
    #[arg(value_name = "FILE", required_unless_present = "against")]
    files: Vec<PathBuf>,
    /// Compare case by case with the run in these files
    #[arg(long, value_name = "OLD", num_args = 1..)]
    against: Vec<PathBuf>,
    /// Exit with 1 if the pass rate is below this, such as 0.9 or 90%
    #[arg(long, value_name = "R")]
    min_pass_rate: Option<MinPassRate>,
    /// Also write one self-contained page, with charts and the failures
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(args: Args, shared: &Shared) -> Result<u8> {
    let request = args.request(shared).map_err(JobEnd::blame_input)?;
    let directory = shared.directory()?;
    let html = args.html.as_ref().map(|path| shared.path(path)).transpose()?;
    let html = html.as_ref().map(|path| Destination { path, project: &directory });
    if let Some(html) = &html {
        // Bad input must not leave an earlier run's page behind.
        let cleared = spare_rows(html.path, &request).and_then(|()| html.check());
        cleared.and_then(|()| html.clear()).map_err(JobEnd::blame_input)?;
    }
    let report = read(request, shared)?;
    if let Some(html) = &html {
        html.write(page::render(&report, !shared.no_content)?.as_bytes())?;
    }
    if shared.json {
        report.warnings().iter().for_each(|warning| console::warning(warning));
        console::print_json(&report);
    } else {
        console::print(&terminal::render(&report, console::width()));
        html.iter().for_each(|html| console::say(&format!("Wrote {}", html.path.display())));
    }
    Ok(if report.is_below_minimum() { Status::NotMet } else { Status::Passed }.exit_code())
}

impl Args {
    fn request(&self, shared: &Shared) -> Result<Request> {
        // `--against` takes every file that follows, lest the shards of a pattern join the new run.
        let (files, against) = match (self.files.is_empty(), self.against.len()) {
            (false, _) => (&self.files[..], &self.against[..]),
            (true, 2) => (&self.against[1..], &self.against[..1]),
            (true, _) => bail!("name the new run's files first: results NEW... --against OLD..."),
        };
        let is_dash = |path: &&PathBuf| *path == Path::new("-");
        ensure!(
            files.iter().chain(against).filter(is_dash).count() <= 1,
            "standard input can be read only once; save one of the runs to a file"
        );
        ensure!(!self.html.iter().any(|path| is_dash(&path)), "--html writes a file; name one");
        let input = |typed: &PathBuf| shared.input(typed);
        Ok(Request {
            files: files.iter().map(input).collect::<Result<_>>()?,
            against: against.iter().map(input).collect::<Result<_>>()?,
            min_pass_rate: self.min_pass_rate,
            with_content: !shared.no_content,
        })
    }
}

/// `--html *.jsonl` would put the page in the place of a shard that was paid for.
fn spare_rows(page: &Path, request: &Request) -> Result<()> {
    let inputs = request.files.iter().chain(&request.against);
    let mut inputs = inputs.filter_map(|input| input.path.as_ref()?.canonicalize().ok());
    let is_input = page.canonicalize().is_ok_and(|page| inputs.any(|input| input == page));
    ensure!(
        !is_input && page.extension().is_none_or(|extension| extension != "jsonl"),
        "--html would write over the rows in {}; name the page, as in --html report.html",
        page.display()
    );
    Ok(())
}

/// The thread is detached, so that Ctrl-C ends the wait for a silent pipe too.
fn read(request: Request, shared: &Shared) -> Result<Report> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || _ = sender.send(Report::read(&request)))?;
    loop {
        let received = receiver.recv_timeout(Duration::from_millis(100));
        // Ctrl-C also ends a batch that writes to our input, which then only seems complete.
        shared.context.check()?;
        match received {
            Ok(report) => return report,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => bail!("reading the rows crashed"),
        }
    }
}
