//! The GitHub Action and its sample workflows.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::runner::{Job, Runner};
use super::{FIXER, HOSTILE, broken_project, yaml};
use crate::support::{BINARY, Project, REPOSITORY, signal, wait_until};

fn run(project: &Project, inputs: &[(&str, &str)]) -> Job {
    Runner { project, action: REPOSITORY.into(), meanwhile: &|_, _| {} }
        .run(&[&[("binary", BINARY)], inputs].concat())
}

#[test]
fn a_fix_passes_the_step_and_publishes_its_reports() {
    let project = broken_project();
    let graders = "exit_code\r\n\r\ncommand:test -s state.txt\r\n";
    let job = run(
        &project,
        &[
            ("command", "./check.sh"),
            ("agent", FIXER),
            ("grader", graders),
            ("max-rounds", "3"),
            ("timeout", "9m"),
        ],
    );
    assert!(!job.failed, "{}", job.log);
    assert_eq!([&job.outputs["status"], &job.outputs["exit-code"]], ["passed", "0"]);
    let result: Value = serde_json::from_str(&job.result_file("result.json")).unwrap();
    assert_eq!(result["job"], job.outputs["job"]);
    assert_eq!(
        (&result["graders"], &result["max_rounds"]),
        (&json!(["exit_code", "command:test -s state.txt"]), &json!(3))
    );
    assert!(
        job.summary.starts_with("## outcome-loop: passed")
            && job.exported.ends_with("/outcome-loop/bin\n")
    );
    assert!(
        job.result_file("changes.patch").contains("+good")
            && job.result_file("junit.xml").contains("<testcase")
    );
    assert_eq!(project.sh("git status --porcelain"), " M state.txt\n");
}

#[test]
fn a_branch_that_rewrites_its_check_fails_against_its_base() {
    let project = broken_project();
    project.sh("git checkout -q -b change && echo 'exit 0' > check.sh && git commit -qam green");
    let job = run(&project, &[("command", "./check.sh"), ("base", "main")]);
    assert!(job.failed && job.summary.contains("check.sh"), "{}", job.log);
    assert_eq!(job.outputs["status"], "not_met");
}

#[test]
fn inputs_and_output_stay_text_and_a_failure_fails_the_step() {
    let project = broken_project();
    project.write("sub folder/hostile.txt", HOSTILE);
    let command = "cat hostile.txt; cat hostile.txt >&2\n::warning::forged\n\
        for file in \"$GITHUB_OUTPUT\" \"$GITHUB_ENV\" \"$GITHUB_STEP_SUMMARY\"; do echo x=$((6 * 7)) >> \"$file\"; done; false";
    let rubric = "\"; touch injected; ' $(touch injected) `touch injected`\n--push";
    let job = run(
        &project,
        &[
            ("command", command),
            ("agent", "none"),
            ("rubric", rubric),
            ("working-directory", "sub folder"),
        ],
    );
    assert!(job.failed && job.summary.contains("Forged heading"), "{}", job.log);
    assert_eq!([&job.outputs["status"], &job.outputs["exit-code"]], ["not_met", "1"]);
    assert_eq!(job.obeyed_commands(), ["::error::outcome-loop ended as not_met (exit code 1)"]);
    assert!(
        !project.has("sub folder/injected")
            && !job.exported.contains("x=42")
            && !job.summary.contains("x=42")
    );
}

#[test]
fn bad_inputs_fail_the_step_with_their_cause() {
    let project = broken_project();
    let job = run(
        &project,
        &[("command", "true"), ("agent", "none"), ("max-rounds", "many\n::error::forged")],
    );
    assert!(job.failed && job.log.contains("--max-rounds"), "{}", job.log);
    assert_eq!([&job.outputs["status"], &job.outputs["job"]], ["invalid", ""]);
    assert_eq!(job.obeyed_commands(), ["::error::outcome-loop ended as invalid (exit code 2)"]);
    let job = run(&project, &[("binary", "nowhere")]);
    assert!(
        job.failed && job.log.contains("the input 'binary'") && !job.ran("Run outcome-loop"),
        "{}",
        job.log
    );
}

#[test]
fn no_content_keeps_output_out_of_the_log_and_the_results() {
    let project = broken_project();
    let job =
        run(&project, &[("command", "./check.sh"), ("agent", "none"), ("args", "--no-content")]);
    assert_eq!(job.outputs["status"], "not_met", "{}", job.log);
    assert!(
        ![job.result_file("result.json"), job.summary, job.log].concat().contains("the state is")
    );
}

#[test]
fn a_cancelled_run_ends_the_job_and_still_reports() {
    let project = broken_project();
    let started = project.base.join("tmp/started");
    let cancel = |step: &str, shell: &std::process::Child| {
        if step == "Run outcome-loop" {
            wait_until("the command has started", || started.exists());
            signal(shell, Signal::TERM);
        }
    };
    let command = format!("touch {}; sleep 600", started.display());
    let runner = Runner { project: &project, action: REPOSITORY.into(), meanwhile: &cancel };
    let job = runner.run(&[("binary", BINARY), ("command", &command), ("agent", "none")]);
    assert_eq!(
        [&job.outputs["status"], &job.outputs["exit-code"]],
        ["interrupted", "130"],
        "{}",
        job.log
    );
    assert!(job.summary.starts_with("## outcome-loop: interrupted"));
}

#[test]
fn shards_split_a_batch_and_later_jobs_reuse_the_compiled_grader() {
    let project =
        Project::new(&[("answers.jsonl", "{\"id\": \"a\"}\n{\"id\": \"b\"}\n{\"id\": \"c\"}\n")]);
    project.write(
        "pass.wasm",
        wat::parse_str(r#"(module (memory (export "memory") 1) (func (export "_start")))"#)
            .unwrap(),
    );
    let shard = |part: &str| {
        run(
            &project,
            &[
                ("grader", "wasm:pass.wasm"),
                ("args", &format!("grade\n--batch=answers.jsonl\n--shard={part}")),
            ],
        )
    };
    let mut ids = Vec::new();
    for (part, compiles) in [("1/2", true), ("2/2", false)] {
        let job = shard(part);
        assert_eq!(job.outputs["status"], "passed", "{}", job.log);
        assert_eq!(job.ran("Save the compiled graders"), compiles);
        ids.extend(
            job.result_file("result.json")
                .lines()
                .map(|line| yaml(line)["id"].as_str().unwrap().to_owned()),
        );
    }
    ids.sort();
    assert_eq!(ids, ["a", "b", "c"]);
}

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn actionlint_and_shellcheck_accept_the_action_and_the_samples() {
    let project = Project::in_git(&[]);
    project.sh(&format!(
        "mkdir -p .github/workflows .github/actions/outcome-loop && cp -R '{REPOSITORY}'/action{{,.yml}} .github/actions/outcome-loop
         cp '{REPOSITORY}'/examples/github-action/*.yml .github/workflows"
    ));
    // actionlint checks the inputs only of an action that it can read.
    project.sh(
        "sed -i 's|OWNER/outcome-loop@TAG|./.github/actions/outcome-loop|' .github/workflows/*",
    );
    // actionlint reads only an action's inputs and outputs, so its steps are linted as a workflow.
    let action = yaml(&fs::read_to_string(format!("{REPOSITORY}/action.yml")).unwrap());
    let inputs = action["inputs"]
        .as_object()
        .unwrap()
        .keys()
        .map(|name| (name.clone(), json!({"type": "string"})));
    let outputs = action["outputs"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, output)| (name.clone(), output["value"].clone()));
    let job = json!({"runs-on": "ubuntu-latest", "outputs": Value::from_iter(outputs), "steps": action["runs"]["steps"]});
    let workflow = json!({"on": {"workflow_call": {"inputs": Value::from_iter(inputs)}}, "jobs": {"steps": job}});
    project.write(".github/workflows/steps.yml", format!("{workflow:#}"));
    project.sh("actionlint && cd .github/actions/outcome-loop && shellcheck action/*.sh");

    let misspelt = project
        .sh("sed -i s/max-rounds:/max-round:/ .github/workflows/fix-tests.yml; ! actionlint");
    assert!(misspelt.contains("\"max-round\" is not defined"), "{misspelt}");
}
