//! Where a job's children run: their folder, environment and view of the machine.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use bstr::ByteSlice;

use super::confine::{Access, Confinement};
use super::{Child, Isolation};
use crate::dirs;

/// Package and build caches: a tool, the variable that moves its home, the home, and the parts
/// that it writes. Programs and configuration in those homes stay read-only.
const CACHES: &[(&str, &str, &str, &[&str])] = &[
    ("sh", "XDG_CACHE_HOME", ".cache", &[""]),
    ("cargo", "CARGO_HOME", ".cargo", &["registry", "git"]),
    ("npm", "npm_config_cache", ".npm", &[""]),
    ("pnpm", "PNPM_HOME", ".local/share/pnpm", &["store"]),
    ("yarn", "YARN_GLOBAL_FOLDER", ".yarn/berry", &[""]),
    ("bun", "BUN_INSTALL", ".bun", &["install/cache"]),
    ("go", "GOPATH", "go", &["pkg"]),
    ("mvn", "MAVEN_USER_HOME", ".m2", &["repository"]),
    ("gradle", "GRADLE_USER_HOME", ".gradle", &[""]),
    ("dotnet", "NUGET_PACKAGES", ".nuget/packages", &[""]),
    ("ccache", "CCACHE_DIR", ".cache/ccache", &[""]),
];
const CACHE_VARIABLES: [&str; 6] =
    ["GOCACHE", "GOMODCACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR", "NPM_CONFIG_CACHE", "SCCACHE_DIR"];

/// All that a granted command inherits: enough to find and run toolchains, and no secrets.
const SCRUBBED_VARIABLES: [&str; 22] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "TZ",
    "XDG_CACHE_HOME",
    "CARGO_HOME",
    "CARGO_TARGET_DIR",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "GOROOT",
    "GOPATH",
    "GOCACHE",
    "GOMODCACHE",
    "JAVA_HOME",
    "NVM_DIR",
];

/// Created up front, since a child can't create them in a read-only home.
static WRITABLE_CACHES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let mut paths: Vec<_> =
        CACHE_VARIABLES.iter().filter_map(|name| dirs::from_env(name)).collect();
    for (tool, variable, default, parts) in CACHES {
        let Some(home) =
            dirs::from_env(variable).or_else(|| Some(dirs::user_home()?.join(default)))
        else {
            continue;
        };
        if home.exists() || which::which(tool).is_ok() {
            paths.extend(parts.iter().map(|part| home.join(part)));
        }
        if *tool == "cargo" {
            let locks = [".package-cache", ".package-cache-mutate"].map(|lock| home.join(lock));
            paths.extend(locks.into_iter().filter(|lock| lock.exists()));
        }
    }
    paths
        .iter()
        .filter_map(|path| dirs::create(path).or_else(|_| path.canonicalize()).ok())
        .collect()
});

/// What is the same for every child of a job.
#[derive(Clone, Default)]
pub struct Layout {
    pub isolation: Isolation,
    pub project: PathBuf,
    /// Where the host finds the files that children work on.
    pub work: PathBuf,
    /// Where the user stood, relative to the project.
    pub subdirectory: PathBuf,
    pub writable: Vec<PathBuf>,
    /// Tools and pinned files outside the project.
    pub read_only: Vec<PathBuf>,
    /// The store, the compile cache and the other work directories.
    pub private: Vec<PathBuf>,
    /// Folders that children may read inside a private one: where they appear, and their source.
    pub windows: Vec<(PathBuf, PathBuf)>,
    pub env: Vec<(OsString, OsString)>,
    /// The keys of the job's models, which only an agent may see.
    pub key_variables: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// With the paths in which it keeps its login and state.
    Agent {
        state: &'a [PathBuf],
        may_edit: bool,
    },
    /// The job's command or its set-up.
    Command,
    Grader,
    /// A command that a WASI grader was granted.
    Granted,
}

#[derive(Clone)]
pub struct Stage {
    pub layout: Arc<Layout>,
    /// The children's `TMPDIR`.
    pub temp: PathBuf,
}

impl Layout {
    /// The work directory as children see it.
    pub fn visible_root(&self) -> &Path {
        if self.isolation == Isolation::Namespace { &self.project } else { &self.work }
    }

    /// Makes mentions of the project's path name the work directory instead.
    pub fn relocate(&self, text: &[u8]) -> Vec<u8> {
        replace_path(text, &self.project, self.visible_root())
    }

    /// Makes mentions of the work directory name the project.
    pub fn unrelocate(&self, text: &[u8]) -> Vec<u8> {
        replace_path(text, self.visible_root(), &self.project)
    }

    fn relocate_os(&self, text: &OsStr) -> OsString {
        OsString::from_vec(self.relocate(text.as_bytes()))
    }
}

/// Replaces whole paths only: `/a/app` is neither in `/a/app2` nor in `/b/a/app`.
fn replace_path(text: &[u8], from: &Path, to: &Path) -> Vec<u8> {
    let (from, to) = (from.as_os_str().as_bytes(), to.as_os_str().as_bytes());
    let in_name =
        |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte) || !byte.is_ascii();
    let (mut replaced, mut done) = (Vec::new(), 0);
    for start in text.find_iter(from).filter(|_| from != to) {
        let (before, end) = (&text[..start], start + from.len());
        let word = before.rsplit(|byte| !in_name(byte)).next().unwrap_or_default();
        // A flag may be glued to its path, as in `-I/a/app`.
        let is_start = word.is_empty()
            || (word.starts_with(b"-") && !before[..start - word.len()].ends_with(b"/"));
        // `/a/app/../lib` is a neighbour, which the copy does not have.
        let leaves = text[end..].starts_with(b"/../");
        if is_start && !leaves && !text.get(end).is_some_and(in_name) {
            replaced.extend([&text[done..start], to].concat());
            done = end;
        }
    }
    replaced.extend(&text[done..]);
    replaced
}

impl Stage {
    pub fn shell(&self, role: Role, script: &str) -> Result<Child> {
        self.child(role, &Child::shell(script))
    }

    pub fn child(&self, role: Role, arguments: &[impl AsRef<OsStr>]) -> Result<Child> {
        let layout = &self.layout;
        let arguments: Vec<_> =
            arguments.iter().map(|word| layout.relocate_os(word.as_ref())).collect();
        let directory = dirs::normalize(&layout.visible_root().join(&layout.subdirectory));
        let mut child = Child::new(&arguments, &directory);
        child.command.env_clear().env("PWD", directory).env("TMPDIR", &self.temp);
        for (name, value) in env::vars_os().chain(layout.env.iter().cloned()) {
            let passed = match role {
                _ if name == "PWD" || name == "TMPDIR" => false,
                // Set in git hooks, these would point a child's git at the user's repository.
                _ if layout.isolation != Isolation::InPlace
                    && ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"]
                        .iter()
                        .any(|git| name == *git) =>
                {
                    false
                }
                Role::Granted => SCRUBBED_VARIABLES.iter().any(|allowed| name == *allowed),
                Role::Grader => !layout.key_variables.iter().any(|key| name == **key),
                Role::Agent { .. } | Role::Command => true,
            };
            if passed {
                child.command.env(name, layout.relocate_os(&value));
            }
        }
        child.confinement = match (layout.isolation, role) {
            (Isolation::Namespace, _) => {
                Confinement::namespace(self.mounts(role), !matches!(role, Role::Granted))?
            }
            // Agents run bubblewrap, which fails under any file rule.
            (Isolation::Copy, Role::Agent { .. }) => Confinement::landlock(&[])?,
            (Isolation::Copy, _) => Confinement::landlock(&self.file_rules())?,
            _ => Confinement::None,
        };
        Ok(child)
    }

    fn mounts(&self, role: Role) -> Vec<(PathBuf, Access)> {
        let layout = &self.layout;
        let (state, may_edit) = match role {
            Role::Agent { state, may_edit } => (state, may_edit),
            _ => (&[][..], true),
        };
        let covered = |path: &PathBuf| {
            path.starts_with(&layout.project)
                || layout.private.iter().any(|private| path.starts_with(private))
        };
        let real = |paths: &[PathBuf]| -> Vec<PathBuf> {
            paths
                .iter()
                .filter_map(|path| path.canonicalize().ok())
                .filter(|path| !covered(path))
                .collect()
        };
        let mut guarded = layout.read_only.clone();
        guarded.extend(dirs::user_config().and_then(|file| Some(file.parent()?.to_owned())));
        guarded.extend(
            env::split_paths(&env::var_os("PATH").unwrap_or_default())
                .filter(|dir| dir.is_absolute()),
        );
        let temp_folders = dirs::temp_folders();
        let groups = [
            (real(&Vec::from_iter(dirs::user_home())), Access::ReadOnly),
            (real(&temp_folders), Access::Writable),
            (real(&WRITABLE_CACHES), Access::Writable),
            (real(state), Access::Writable),
            (real(&guarded), Access::ReadOnly),
            (real(&layout.writable), Access::Writable),
            (layout.private.clone(), Access::Hidden),
            (vec![self.temp.clone()], Access::Writable),
        ];
        let mut rules: Vec<_> = groups
            .into_iter()
            .flat_map(|(paths, access)| paths.into_iter().map(move |path| (path, access.clone())))
            .collect();
        let shows = |source: &PathBuf, writable| Access::Shows { source: source.clone(), writable };
        rules.push((layout.project.clone(), shows(&layout.work, may_edit)));
        rules.extend(
            layout.windows.iter().map(|(place, source)| (place.clone(), shows(source, false))),
        );
        rules
    }

    /// Denying reads of the original turns a silent use of its code into an error.
    fn file_rules(&self) -> Vec<(PathBuf, Access)> {
        let layout = &self.layout;
        // A rule would stop new files in every folder above its path, so none goes under a
        // folder that must take them.
        let open: Vec<_> = dirs::temp_folders()
            .into_iter()
            .chain(WRITABLE_CACHES.clone())
            .chain(layout.writable.clone())
            .collect();
        let private = layout.private.iter().map(|path| (path.clone(), Access::ReadOnly));
        let mut rules: Vec<_> = private.chain([(layout.project.clone(), Access::Hidden)]).collect();
        rules.retain(|(path, _)| !open.iter().any(|folder| path.starts_with(folder)));
        if rules.iter().any(|(path, _)| *path == layout.project) {
            rules.extend(
                layout
                    .windows
                    .iter()
                    .filter(|(_, source)| source.starts_with(&layout.project))
                    .map(|(_, source)| (source.clone(), Access::ReadOnly)),
            );
        }
        rules
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_are_replaced() {
        let replaced =
            replace_path(b"/a/p /a/p2 /b/a/p -I/a/p/x '/a/p':/a/p", "/a/p".as_ref(), "/w".as_ref());
        assert_eq!(replaced.as_bstr(), "/w /a/p2 /b/a/p -I/w/x '/w':/w");
    }
}
