//! Tells what a WebAssembly file is and what it asks for, without compiling it.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use wasmparser::{Encoding, Parser, Payload};

use super::manifest;
use crate::text;

/// Sockets are offered because Python's runtime imports them; every address is denied.
const WASI_INTERFACES: &[(&str, &str)] = &[
    (
        "cli",
        "environment exit stdin stdout stderr terminal-input terminal-output terminal-stdin terminal-stdout terminal-stderr",
    ),
    ("clocks", "monotonic-clock wall-clock"),
    ("filesystem", "preopens types"),
    ("io", "error poll streams"),
    ("random", "insecure insecure-seed random"),
    (
        "sockets",
        "instance-network ip-name-lookup network tcp tcp-create-socket udp udp-create-socket",
    ),
];
const PREVIEW_1_FUNCTIONS: &str = "args_get args_sizes_get clock_res_get clock_time_get environ_get \
    environ_sizes_get fd_advise fd_allocate fd_close fd_datasync fd_fdstat_get fd_fdstat_set_flags \
    fd_fdstat_set_rights fd_filestat_get fd_filestat_set_size fd_filestat_set_times fd_pread \
    fd_prestat_dir_name fd_prestat_get fd_pwrite fd_read fd_readdir fd_renumber fd_seek fd_sync \
    fd_tell fd_write path_create_directory path_filestat_get path_filestat_set_times path_link \
    path_open path_readlink path_remove_directory path_rename path_symlink path_unlink_file \
    poll_oneoff proc_exit proc_raise random_get sched_yield sock_accept sock_recv sock_send \
    sock_shutdown";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Component,
    Command,
    Module,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Component => "a component of outcome:grader",
            Self::Command => "a WASI p2 command",
            Self::Module => "a WASI p1 module",
        })
    }
}

pub struct Inspection {
    pub kind: Kind,
    pub imports: Vec<String>,
    /// The imports that we don't offer.
    pub refused: Vec<String>,
    /// Where the imports that come before any code end.
    pub imports_end: Option<usize>,
    pub manifest: Option<Vec<u8>>,
}

impl Inspection {
    pub fn check_imports(&self) -> Result<()> {
        ensure!(
            self.refused.is_empty(),
            "it imports {}, which the sandbox does not offer; a grader may import only WASI 0.1 or 0.2 without HTTP, and outcome:grader@1",
            text::list_some(&self.refused, 5)
        );
        Ok(())
    }
}

pub fn inspect(bytes: &[u8]) -> Result<Inspection> {
    ensure!(
        bytes.starts_with(b"\0asm"),
        "it is not a WebAssembly binary; build it with `outcome-loop grader build`, or use `verify:` for a script"
    );
    let Outline { is_component, imports, exports, imports_end, manifest } =
        outline(bytes).context("it is not valid WebAssembly; it may be truncated or damaged")?;
    let exports_start = |start: &str| exports.iter().any(|name| name.starts_with(start));
    let kind = match is_component {
        true if exports_start("outcome:grader/check@1.") => Kind::Component,
        true if exports_start("wasi:cli/run@0.2.") => Kind::Command,
        false if exports.iter().any(|name| name == "_start") => Kind::Module,
        _ => {
            let (shape, wanted) = if is_component {
                ("component", "outcome:grader/check@1 nor wasi:cli/run@0.2")
            } else {
                ("module", "`_start` nor, as a component, outcome:grader/check@1")
            };
            let found =
                if exports.is_empty() { "nothing".into() } else { text::list_some(&exports, 5) };
            bail!(
                "it is a {shape} that exports neither {wanted}, so it is no grader; it exports {found}"
            )
        }
    };
    let refused = imports.iter().filter(|name| !is_offered(kind, name)).cloned().collect();
    Ok(Inspection { kind, imports, refused, imports_end, manifest })
}

fn is_offered(kind: Kind, import: &str) -> bool {
    let among = |names: &str, name: &str| names.split(' ').any(|known| known == name);
    if kind == Kind::Module {
        return import
            .strip_prefix("wasi_snapshot_preview1::")
            .is_some_and(|name| among(PREVIEW_1_FUNCTIONS, name));
    }
    let wasi =
        import.strip_prefix("wasi:").and_then(|name| name.split_once("@0.2.")?.0.split_once('/'));
    import.starts_with("outcome:grader/types@1.")
        || wasi.is_some_and(|(package, interface)| {
            WASI_INTERFACES
                .iter()
                .any(|(known, names)| *known == package && among(names, interface))
        })
}

#[derive(Default)]
struct Outline {
    is_component: bool,
    imports: Vec<String>,
    exports: Vec<String>,
    imports_end: Option<usize>,
    manifest: Option<Vec<u8>>,
}

fn outline(bytes: &[u8]) -> wasmparser::Result<Outline> {
    let mut outline = Outline::default();
    let (mut depth, mut has_nested) = (0, false);
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::Version { encoding, .. } => {
                outline.is_component |= encoding == Encoding::Component;
                has_nested |= depth > 0;
                depth += 1;
            }
            Payload::End(_) => depth -= 1,
            _ if depth > 1 => {}
            Payload::CustomSection(section) if section.name() == manifest::SECTION => {
                outline.manifest = Some(section.data().to_vec());
            }
            Payload::ImportSection(section) => {
                outline.imports_end = Some(section.range().end);
                for import in section.into_imports() {
                    outline
                        .imports
                        .push(import.map(|import| format!("{}::{}", import.module, import.name))?);
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    outline.exports.push(export?.name.to_owned());
                }
            }
            Payload::ComponentImportSection(section) => {
                if !has_nested {
                    outline.imports_end = Some(section.range().end);
                }
                for import in section {
                    let import = import?;
                    // Types that a world takes from an interface need nothing from the host.
                    if !matches!(
                        import.ty,
                        wasmparser::ComponentTypeRef::Type(wasmparser::TypeBounds::Eq(_))
                    ) {
                        outline.imports.push(import.name.name.to_owned());
                    }
                }
            }
            Payload::ComponentExportSection(section) => {
                for export in section {
                    outline.exports.push(export?.name.name.to_owned());
                }
            }
            _ => {}
        }
    }
    Ok(outline)
}
