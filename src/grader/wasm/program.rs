//! A guest that is compiled and linked.

use anyhow::{Context, Result};
use wasmtime::component::Component;
use wasmtime::{InstancePre, Module, Store};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::p2::bindings::CommandPre;

use super::cache::Artifact;
use super::ending::Ending;
use super::engine::{Engine, ON_DEMAND, POOLED, host_error};
use super::host::{GraderPre, Handle, Instance};
use super::inspect::Kind;
use super::sandbox::State;

const MISFIT: &str = "it does not fit the grader contract";

pub struct Program {
    pub engine: &'static Engine,
    linked: Linked,
}

enum Linked {
    Component(GraderPre<State>),
    Command(CommandPre<State>),
    Module(InstancePre<State>),
}

/// Checks the imports' functions and types without the wait for the code: a file's start, up to
/// its imports, is a valid guest by itself.
pub fn check_import_types(start: &[u8], kind: Kind) -> Result<()> {
    let (engine, wasmtime) = (&*ON_DEMAND, &ON_DEMAND.wasmtime);
    let link = || match kind {
        Kind::Module => {
            engine.module_imports().instantiate_pre(&Module::new(wasmtime, start)?).map(drop)
        }
        _ => {
            engine.component_imports().instantiate_pre(&Component::new(wasmtime, start)?).map(drop)
        }
    };
    link().map_err(host_error).context(MISFIT)
}

impl Program {
    /// A guest that doesn't fit the pool's limits runs outside it.
    pub fn link(artifact: &Artifact, kind: Kind, may_pool: bool) -> Result<Self> {
        let on = |engine| Linked::of(artifact, kind, engine).map(|linked| Self { engine, linked });
        match may_pool.then(|| on(POOLED.as_ref()?).ok()).flatten() {
            Some(pooled) => Ok(pooled),
            None => on(&ON_DEMAND).map_err(host_error).context(MISFIT),
        }
    }

    /// Whether it is a command, which reads stdin and exits.
    pub fn is_plain(&self) -> bool {
        !matches!(self.linked, Linked::Component(_))
    }

    /// Runs `guest`, or else a new instance, which it leaves there if that could run again.
    pub async fn run(
        &self,
        store: &mut Store<State>,
        guest: &mut Option<Instance>,
    ) -> wasmtime::Result<Ending> {
        Ok(match &self.linked {
            Linked::Component(linked) => {
                let guest = match guest {
                    Some(guest) => guest,
                    None => guest.insert(linked.instantiate_async(&mut *store).await?),
                };
                let submission = store.data_mut().ctx().table.push(Handle)?;
                store.data_mut().open_submissions += 1;
                Ending::Returned(guest.outcome_grader_check().call_grade(store, submission).await?)
            }
            Linked::Command(linked) => {
                let guest = linked.instantiate_async(&mut *store).await?;
                Ending::Exited(i32::from(guest.wasi_cli_run().call_run(store).await?.is_err()))
            }
            Linked::Module(linked) => {
                let guest = linked.instantiate_async(&mut *store).await?;
                guest
                    .get_typed_func::<(), ()>(&mut *store, "_start")?
                    .call_async(store, ())
                    .await?;
                Ending::Exited(0)
            }
        })
    }
}

impl Linked {
    fn of(artifact: &Artifact, kind: Kind, engine: &Engine) -> wasmtime::Result<Self> {
        let wasmtime = &engine.wasmtime;
        let path = |file| format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
        // SAFETY (all four): the artifact comes from our own compiler, or from a private cache
        // whose checksum matched.
        if kind == Kind::Module {
            let module = match artifact {
                Artifact::Bytes(code) => unsafe { Module::deserialize(wasmtime, code) },
                Artifact::File(file) => unsafe { Module::deserialize_file(wasmtime, path(file)) },
            };
            return engine.module_imports().instantiate_pre(&module?).map(Self::Module);
        }
        let component = match artifact {
            Artifact::Bytes(code) => unsafe { Component::deserialize(wasmtime, code) },
            Artifact::File(file) => unsafe { Component::deserialize_file(wasmtime, path(file)) },
        };
        let linked = engine.component_imports().instantiate_pre(&component?)?;
        match kind {
            Kind::Component => GraderPre::new(linked).map(Self::Component),
            _ => CommandPre::new(linked).map(Self::Command),
        }
    }
}
