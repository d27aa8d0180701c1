//! Real tools, through `--allow-exec`.

use std::net::TcpListener;

use super::{grade, job, reasons};
use crate::support::{Project, Run};

/// With a program `tool` on `PATH`, outside the project.
fn with_tool(body: &str) -> Project {
    let project = Project::new(&[("state", "open\n")]);
    project.write("../bin/tool", format!("#!/usr/bin/env bash\n{body}\n"));
    let path = format!("{}/bin:{}", project.base.display(), std::env::var("PATH").unwrap());
    project.with_env("PATH", path)
}

fn granted_job(project: &Project, command: &str, script: &str, level: &str) -> Run {
    let flags = ["--agent", "none", "--allow-exec", "tool", "--isolation", level];
    job(project, script, &[&[command], &flags[..]].concat())
}

#[test]
fn the_error_gives_the_flag_that_makes_the_script_run() {
    let project = Project::in_git(&[("tool.sh", "#!/usr/bin/env -S git --version\n")]);
    for (script, grant, flag) in [
        ("if git status --short; then :; fi", "git status", "--allow-exec 'git status'"),
        ("! id --no-such-option", "id", "--allow-exec id"),
        ("./tool.sh || true", "./tool.sh", "--allow-exec ./tool.sh"),
        ("ls --full-time || true", "ls", "--allow-exec ls"),
    ] {
        grade(&project, script, &[]).exits(4).says(flag);
        grade(&project, script, &["--allow-exec", grant]).exits(0);
    }
}

#[test]
fn a_grant_covers_the_commands_that_start_with_its_words() {
    let project = with_tool(r#"echo "$*""#);
    let flags = ["--allow-exec", "tool test"];
    assert_eq!(reasons(&grade(&project, "tool test -q", &flags).exits(0)), ["test -q"]);
    for script in ["tool", "tool tests", "tool -q test", "tool 'test -q'"] {
        grade(&project, script, &flags).exits(4).says("not granted");
    }
}

#[test]
fn a_grant_in_the_configuration_is_for_one_grader() {
    let project = with_tool("true");
    project.write("check.sh", "tool");
    let graders =
        "graders: {with: {verify: check.sh, allow_exec: [tool]}, without: verify:check.sh}";
    project.write("own.yaml", graders);
    project.run(&["grade", "--config", "own.yaml", "--grader", "with"]).exits(0);
    project.run(&["grade", "--config", "own.yaml", "--grader", "without"]).exits(4);
}

#[test]
fn asking_whether_a_tool_is_installed_needs_its_grant() {
    let project = with_tool("true");
    for script in ["command -v tool", "type tool", "which tool", "hash tool"] {
        grade(&project, &format!("{script} || exit 0"), &[]).exits(4).says("--allow-exec tool");
        grade(&project, script, &["--allow-exec", "tool test"]).exits(0);
    }
}

#[test]
fn a_granted_tool_that_is_not_installed_is_an_error() {
    let flags = ["--allow-exec", "absent-linter"];
    grade(&Project::new(&[]), "! absent-linter", &flags).exits(4).says("absent-linter");
}

#[test]
fn a_tool_gets_its_arguments_without_a_shell_and_returns_its_output_and_exit_code() {
    let project =
        with_tool(r#"printf '<%s>' "$(cat)" "$MODE" "${PWD##*/}" "$1" "$(<"$2")"; exit 3"#);
    project.write("sub/file", "");
    let script = r#"top=$PWD; cd sub; said=$(echo in | MODE=ci tool '$HOME; *' "$top/state")
        echo "$? $said""#;
    for level in Project::levels() {
        let run = granted_job(&project, "true", script, level).exits(0);
        assert_eq!(reasons(&run), ["3 <in><ci><sub><$HOME; *><open>"]);
    }
}

#[test]
fn a_tool_gets_a_scrubbed_environment() {
    let project = with_tool("env").with_env("DEPLOY_TOKEN", "dummy");
    grade(&project, "tool", &["--allow-exec", "tool"]).exits(0).says("HOME=").never_says("DEPLOY");
    for level in Project::levels() {
        granted_job(&project, "true", "tool", level).exits(0).says("HOME=").never_says("DEPLOY");
    }
}

#[test]
fn a_script_cannot_choose_what_a_granted_name_runs() {
    let project = with_tool("true");
    for (script, name) in [("BASH_ENV=state tool", "BASH_ENV"), ("LD_PRELOAD=x tool", "LD_PRELOAD")]
    {
        grade(&project, script, &["--allow-exec", "tool"]).exits(4).says(name);
    }
}

#[test]
fn a_tool_has_no_network_under_namespaces_and_has_one_in_a_copy() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let project = with_tool(&format!("exec 3<>/dev/tcp/127.0.0.1/{port}"));
    let script = r#"tool 2>/dev/null; echo "command $OUTCOME_EXIT_CODE, tool $?""#;
    for level in Project::levels() {
        let expected = format!("command 0, tool {}", u8::from(level == "namespace"));
        assert_eq!(reasons(&granted_job(&project, "tool", script, level).exits(0)), [expected]);
    }
}

#[test]
fn a_tool_ends_at_the_graders_deadline() {
    let project = with_tool("sleep 1000");
    grade(&project, "true", &[]).exits(0);
    let flags = ["--allow-exec", "tool", "--grader-timeout", "2s"];
    grade(&project, "tool || true", &flags).exits(4).says("timed out after 2s");
}

#[test]
fn a_tools_changes_are_seen_by_its_script_and_then_undone() {
    for level in Project::levels() {
        let project = with_tool("echo changed > state; touch new");
        project.write("later.sh", "grep -q open state && [ ! -e new ]");
        project.write("check.sh", "[ ! -e new ] && tool && grep -q changed state && [ -e new ]");
        let graders = ["--grader", "verify:check.sh", "--grader", "verify:later.sh"];
        let flags = ["true", "--agent", "none", "--allow-exec", "tool", "--isolation", level];
        project.run(&[&flags[..], &graders].concat()).exits(0);
        assert_eq!(project.read("state"), "open\n");
        assert!(!project.has("new"));
    }
}

#[test]
fn a_tool_is_not_run_on_files_that_only_the_script_has() {
    let project = with_tool("true");
    let flags = ["--allow-exec", "tool"];
    grade(&project, "echo x > /tmp/list; tool /tmp/list", &flags).exits(4).says("/tmp/list");
    grade(&project, "rm state; tool", &flags).exits(4).says("/work/state");
}
