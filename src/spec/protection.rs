//! Works out what a job protects: its pinned files, its check scripts, and its tools' presets.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::command_line::{self, Simple};
use super::{GraderKind, Guest, JobSpec, Layers, presets};
use crate::process::Isolation;
use crate::record::RelPath;
use crate::workspace::{Globs, KeyRule, Rules};
use crate::{dirs, text};

/// Fills in `rules`, `protected`, `programs` and `outside_files`.
pub(super) fn protect(spec: &mut JobSpec, layers: &Layers) -> Result<()> {
    let project = spec.project.clone();
    let here = project.join(&spec.subdirectory);
    let globs = |patterns: Vec<String>| -> Vec<String> {
        let from_root = |pattern: &str| {
            Some(format!("/{}", Path::new(pattern).strip_prefix(&project).ok()?.display()))
        };
        patterns.iter().map(|pattern| from_root(pattern).unwrap_or(pattern.clone())).collect()
    };
    let mut rules = Rules {
        subdirectory: spec.subdirectory.clone(),
        protect: globs(layers.all(|s| &s.protect)),
        unprotect: globs(layers.all(|s| &s.unprotect)),
        keep: globs(layers.all(|s| &s.keep)),
        protect_ignored: spec.isolation == Isolation::InPlace,
        ..Rules::default()
    };
    for patterns in [&rules.protect, &rules.unprotect, &rules.keep] {
        Globs::new(patterns, &spec.subdirectory)?;
    }
    let mut described = rules.protect.clone();

    // A symlink's target is protected with it.
    let with_targets = |path: PathBuf| [path.canonicalize().ok(), Some(path)].into_iter().flatten();
    let inside = |path: &PathBuf| path.strip_prefix(&project).ok().map(RelPath::new);
    if !spec.empty_directory {
        let pinned: Vec<_> = spec
            .pinned_files()
            .into_iter()
            .flat_map(|file| with_targets(file.path.clone()))
            .collect();
        rules.pinned = pinned.iter().filter_map(inside).collect();
    }

    let split = |command: &str| command_line::split(command, &here);
    let main = spec.command.as_deref().map(split).unwrap_or_default();
    let mut graders = Vec::new();
    for grader in &spec.checks.graders {
        match &grader.kind {
            GraderKind::Command(command) => graders.extend(split(command)),
            GraderKind::Wasi(wasi) => {
                let granted = wasi
                    .sandbox
                    .allow_exec
                    .iter()
                    .map(|words| Simple { words: words.clone(), directory: here.clone() });
                graders.extend(granted);
                // A grant may be only `cargo`; the script says `cargo test`.
                if let Guest::Shell(script) = &wasi.guest {
                    let is_granted = |simple: &Simple| {
                        wasi.sandbox
                            .allow_exec
                            .iter()
                            .any(|grant| simple.invocation().starts_with(grant))
                    };
                    graders.extend(script.text()?.lines().flat_map(split).filter(is_granted));
                }
            }
            _ => {}
        }
        if let Some(report) = grader.report() {
            let path = inside(&dirs::normalize(&here.join(report)));
            ensure!(path.is_some(), "the report `{report}` must lie inside the project");
            rules.reports.extend(path);
        }
    }
    let mut scripts: Vec<_> = graders.iter().filter_map(Simple::script).collect();
    // However a grader comes to run it.
    let words =
        graders.iter().flat_map(|simple| &simple.words).map(|word| dirs::resolve(&here, word));
    scripts.extend(words.filter(|file| is_named_like_a_check(file) && is_shell_script(file)));
    // What the main command runs outside the project is a tool; inside, it may be the code to fix.
    scripts
        .extend(main.iter().filter_map(Simple::script).filter(|script| inside(script).is_none()));
    let mut commands = presets::expanded(main.into_iter().chain(graders).collect());
    scripts.extend(
        commands.iter().filter_map(Simple::script).filter(|script| is_named_like_a_check(script)),
    );
    // A check script that runs a known tool needs that tool's protection as much as a command does.
    let lines =
        scripts.iter().filter(|script| is_shell_script(script)).flat_map(|script| lines_of(script));
    commands.extend(presets::expanded(lines.flat_map(|line| split(&line)).collect()));
    let temp_folders = dirs::temp_folders();
    let mut built: Vec<_> = commands.iter().flat_map(Simple::outputs).collect();
    let absent = commands.iter().flat_map(Simple::programs).map(PathBuf::from);
    built.extend(absent.filter(|program| program.is_absolute() && !program.exists()));
    built.retain(|path| temp_folders.iter().any(|temp| path != temp && path.starts_with(temp)));
    let is_built = |path: &Path| built.iter().any(|output| path.starts_with(output));
    let programs: BTreeSet<_> = commands
        .iter()
        .flat_map(Simple::programs)
        .filter(|name| !Path::new(name).starts_with(&project) && !is_built(Path::new(name)))
        .collect();
    scripts.retain(|script| inside(script).is_some() || !is_built(script));
    let (local, outside): (Vec<_>, Vec<_>) =
        scripts.into_iter().flat_map(with_targets).partition(|path| inside(path).is_some());
    let (texts, compiled): (Vec<_>, Vec<_>) = local.iter().partition(|path| !is_compiled(path));
    rules.scripts = texts.into_iter().filter_map(inside).collect();
    described.extend(rules.pinned.union(&rules.scripts).map(ToString::to_string));
    // A glob leaves an ignored file derived, so that a build can make it again.
    let compiled = compiled.into_iter().filter_map(inside);
    rules.protect.extend(compiled.map(|path| format!("/{}", globset::escape(&path.to_string()))));

    spec.outside_files = outside;
    let folders = commands.iter().flat_map(Simple::folders).filter_map(|folder| inside(&folder));
    let folders: BTreeSet<_> = folders.filter(|folder| !folder.is_root()).collect();
    for tool in presets::tools_in(&commands, true) {
        rules.protect.extend(also_in(&folders, &tool.protect));
        rules.protect_new.extend(also_in(&folders, &tool.protect_new()));
        spec.files_above.extend(tool.above.clone());
        let keys = tool.keys.iter().flat_map(|(file, keys)| {
            keys.iter().map(|key| KeyRule { file: file.clone(), key: key.clone() })
        });
        rules.keys.extend(keys);
        spec.outside_files.extend(tool.home.iter().filter_map(|file| home_file(file)));
    }
    let tools: Vec<_> = presets::tools_in(&commands, false).iter().map(|tool| &tool.name).collect();
    if !tools.is_empty() {
        described
            .push(format!("the usual tests and configuration of {}", text::list_some(tools, 10)));
    }
    if !rules.unprotect.is_empty() {
        described.push(format!("but not {}", rules.unprotect.join(", ")));
    }
    spec.programs = programs.into_iter().collect();
    spec.protected = described;
    spec.rules = rules;
    Ok(())
}

/// `globs`, and for each that starts at the root its twin in each of `folders`.
fn also_in(folders: &BTreeSet<RelPath>, globs: &[String]) -> Vec<String> {
    let twins = globs.iter().filter(|glob| glob.starts_with('/')).flat_map(|glob| {
        folders.iter().map(move |folder| format!("/{}{glob}", globset::escape(&folder.to_string())))
    });
    globs.iter().cloned().chain(twins).collect()
}

/// A compiled program of that name is what a build makes of the tests, and is made again.
fn is_named_like_a_check(script: &Path) -> bool {
    let name = script.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ["test", "check", "verify"].iter().any(|start| name.starts_with(start)) && !is_compiled(script)
}

fn start_of(file: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let opened = file.is_file().then(|| std::fs::File::open(file).ok()).flatten();
    let _ = opened.map(|file| file.take(512).read_to_end(&mut start));
    start
}

fn is_compiled(file: &Path) -> bool {
    start_of(file).contains(&0)
}

fn is_shell_script(file: &Path) -> bool {
    let start = start_of(file);
    let first_line = start.lines().next().unwrap_or_default();
    (!start.is_empty() && file.extension().is_some_and(|ending| ending == "sh"))
        || (first_line.starts_with(b"#!") && first_line.contains_str("sh"))
}

fn lines_of(script: &Path) -> Vec<String> {
    let content = text::read_file(script, text::MAX_DOCUMENT).unwrap_or_default();
    String::from_utf8_lossy(&content).lines().map(String::from).collect()
}

fn home_file(file: &str) -> Option<PathBuf> {
    let moved = [(".cargo/", "CARGO_HOME"), (".config/", "XDG_CONFIG_HOME")];
    let elsewhere = moved.iter().find_map(|(folder, variable)| {
        Some(dirs::from_env(variable)?.join(file.strip_prefix(folder)?))
    });
    elsewhere.or_else(|| Some(dirs::user_home()?.join(file)))
}
