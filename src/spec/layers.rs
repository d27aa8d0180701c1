//! Where settings come from, strongest first: flags, the project's file, the user's file.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::yaml::{self, KeyLines, TextOr};
use super::{PinnedFile, Settings};
use crate::clock::TimeLimit;
use crate::git;
use crate::{dirs, text};

pub const CONFIG_FILE: &str = "outcome-loop.yaml";

#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// The loop runs the project's code anyway, so its file counts like a Makefile.
    Project,
    /// The project may be a stranger's, so its file grants nothing.
    UserOnly,
}

pub struct Layer {
    pub settings: Settings,
    pub origin: Origin,
}

/// Who wrote a setting, which decides what its paths mean and what it may ask for.
#[derive(Clone)]
pub struct Origin {
    /// Relative paths start here.
    pub base: PathBuf,
    /// If set, no path may leave this folder.
    pub fence: Option<PathBuf>,
    pub trusted: bool,
    pub name: String,
}

impl Origin {
    pub fn locate(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let typed = path.as_ref();
        let path = dirs::resolve(&self.base, typed);
        if let Some(fence) = &self.fence {
            let stays = path.starts_with(fence)
                && path.canonicalize().ok().is_none_or(|real| real.starts_with(fence));
            ensure!(
                stays,
                "`{}` leaves {}, which a path in {} may not",
                typed.display(),
                fence.display(),
                self.name
            );
        }
        Ok(path)
    }
}

pub struct Layers {
    pub directory: PathBuf,
    pub project: PathBuf,
    pub(super) layers: Vec<Layer>,
    pub(super) files: Vec<PinnedFile>,
    notices: RefCell<Vec<String>>,
}

impl Layers {
    pub fn load(
        flags: Settings,
        directory: &Path,
        config: Option<&Path>,
        trust: Trust,
    ) -> Result<Self> {
        let mut layers = Self::of_flags(flags, directory)?;
        let within =
            layers.directory.ancestors().take_while(|folder| folder.starts_with(&layers.project));
        let found = within
            .map(|folder| folder.join(CONFIG_FILE))
            .find(|file| file.symlink_metadata().is_ok());
        match (config, found) {
            (Some(file), _) => layers.add_file(&dirs::resolve(&layers.directory, file), true)?,
            (None, Some(file)) => layers.add_file(&file, trust == Trust::Project)?,
            (None, None) => {
                let misnamed = layers.directory.join(CONFIG_FILE).with_extension("yml");
                ensure!(
                    !misnamed.exists(),
                    "{} is not read; name it {CONFIG_FILE}",
                    misnamed.display()
                );
            }
        }
        if let Some(file) = dirs::user_config().filter(|file| file.exists()) {
            layers.add_file(&file, true)?;
        }
        // A file that isn't trusted must not redefine what the user has named.
        layers.layers.sort_by_key(|layer| !layer.origin.trusted);
        Ok(layers)
    }

    /// Reads no configuration file.
    pub fn of_flags(flags: Settings, directory: &Path) -> Result<Self> {
        let directory = directory
            .canonicalize()
            .with_context(|| format!("cannot enter {}", directory.display()))?;
        let origin = Origin {
            base: directory.clone(),
            fence: None,
            trusted: true,
            name: "the flags".into(),
        };
        Ok(Self {
            project: git::project_root(&directory),
            directory,
            layers: vec![Layer { settings: flags, origin }],
            files: Vec::new(),
            notices: RefCell::default(),
        })
    }

    fn add_file(&mut self, path: &Path, trusted: bool) -> Result<()> {
        let file = PinnedFile::read(path, text::MAX_DOCUMENT)?;
        let name = path.strip_prefix(&self.directory).unwrap_or(path).display().to_string();
        let mut settings = parse(&text::document(&file.bytes, &name)?, &name)?;
        if !trusted {
            let ignored;
            (settings, ignored) = super::trust::allowed(settings);
            if !ignored.is_empty() {
                self.notice(format!(
                    "ignored {} in {name}; pass `--config {name}` to trust that file",
                    ignored.join(", ")
                ));
            }
        }
        let base = file.path.parent().expect("a file lies in a folder").to_owned();
        let origin =
            Origin { base, fence: (!trusted).then(|| self.project.clone()), trusted, name };
        self.layers.push(Layer { settings, origin });
        self.files.push(file);
        Ok(())
    }

    /// Drops the settings that only a job with an agent can use.
    pub(super) fn without_fixers(mut self) -> Self {
        for Layer { settings, .. } in &mut self.layers {
            (settings.implement, settings.branch, settings.allow_new_tests) = (None, None, false);
            settings.then.clear();
        }
        self
    }

    /// Drops the grants that would hold for every grader.
    pub fn without_grants(mut self) -> Self {
        for Layer { settings, .. } in &mut self.layers {
            settings.allow_exec.clear();
            settings.allow_model.clear();
        }
        self
    }

    pub fn file_names(&self) -> impl Iterator<Item = &str> {
        self.layers[1..].iter().map(|layer| &*layer.origin.name)
    }

    pub fn flags(&self) -> &Settings {
        &self.layers[0].settings
    }

    /// The strongest layer's value, and where it came from.
    pub fn find<'a, T>(
        &'a self,
        get: impl Fn(&'a Settings) -> Option<T>,
    ) -> Option<(T, &'a Origin)> {
        self.layers.iter().find_map(|layer| Some((get(&layer.settings)?, &layer.origin)))
    }

    pub fn pick<'a, T>(&'a self, get: impl Fn(&'a Settings) -> Option<T>) -> Option<T> {
        self.find(get).map(|(value, _)| value)
    }

    pub fn any(&self, get: impl Fn(&Settings) -> bool) -> bool {
        self.layers.iter().any(|layer| get(&layer.settings))
    }

    /// Lists add up, so that a flag never drops a protection that a file asks for.
    pub fn all(&self, get: impl Fn(&Settings) -> &Vec<String>) -> Vec<String> {
        self.layers.iter().flat_map(|layer| get(&layer.settings).clone()).collect()
    }

    /// The strongest layer's list that is not empty.
    pub fn first(&self, get: impl Fn(&Settings) -> &Vec<String>) -> Vec<String> {
        self.settings().map(get).find(|list| !list.is_empty()).cloned().unwrap_or_default()
    }

    pub fn step_timeout(&self) -> TimeLimit {
        self.pick(|s| s.step_timeout).unwrap_or(TimeLimit::seconds(1800))
    }

    /// The real paths outside the project that children may write.
    pub fn writable(&self) -> Result<Vec<PathBuf>> {
        let mut writable = Vec::new();
        for layer in &self.layers {
            for path in &layer.settings.writable {
                let real = layer.origin.locate(path)?.canonicalize();
                writable.push(real.with_context(|| {
                    format!("cannot make {} writable; create it first", path.display())
                })?);
            }
        }
        Ok(writable)
    }

    pub fn settings(&self) -> impl Iterator<Item = &Settings> {
        self.layers.iter().map(|layer| &layer.settings)
    }

    pub(super) fn notice(&self, message: String) {
        self.notices.borrow_mut().push(message);
    }

    /// What was ignored, for the user to read.
    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
    }
}

pub fn parse(source: &str, name: &str) -> Result<Settings> {
    let settings: Settings = yaml::parse::<Option<_>>(source, name)?.unwrap_or_default();
    let lines: KeyLines = yaml::parse(source, name)?;
    if let Some(line) = lines.line(&["grader"]).filter(|_| settings.grader.is_empty()) {
        bail!(
            "{name}:{line}: `grader` is empty, so nothing would be checked; list a grader such as `exit_code`, or remove the key"
        );
    }
    for (grader, choice) in &settings.graders {
        if let TextOr::Mapping(definition) = choice {
            let line = lines.line(&["graders", grader]).unwrap_or(1);
            definition.check().with_context(|| format!("{name}:{line}: grader `{grader}`"))?;
        }
    }
    Ok(settings)
}
