//! The flags that every subcommand takes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::context::RunContext;
use crate::input::Input;
use crate::job_end::JobEnd;
use crate::report::console;
use crate::spec::{Layers, Settings, Trust};

#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Shared {
    /// Act as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "General")]
    pub directory: Option<PathBuf>,
    /// Read and trust this configuration, in place of outcome-loop.yaml
    #[arg(long, global = true, value_name = "FILE", help_heading = "General")]
    pub config: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "General")]
    pub json: bool,
    /// Leave answers, reasons, logs and diffs out of all output
    #[arg(long, global = true, help_heading = "General")]
    pub no_content: bool,
    /// Signals cancel it.
    #[arg(skip)]
    pub context: RunContext,
}

impl Shared {
    /// The real path of the folder in which the user stands.
    pub fn directory(&self) -> Result<PathBuf> {
        let typed = self.directory.as_deref().unwrap_or(Path::new("."));
        typed
            .canonicalize()
            .with_context(|| format!("cannot enter {}", typed.display()))
            .map_err(JobEnd::blame_input)
    }

    /// A path as the user typed it, made absolute.
    pub fn path(&self, typed: impl AsRef<Path>) -> Result<PathBuf> {
        Ok(crate::dirs::resolve(&self.directory()?, typed))
    }

    /// Reads the configuration, and says what in it was ignored.
    pub fn input(&self, typed: &Path) -> Result<Input> {
        Ok(match typed == "-" {
            true => Input { name: "standard input".into(), path: None },
            false => Input { name: typed.display().to_string(), path: Some(self.path(typed)?) },
        })
    }

    pub fn layers(&self, flags: Settings, trust: Trust) -> Result<Layers> {
        let layers = Layers::load(flags, &self.directory()?, self.config.as_deref(), trust)
            .map_err(JobEnd::blame_input)?;
        layers.take_notices().iter().for_each(|notice| console::warning(notice));
        Ok(layers)
    }
}
