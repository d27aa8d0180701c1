//! `plugin lint`, and agent files that can't be run.

use super::plugin::{AGENT, CHAT, JUDGED, Plugin};

fn problems(plugin: &Plugin) -> Vec<String> {
    let lint = plugin.run(&["plugin", "lint", ".", "--json"]).exits(2).json();
    let line = |problem: &serde_json::Value| {
        let text = |key: &str| problem[key].as_str().unwrap().to_owned();
        format!("{}:{}: {}", text("file"), problem["line"], text("message"))
    };
    lint["problems"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_problems(plugin: &Plugin, expected: &[(&str, &str)]) {
    let found = problems(plugin);
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (problem, (place, words)) in found.iter().zip(expected) {
        assert!(problem.starts_with(place) && problem.contains(words), "{words:?}: {found:#?}");
    }
}

#[test]
fn every_problem_is_reported_with_its_file_and_line() {
    let plugin = Plugin::new();
    plugin.write("agents/broken.yml", "name: x\nruntime: [chat\n");
    plugin.write(
        AGENT,
        "name: writer
runtime: chat
model:
  use: smart
  base_url: http://localhost
instrutions: prompts/writer.md
data: public
models: {judge: openai/lenient}
outcome:
  judge: acme/big
  rubric_file: rubrics/missing.md
  max_rounds: 0
  graders:
    - text: {min_words: 1}
    - text: {contians: x}
    - wasm:missing.wasm
  files: write
",
    );
    let expected = [
        ("agents/broken.yml:", ""),
        ("agents/writer.yaml:5:", "configuration"),
        ("agents/writer.yaml:6:", "`instructions`"),
        ("agents/writer.yaml:7:", "`local`"),
        ("agents/writer.yaml:8:", "configuration"),
        ("agents/writer.yaml:10:", "PROVIDER/MODEL"),
        ("agents/writer.yaml:11:", "missing.md"),
        ("agents/writer.yaml:12:", "at least 1"),
        ("agents/writer.yaml:15:", "contians"),
        ("agents/writer.yaml:16:", "missing.wasm"),
        ("agents/writer.yaml:17:", "`read`"),
    ];
    assert_problems(&plugin, &expected);
    plugin.run(&["plugin", "lint", "."]).exits(2).says("2 agent files, 11 problems");
    plugin.ask(&[]).exits(2).says("agents/writer.yaml:5:").says("agents/writer.yaml:17:");
}

#[test]
fn keys_that_do_not_fit_together_are_problems() {
    let cases = [
        ("description: x", JUDGED, "needs `runtime`"),
        ("runtime: chat", JUDGED, "needs `model`"),
        ("runtime: langchain\nmodel: smart", JUDGED, "pydantic-ai"),
        ("runtime: chat\nharness: claude", JUDGED, "keep one"),
        ("harness: none", JUDGED, "can't answer"),
        ("harness: gemini\nmodel: --yolo", JUDGED, "option"),
        ("runtime: pydantic-ai\nentrypoint: rubrics/notes.md", JUDGED, "file.py:object"),
        ("runtime: pydantic-ai\nentrypoint: rubrics/notes.md:agent", JUDGED, "file.py:object"),
        (CHAT, "judge: judge", "needs `rubric_file`"),
        (CHAT, "judge: judge, rubric: ' '", "empty"),
        (CHAT, "graders: ['judge:judge']", "needs `rubric_file`"),
        (CHAT, "graders: ['judge:acme/big'], rubric: x", "PROVIDER/MODEL"),
        (CHAT, "graders: [{reviewer: agents/missing.yaml}]", "missing.yaml"),
        (CHAT, "graders: [exit_code]", "needs a command"),
        (CHAT, "graders: ['text:{min_words: 1}'], files: read", "`judge`"),
        (CHAT, "max_rounds: 2", "no check"),
    ];
    for (agent, outcome, words) in cases {
        let plugin = Plugin::with(agent, outcome);
        assert_problems(&plugin, &[(AGENT, words)]);
        plugin.ask(&[]).exits(2).says(words);
    }
}

#[test]
fn a_reviewers_file_is_linted_once_wherever_it_lies() {
    for file in ["agents/editor.yaml", "team/editor.yaml"] {
        let plugin = Plugin::with(CHAT, &format!("reviewer: {file}"));
        plugin.write(file, "runtime: chat\n");
        assert_problems(&plugin, &[(&format!("{file}:1:"), "needs `model`")]);
        plugin.write(file, "runtime: remote\n");
        assert_problems(&plugin, &[("agents/writer.yaml:5:", "remote")]);
    }
}

#[test]
fn an_outcome_on_a_remote_agent_is_refused_before_any_call() {
    let plugin = Plugin::with("runtime: remote", JUDGED);
    assert_problems(&plugin, &[("agents/writer.yaml:4:", "`runtime: remote`")]);
    let result = plugin.ask(&["--json"]).exits(2).says("OutcomeUnsupported").json();
    assert_eq!(result["status"], "unsupported");
    assert!(plugin.models.requests().is_empty());

    plugin.write(AGENT, "runtime: remote\nurl: http://localhost\n");
    plugin.run(&["plugin", "lint", "."]).exits(0);
}

#[test]
fn an_agent_without_a_check_is_not_run() {
    let plugin = Plugin::new();
    plugin.write(AGENT, CHAT);
    plugin.run(&["plugin", "lint", "."]).exits(0).says("1 agent file, no problems");
    plugin.ask(&[]).exits(2).says("nothing could pass");
}

#[test]
fn a_folder_without_agent_files_is_not_a_clean_plugin() {
    Plugin::new().run(&["plugin", "lint", "prompts"]).exits(2).says("holds no agent file");
}
