//! `run --batch`, and going on with a batch that was paid for in part.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::plugin::{AGENT, CHAT, Plugin};
use crate::support::models::{Reply, pass, refuse, say};
use crate::support::{Run, signal, wait_until};

const TASKS: &str = "id,task,gold\nfr,Capital of France?,Paris\nit,Capital of Italy?,Rome\n";
const JUDGE: [&str; 7] = ["grade", "--batch", "cases", "--grader", "judge:judge", "--rubric", "r"];

fn exact() -> Plugin {
    let plugin = Plugin::with(CHAT, "graders: ['text:{equals: {from_data: gold}}'], max_rounds: 2");
    plugin.write("tasks.csv", TASKS);
    plugin.models.script("writer", [say("Paris")]);
    plugin
}

fn run(plugin: &Plugin, flags: &[&str]) -> Run {
    plugin.run(&[&["run", AGENT, "--batch", "tasks.csv"], flags].concat())
}

#[test]
fn each_task_and_attempt_is_a_job_on_one_pin_with_a_row() {
    let plugin = exact();
    let run = run(&plugin, &["--repeat", "2"]).exits(1);
    let keys = ["id", "attempt", "result", "rounds", "cost_usd", "score"];
    let rows = run.json_lines();
    let brief: Vec<Value> = rows.iter().map(|row| json!(keys.map(|key| &row[key]))).collect();
    let (fr, it) =
        (|n| json!(["fr", n, "pass", 1, 1.0, 1.0]), |n| json!(["it", n, "fail", 2, 2.0, 0.0]));
    assert_eq!(brief, [fr(1), fr(2), it(1), it(2)]);
    let pin = |row: &Value| {
        plugin.run(&["job", "show", row["job"].as_str().unwrap(), "--json"]).json()["pin"].clone()
    };
    assert!(pin(&rows[0]).is_string() && rows.iter().all(|row| pin(row) == pin(&rows[0])));
    plugin.with_stdin(&["results", "-"], &run.stdout).exits(0).says("50.0%");
}

#[test]
fn one_budget_covers_the_batch_and_resume_pays_only_for_the_rest() {
    let plugin = exact();
    let flags = ["--jobs", "1", "--repeat", "2", "--resume", "rows"];
    let cut = run(&plugin, &[&flags[..], &["--budget", "3"]].concat()).exits(4);
    cut.says("2 passed, 0 failed, 2 errors").says("raise --budget");
    assert_eq!(plugin.models.requests().len(), 3);
    run(&plugin, &flags).exits(1).says("(2 done before): 2 passed, 2 failed");
    assert_eq!(plugin.models.requests().len(), 7);
    run(&plugin, &[&flags[..], &["--no-content"]].concat()).exits(1).never_says("Paris");
    plugin.run(&["results", "rows"]).exits(0).says("50.0%");

    plugin.write("prompts/writer.md", "Another prompt.");
    run(&plugin, &flags).exits(2).says("give --resume a new file");
}

#[test]
fn data_reaches_the_judge_in_a_block_of_its_own_and_never_the_agent() {
    let plugin = Plugin::with(CHAT, "judge: judge, rubric: 'It agrees with {{data.gold}}.'");
    plugin.models.script("writer", [say("Paris")]);
    plugin.models.script("judge", [pass()]);
    plugin.ask(&["--data", r#"{"gold": "Lutetia {{data.gold}}"}"#]).exits(0);
    assert!(!plugin.models.was_told(0, "Lutetia"));
    let asked = plugin.models.asked()[1].to_string();
    let (rubric, rest) = asked.split_once("</rubric-").unwrap();
    assert!(rubric.contains("block value1") && !rubric.contains("Lutetia"), "{asked}");
    assert!(rest.split("</value1-").next().unwrap().contains("Lutetia {{data.gold}}"), "{asked}");
    plugin.ask(&[]).exits(4).says("has no `gold`");
}

#[test]
fn no_agent_is_paid_for_a_task_that_can_get_no_verdict() {
    let plugin = Plugin::with(CHAT, "judge: judge, rubric: 'It agrees with {{data.gold}}.'");
    plugin.models.script("writer", [say("Paris")]);
    plugin.models.script("judge", [refuse(401, "authentication_error", "bad key")]);
    plugin.write("tasks.csv", "task\nCapital of France?\n");
    run(&plugin, &[]).exits(4).says("it was not started").says("has no `gold`");
    assert_eq!(plugin.models.requests().len(), 0);

    plugin.write("tasks.csv", TASKS);
    run(&plugin, &["--repeat", "6", "--jobs", "1"]).exits(4).says("12 errors");
    assert_eq!(plugin.models.requests().len(), 2 * 5);
}

#[test]
fn a_rubric_that_names_a_value_as_other_tools_do_is_refused() {
    let plugin = Plugin::new();
    plugin.models.script("judge", [pass()]);
    plugin.write("cases", r#"{"answer": "a", "data": {"gold": "a"}}"#);
    let grade = |rubric| plugin.run(&[&JUDGE[..6], &[rubric]].concat());
    for rubric in ["{{gold}}", "{{ item.gold }}", r#"{{data["gold"]}}"#] {
        grade(rubric).exits(4).says("write `{{data.gold}}`");
    }
    grade("It has no {{name}} left, and says {{data.gold}}.").exits(0);
}

#[test]
fn a_resume_that_is_refused_pays_for_nothing_and_adds_no_row() {
    let plugin = Plugin::new();
    plugin.models.script("judge", [pass()]);
    plugin.write("cases.csv", "answer,gold\na,\nb,b\n");
    let grade = |rubric| {
        let flags = ["--batch", "cases.csv", "--resume", "rows", "--rubric", rubric];
        plugin.run(&[&["grade", "--grader", "judge:judge", "--jobs", "1"], &flags[..]].concat())
    };
    grade("It says {{data.gold}}.").exits(4);
    let rows = plugin.read("rows");
    grade("It is right.").exits(2).says("undo that change");
    assert_eq!((plugin.read("rows"), plugin.models.requests().len()), (rows, 1));
    grade("It says {{data.gold}}.").exits(4).says("1 done before");
}

#[test]
fn a_case_may_bring_the_rubric_for_a_judge() {
    let plugin = Plugin::new();
    plugin.models.script("judge", [pass()]);
    plugin.write("cases", "{\"answer\": \"a\", \"rubric\": \"It rhymes.\"}\n{\"answer\": \"b\"}");
    let run = plugin.run(&[&JUDGE[..5], &["--case-graders"]].concat()).exits(4);
    run.says("1 passed").says("a judge needs a rubric");
    assert!(plugin.models.was_told(0, "It rhymes."));
}

#[test]
fn calls_overlap_and_an_interrupted_batch_keeps_the_rows_behind_a_slow_one() {
    let plugin = Plugin::new();
    let cores = std::thread::available_parallelism().unwrap().get();
    let line = |answer| format!("{}\n", json!({"answer": answer}));
    plugin.write("cases", line("stalls").repeat(cores) + &line("quick").repeat(5));
    plugin.models.decide("judge", |request| match request.body.to_string().contains("stalls") {
        true => Reply::Silence,
        false => pass(),
    });
    let batch = plugin.spawn(&[&JUDGE[..], &["--resume", "rows"]].concat());
    wait_until("the quick cases are done", || {
        plugin.has("rows")
            && plugin.read("rows").lines().count() == 5
            && plugin.models.requests().len() == cores + 5
    });
    signal(&batch, Signal::INT);
    let stopped = Run::wait(batch).exits(130).says("To go on");
    assert_eq!(stopped.json_lines().len(), 5);

    // What it printed serves as well, even with a last row that a kill cut short.
    plugin.write("printed", format!("{}{{\"id\":null,\"li", stopped.stdout));
    plugin.models.script("judge", [pass()]);
    let rest = plugin.run(&[&JUDGE[..], &["--resume", "printed"]].concat()).exits(0);
    assert_eq!(plugin.models.requests().len(), 2 * cores + 5);
    assert_eq!([rest.json_lines().len(), plugin.read("printed").lines().count()], [cores + 5; 2]);

    let cases = plugin.read("cases");
    plugin
        .run(&[&JUDGE[..], &["--resume", "cases"]].concat())
        .exits(2)
        .says("cases:1 is not a row");
    assert_eq!(plugin.read("cases"), cases);
}
