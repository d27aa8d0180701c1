//! `--case-graders`.

use serde_json::{Value, json};

use crate::support::{Project, Run};

fn grade(project: &Project, graders: &[Value], flags: &[&str]) -> Run {
    let line = |graders| format!("{}\n", json!({"answer": "Paris", "graders": graders}));
    project.write("cases", graders.iter().map(line).collect::<String>());
    project.run(&[&["grade", "--batch", "cases"], flags].concat())
}

#[test]
fn a_case_adds_its_graders_to_those_of_the_flags_only_on_request() {
    let project = Project::new(&[]);
    let graders =
        [json!("text:{contains: Lyon}"), json!([{"text": {"max_words": 1}}]), json!(null)];
    let always = ["--grader", "text:{contains: P}"];
    grade(&project, &graders, &always).exits(0).says("--case-graders` reads it");
    let run = grade(&project, &graders, &[&always[..], &["--case-graders"]].concat()).exits(1);
    let verdicts = |row: &Value| row["verdicts"].as_array().unwrap().len();
    assert_eq!(run.json_lines().iter().map(verdicts).collect::<Vec<_>>(), [2, 2, 1]);
    let run = grade(&project, &graders, &["--case-graders"]).exits(4);
    run.says("1 passed, 1 failed, 1 error").says("it has no `graders`");
}

#[test]
fn a_case_gets_no_command_no_grant_and_no_file_outside() {
    let project = Project::new(&[("check.sh", "git init ran")]);
    project.write("../outside.sh", "true");
    let own = "graders: {mine: 'command:touch ran', granted: {js: 'true', env: HOME}}";
    project.write("../home/.config/outcome-loop/config.yaml", own);
    let graders = [
        json!("command:touch ran"),
        json!({"command": "touch ran"}),
        json!("{command: touch ran}"),
        json!("mine"),
        json!("granted"),
        json!("review"),
        json!("exit_code"),
        json!({"verify": "check.sh", "allow_exec": "git"}),
        json!({"js": "true", "allow_model": "ollama/m"}),
        json!({"js": "true", "reuse": true}),
    ];
    let flags = ["--case-graders", "--allow-exec", "git"];
    for row in grade(&project, &graders, &flags).exits(4).json_lines() {
        assert!(row["error"].as_str().unwrap().contains("more than the sandbox"), "{row}");
    }
    grade(&project, &[json!("verify:check.sh")], &flags).exits(4).says("--allow-exec");
    grade(&project, &[json!("verify:../outside.sh")], &flags).exits(4).says("a case may not");
    grade(&project, &[json!({"js": "true", "timeout": "none"})], &flags).exits(4).says("at most");
    assert!(!project.has("ran"));
}

#[test]
fn a_case_reads_only_a_folder_of_its_own() {
    let project = Project::new(&[(".env", "SECRET"), ("a/.env", "shown")]);
    let line = |dir| json!({"dir": dir, "graders": "text:{file: .env, equals: x}"}).to_string();
    project.write("cases", [None, Some("."), Some("a")].map(line).join("\n"));
    project
        .run(&["grade", "--batch", "cases", "--case-graders"])
        .says("shown")
        .never_says("SECRET");
}

#[test]
fn resume_refuses_the_rows_of_a_grader_that_has_changed() {
    let project = Project::new(&[("check.sh", "true")]);
    let (graders, flags) = ([json!("verify:check.sh")], ["--case-graders", "--resume", "rows"]);
    grade(&project, &graders, &flags).exits(0);
    grade(&project, &graders, &flags).exits(0).says("1 done before");
    project.write("check.sh", "false");
    grade(&project, &graders, &flags).exits(2).says("give --resume a new file");
}
