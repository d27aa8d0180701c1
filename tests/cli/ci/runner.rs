//! Runs action.yml's steps as GitHub's runner would. Its shell steps run for real; a folder stands
//! in for the cache service.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde_json::Value;

use super::{workflow_commands, yaml};
use crate::support::{Project, Run};

#[derive(Default)]
pub struct Job {
    /// By their names in expressions: `inputs.agent`, `steps.loop.outputs.status`.
    values: HashMap<String, String>,
    pub outputs: HashMap<String, String>,
    pub steps_run: Vec<String>,
    pub failed: bool,
    pub log: String,
    pub summary: String,
    pub exported: String,
}

pub struct Runner<'a> {
    pub project: &'a Project,
    pub action: PathBuf,
    /// Called with each step's name and process while it runs.
    pub meanwhile: &'a dyn Fn(&str, &Child),
}

impl Job {
    fn expand(&self, template: &Value) -> String {
        let expression = regex::Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
        expression
            .replace_all(template.as_str().unwrap(), |found: &regex::Captures| {
                self.value(&found[1])
            })
            .into_owned()
    }

    fn value(&self, name: &str) -> String {
        assert!(
            name.starts_with("steps.") || self.values.contains_key(name),
            "unknown expression {name}"
        );
        self.values.get(name).cloned().unwrap_or_default()
    }

    fn holds(&self, condition: &str) -> bool {
        let term = |term: &str| match term.split(' ').collect::<Vec<_>>()[..] {
            [""] | ["always()"] => true,
            [name, "==", text] => self.value(name) == text.trim_matches('\''),
            [name, "!=", text] => self.value(name) != text.trim_matches('\''),
            _ => panic!("unknown condition {term}"),
        };
        (!self.failed || condition.contains("always()")) && condition.split(" && ").all(term)
    }

    pub fn ran(&self, step: &str) -> bool {
        self.steps_run.iter().any(|name| name == step)
    }

    pub fn result_file(&self, name: &str) -> String {
        fs::read_to_string(Path::new(&self.outputs["results"]).join(name)).unwrap()
    }

    /// The commands that the runner would obey, but for those that stop and resume that.
    pub fn obeyed_commands(&self) -> Vec<&str> {
        let mut resume_word = None;
        let mut obeyed = Vec::new();
        for line in workflow_commands(&self.log) {
            match (&resume_word, line.strip_prefix("::stop-commands::")) {
                (Some(word), _) if line == *word => resume_word = None,
                (Some(_), _) => {}
                (None, Some(word)) => resume_word = Some(format!("::{word}::")),
                (None, None) => obeyed.push(line),
            }
        }
        assert_eq!(resume_word, None, "later steps' commands would be ignored");
        obeyed
    }
}

impl Runner<'_> {
    /// One job on a fresh machine, with the caches of earlier ones.
    pub fn run(&self, inputs: &[(&str, &str)]) -> Job {
        self.project.sh("rm -rf '../runner temp' && mkdir -p '../runner temp' ../caches");
        let action = yaml(&fs::read_to_string(self.action.join("action.yml")).unwrap());
        let mut job = Job::default();
        for (name, input) in action["inputs"].as_object().unwrap() {
            job.values.insert(
                format!("inputs.{name}"),
                input["default"].as_str().unwrap_or_default().into(),
            );
        }
        for (name, value) in inputs {
            job.values.insert(format!("inputs.{name}"), (*value).into()).expect("a declared input");
        }
        for step in action["runs"]["steps"].as_array().unwrap() {
            if job.holds(step["if"].as_str().unwrap_or_default()) {
                job.steps_run.push(step["name"].as_str().unwrap().into());
                let outputs = if step["run"].is_string() {
                    self.shell(step, &mut job)
                } else {
                    self.cache(step, &job)
                };
                for (name, value) in outputs.lines().map(|line| line.split_once('=').unwrap()) {
                    job.values.insert(
                        format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()),
                        value.into(),
                    );
                }
            }
        }
        let outputs = action["outputs"].as_object().unwrap().iter();
        job.outputs =
            outputs.map(|(name, output)| (name.clone(), job.expand(&output["value"]))).collect();
        job
    }

    fn shell(&self, step: &Value, job: &mut Job) -> String {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "an expression in a script is read as code");
        let temp = self.project.base.join("runner temp");
        let mut bash = self.project.program("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
        bash.envs([("GITHUB_ACTION_PATH", &self.action), ("RUNNER_TEMP", &temp)]);
        bash.env("GITHUB_WORKSPACE", &self.project.root);
        bash.envs([
            ("GITHUB_ACTIONS", "true"),
            ("CI", "true"),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
        ]);
        let files =
            ["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH"].map(|name| {
                fs::write(temp.join(name), "").unwrap();
                bash.env(name, temp.join(name));
                temp.join(name)
            });
        bash.envs(
            step["env"].as_object().unwrap().iter().map(|(name, value)| (name, job.expand(value))),
        );
        if let Some(directory) = step.get("working-directory") {
            bash.current_dir(self.project.root.join(job.expand(directory)));
        }
        let child = bash.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        (self.meanwhile)(step["name"].as_str().unwrap(), &child);
        let run = Run::wait(child);
        let [outputs, summary, variables, path] =
            files.map(|file| fs::read_to_string(file).unwrap());
        job.failed |= run.code != 0;
        job.log += &run.all();
        job.summary += &summary;
        job.exported += &(variables + &path);
        outputs
    }

    fn cache(&self, step: &Value, job: &Job) -> String {
        let caches = self.project.base.join("caches");
        let [path, key] = ["path", "key"].map(|name| job.expand(&step["with"][name]));
        let copy = |from: &Path, to: &Path| {
            fs::create_dir_all(to).unwrap();
            assert!(
                self.project
                    .program("cp")
                    .arg("-a")
                    .args([&from.join("."), to])
                    .status()
                    .unwrap()
                    .success()
            );
        };
        match step["uses"].as_str().unwrap().split('@').next().unwrap() {
            "actions/cache/save" => {
                assert!(!caches.join(&key).exists(), "a cache entry can't be replaced");
                copy(path.as_ref(), &caches.join(key));
                String::new()
            }
            "actions/cache/restore" => {
                let prefix = step["with"]
                    .get("restore-keys")
                    .map_or(key.clone(), |prefix| job.expand(prefix));
                let mut names = caches
                    .read_dir()
                    .unwrap()
                    .map(|entry| entry.unwrap().file_name().into_string().unwrap());
                let Some(found) = names.find(|name| name.starts_with(&prefix)) else {
                    return String::new();
                };
                copy(&caches.join(&found), path.as_ref());
                format!("cache-hit={}", found == key)
            }
            other => panic!("unknown action {other}"),
        }
    }
}
