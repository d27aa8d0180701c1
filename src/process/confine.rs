//! The isolation levels, and what each does to a child between `fork` and `exec`.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::supervisor::Failure;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    /// `namespace` where it works, else `copy`
    #[default]
    Auto,
    /// A copy mounted over the project's path, with the rest of the machine read-only
    Namespace,
    /// A copy at a temporary path
    Copy,
    /// The checkout itself
    InPlace,
}

impl fmt::Display for Isolation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Namespace => "namespace",
            Self::Copy => "copy",
            Self::InPlace => "in-place",
        })
    }
}

/// What a child may do with a path and all under it. A deeper rule overrides a shallower one.
#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    Writable,
    ReadOnly,
    Hidden,
    /// Another folder appears here.
    Shows {
        source: PathBuf,
        writable: bool,
    },
}

pub enum Confinement {
    None,
    #[cfg(target_os = "linux")]
    Landlock(std::os::fd::OwnedFd),
    #[cfg(target_os = "linux")]
    Namespace(super::namespace::Namespace),
}

#[cfg(target_os = "linux")]
impl Confinement {
    pub fn namespace(rules: Vec<(PathBuf, Access)>, network: bool) -> anyhow::Result<Self> {
        Ok(Self::Namespace(super::namespace::Namespace::plan(rules, network)?))
    }

    pub fn landlock(rules: &[(PathBuf, Access)]) -> anyhow::Result<Self> {
        Ok(super::landlock::ruleset(rules)?.map_or(Self::None, Self::Landlock))
    }

    /// Returns whether the supervisor is the first process of a pid namespace.
    pub fn before_supervisor(&mut self) -> Result<bool, Failure<'_>> {
        use rustix::process::{
            DumpableBehavior, getpid, set_child_subreaper, set_dumpable_behavior,
        };

        use super::supervisor::step;

        let is_init = matches!(self, Self::Namespace(_));
        match self {
            Self::Namespace(namespace) => namespace.enter()?,
            _ => step("become a subreaper", set_child_subreaper(Some(getpid())))?,
        }
        // The supervisor holds a copy of our memory and the report pipe: keep both out of /proc.
        step("hide the supervisor", set_dumpable_behavior(DumpableBehavior::NotDumpable))?;
        Ok(is_init)
    }

    pub fn before_exec(&self) -> Result<(), Failure<'_>> {
        match self {
            Self::None => Ok(()),
            Self::Landlock(ruleset) => super::landlock::restrict(ruleset),
            Self::Namespace(_) => super::namespace::drop_capabilities(),
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Confinement {
    pub fn namespace(_: Vec<(PathBuf, Access)>, _: bool) -> anyhow::Result<Self> {
        anyhow::bail!("only Linux has namespaces")
    }

    pub fn landlock(_: &[(PathBuf, Access)]) -> anyhow::Result<Self> {
        Ok(Self::None)
    }

    pub fn before_supervisor(&mut self) -> Result<bool, Failure<'_>> {
        Ok(false)
    }

    pub fn before_exec(&self) -> Result<(), Failure<'_>> {
        Ok(())
    }
}

/// Why the `namespace` level does not work here. Some systems fail only late in the set-up, so
/// this runs all of it.
pub fn namespace_problem() -> Option<String> {
    let probe = || {
        let rules = vec![
            (std::env::temp_dir().canonicalize()?, Access::Writable),
            (crate::dirs::scratch()?, Access::Hidden),
        ];
        let mut child = super::Child::new(&["/bin/sh", "-c", ":"], "/".as_ref()).uninterruptible();
        child.confinement = Confinement::namespace(rules, true)?;
        let finished = child.run()?;
        anyhow::ensure!(finished.succeeded(), "a trial run failed: {}", finished.log.text().trim());
        Ok(())
    };
    probe().err().map(|error| format!("{error:#}"))
}
