//! How the GitHub Action gets its binary, and how it prepares the runner.

use std::fs;

use super::broken_project;
use super::runner::{Job, Runner};
use crate::support::jobs::with_path_first;
use crate::support::server::{Server, respond};
use crate::support::{BINARY, Project, REPOSITORY};

const DOWNLOADED: &str = "../_actions/owner/name/v1";
const SUBMODULE: &str = ".github/actions/outcome-loop";
const RELEASE: &str = "../served/owner/name/releases/download/v0.1.0";
const FOLDER: &str = "outcome-loop-x86_64-unknown-linux-gnu-v0.1.0";

/// A project with a copy of the Action, and a stand-in for GitHub that serves `../served`.
struct Setup {
    project: Project,
    action: &'static str,
    github: Server,
}

impl Setup {
    /// An optimised build of this crate takes minutes, so the Action gets a small one that calls it.
    fn new(action: &'static str) -> Self {
        let project = broken_project();
        let call = format!(
            "std::os::unix::process::CommandExt::exec(std::process::Command::new({BINARY:?}).args(std::env::args().skip(1)))"
        );
        let manifest = "[package]\nname = \"outcome-loop\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[workspace]\n";
        project.write(&format!("{action}/Cargo.toml"), manifest);
        project.write(
            &format!("{action}/src/main.rs"),
            format!("fn main() {{ panic!(\"{{}}\", {call}) }}"),
        );
        project.sh(&format!(
            "cd {action} && mkdir wit graders && cp -R '{REPOSITORY}'/{{action,action.yml,askama.toml}} .
             cargo generate-lockfile"
        ));
        let served = project.base.join("served");
        let github = Server::start(move |call| {
            if let Ok(status) = fs::read_to_string(served.join("status")) {
                return respond(status.parse().unwrap(), "text/html", "<html>Sign in</html>");
            }
            match fs::read(served.join(&call.uri.path()[1..])) {
                Ok(file) => respond(200, "application/octet-stream", file),
                Err(_) => respond(404, "text/plain", "Not Found"),
            }
        });
        Self { project: project.with_env("GITHUB_SERVER_URL", &github.url), action, github }
    }

    /// Releases the Action's present source, with a script for its binary.
    fn release(&self, script: &str) {
        self.project
            .write(&format!("{RELEASE}/{FOLDER}/outcome-loop"), format!("#!/bin/sh\n{script}\n"));
        self.project.sh(&format!(
            "source {action}/action/common.sh
             source_digest {action} > {RELEASE}/{FOLDER}/source-digest
             cd {RELEASE}
             tar -czf {FOLDER}.tar.gz {FOLDER}
             \"${{sha256[@]}}\" {FOLDER}.tar.gz > {FOLDER}.tar.gz.sha256",
            action = self.action
        ));
    }

    fn release_the_binary(&self) {
        self.release(&format!("exec '{BINARY}' \"$@\""));
    }

    fn run(&self) -> Job {
        let action = self.project.root.join(self.action).canonicalize().unwrap();
        Runner { project: &self.project, action, meanwhile: &|_, _| {} }
            .run(&[("command", "./check.sh"), ("agent", "none")])
    }

    #[track_caller]
    fn graded(&self) -> Job {
        let job = self.run();
        assert_eq!(job.outputs["status"], "not_met", "{}", job.log);
        job
    }

    #[track_caller]
    fn uses_its_own_build(&self, because: &str) {
        let job = self.graded();
        assert!(job.ran("Restore the binary") && job.log.contains(because), "{}", job.log);
    }

    #[track_caller]
    fn refuses(&self, because: &str) {
        let job = self.run();
        assert!(job.failed && job.log.contains(because), "{}", job.log);
        assert!(!job.ran("Build the binary") && !job.ran("Run outcome-loop"));
    }
}

#[test]
fn the_binary_comes_from_the_release_of_the_actions_repository() {
    let setup = Setup::new(DOWNLOADED);
    setup.release_the_binary();
    assert!(!setup.graded().ran("Build the binary"));
}

#[test]
fn a_submodule_takes_the_release_of_its_origin() {
    let setup = Setup::new(SUBMODULE);
    setup.release_the_binary();
    let url = &setup.github.url;
    let set_origin = |origin: &str| {
        setup.project.sh(&format!(
            "cd {SUBMODULE} && git init -q && git config remote.origin.url '{origin}'"
        ))
    };
    let ssh = format!("git@{}:owner/name", url.trim_start_matches("http://"));
    for origin in [format!("{url}/owner/name.git"), ssh] {
        set_origin(&origin);
        assert!(!setup.graded().ran("Build the binary"), "{origin}");
    }
    set_origin("file:///elsewhere/owner/name.git");
    setup.uses_its_own_build("repository is not known");
}

#[test]
fn a_damaged_or_unreachable_release_fails_the_step() {
    let setup = Setup::new(DOWNLOADED);
    setup.release_the_binary();
    setup.project.sh(&format!("echo >> {RELEASE}/{FOLDER}.tar.gz"));
    setup.refuses("does not match its SHA-256 digest");
    setup.project.write("../served/status", "503");
    setup.refuses("HTTP status: 503");
}

#[test]
fn a_release_that_does_not_fit_is_passed_over() {
    let setup = Setup::new(DOWNLOADED);
    setup.release("exit 127");
    setup.uses_its_own_build("does not start on this runner");
    setup.release_the_binary();
    setup.project.write(&format!("{DOWNLOADED}/wit/grader.wit"), "// newer than the release");
    setup.uses_its_own_build("source differs");
    setup.project.write("../served/status", "200");
    setup.uses_its_own_build("no public release");
}

#[test]
fn without_a_release_the_binary_is_built_once_for_each_source() {
    let setup = Setup::new(DOWNLOADED);
    let builds = || setup.graded().ran("Build the binary");
    assert!(builds());
    setup.project.write(&format!("{DOWNLOADED}/README.md"), "no part of the binary");
    assert!(!builds());
    setup.project.write(&format!("{DOWNLOADED}/wit/grader.wit"), "// a part of it");
    assert!(builds());
}

#[test]
fn the_build_ignores_the_projects_cargo_settings() {
    let mut setup = Setup::new(SUBMODULE);
    setup.project.write("rust-toolchain.toml", "[toolchain]\npath = \"/not/for/the/action\"\n");
    setup.project.write(".cargo/config.toml", "[build]\nrustflags = [\"--not-for-the-action\"]\n");
    let cargo_home = setup.project.root.join(".cargo");
    setup.project = setup
        .project
        .with_env("CARGO_HOME", cargo_home.display())
        .with_env("CARGO_BUILD_RUSTFLAGS", "--not-for-the-action")
        .with_env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "not-for-the-action");
    assert!(setup.graded().ran("Build the binary"));
}

/// Returns the job, and the arguments of each call of a `sudo` that only exits with `code`.
fn with_sudo(code: u8, environment: &str, inputs: &[(&str, &str)]) -> (Job, String) {
    let project = Project::in_git(&[]).with_env("RUNNER_ENVIRONMENT", environment);
    project.write("../calls", "");
    project.write("../bin/sudo", format!("#!/bin/sh\necho \"$*\" >> ../calls\nexit {code}\n"));
    let bin = project.base.join("bin");
    let project = with_path_first(project, bin.display());
    let job = Runner { project: &project, action: REPOSITORY.into(), meanwhile: &|_, _| {} }
        .run(&[&[("binary", BINARY), ("command", "true"), ("agent", "none")], inputs].concat());
    (job, project.read("../calls"))
}

#[test]
fn user_namespaces_are_switched_on_for_hosted_runners_unless_declined() {
    let switch = "-n sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0\n";
    for (environment, inputs, expected) in [
        ("github-hosted", &[][..], switch),
        ("github-hosted", &[("user-namespaces", "false")][..], ""),
        ("self-hosted", &[][..], ""),
    ] {
        let (job, calls) = with_sudo(0, environment, inputs);
        assert!(!job.failed && job.obeyed_commands().is_empty(), "{}", job.log);
        assert_eq!(calls, expected);
    }
}

#[test]
fn a_refusal_by_sudo_only_warns_and_an_unclear_input_changes_nothing() {
    let (job, _) = with_sudo(1, "github-hosted", &[]);
    assert!(!job.failed && job.log.contains("::warning::user namespaces"), "{}", job.log);
    let (job, calls) = with_sudo(0, "github-hosted", &[("user-namespaces", "no")]);
    assert!(job.failed && job.log.contains("true or false") && calls.is_empty(), "{}", job.log);
}
