//! A batch's cases from CSV and through `--map`, and what its rows say about them.

use serde_json::{Value, json};

use crate::support::{Project, Run};

const EQUALS: &str = "text:{equals: {from_data: gold}}";
const CLEAN: &str = "id,answer,gold\na,\"1,5\nü\",\"1,5\nü\"\nb,\"say \"\"no\"\"\",yes\n";

fn grade(file: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let project = Project::new(&[]);
    project.write(file, content);
    project.run(&[&["grade", "--batch", file, "--grader", EQUALS], flags].concat())
}

fn column(run: &Run, key: &str) -> Value {
    run.json_lines().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn a_table_gives_the_same_rows_however_a_spreadsheet_saved_it() {
    let clean = grade("t.csv", CLEAN, &[]).exits(1);
    assert_eq!(column(&clean, "result"), json!(["pass", "fail"]));
    assert_eq!(column(&clean, "line"), json!([2, 3]));
    let with = |delimiter| CLEAN.replace(',', delimiter).replace(&format!("1{delimiter}5"), "1,5");
    for (file, content) in [
        ("t.CSV", format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"))),
        ("t.csv", with(";")),
        ("t.tsv", with("\t")),
        ("t.csv", format!("sep=|\r\n{}", with("|"))),
        ("t.csv", CLEAN.trim_end().into()),
        ("t.csv", format!("{CLEAN},,\n\n")),
        ("t.csv", CLEAN.replace("id,answer,gold", "ID, Answer ,gold,")),
    ] {
        assert_eq!(grade(file, &content, &[]).exits(1).stdout, clean.stdout, "{content:?}");
    }
}

#[test]
fn a_damaged_table_is_never_read_as_fewer_cases() {
    grade("t.csv", "answer,gold\n1,1\n2,\"2\n3,4\n", &[]).exits(2).says("quote in row 3");
    let gap = format!("answer,gold\n1,1{}2,3\n", "\n".repeat(17 << 20));
    grade("t.csv", gap, &[]).exits(2).says("longer than the limit");
    let unquoted = "gold\tanswer\n1\t1\n2\t\"Two\n3\t4\n5\tIt is 5\" long\n";
    grade("t.tsv", unquoted, &[]).exits(2).says("quote in row 3").says("double it");
    grade("t.csv", "answer,gold\n1,1,5\n1\n", &[]).exits(4).says("3 cells").says("1 cell,");
    grade("t.csv", b"answer,gold\n\xfc,\xfc\n", &[]).exits(4).says("CSV UTF-8");
    grade("t.csv", b"\xff\xfea\0", &[]).exits(2).says("UTF-16");
    grade("t.csv", "answer,gold,gold\n1,1,2\n", &[]).exits(2).says("two columns named `gold`");
    grade("t.csv", "answer,gold\n", &[]).exits(2).says("holds no case");
    grade("t.csv", "reply,gold\n1,1\n", &[]).exits(4).says("use --map");
    grade("t.csv", "answer\na\n\"\"\n", &["--data", r#"{"gold": "a"}"#]).says("1 passed, 1 failed");
    grade("t.csv", CLEAN, &["--map", "answer=reply"]).exits(2).says("id, answer, gold");
}

#[test]
fn map_renames_and_the_other_keys_become_data() {
    let flags = ["--map", "answer=model.reply", "--map", "gold=answer", "--group-by", "data.n"];
    let line = r#"{"answer": "7", "model": {"reply": "7"}, "n": 12345678901234567890123}"#;
    grade("t.jsonl", line, &flags).exits(0).says(r#""group":12345678901234567890123"#);
    let both = r#"{"answer": "7", "reply": "8", "gold": "7"}"#;
    grade("t.jsonl", both, &["--map", "Answer=reply"]).exits(1);
    grade("t.jsonl", r#"{"answer": "7"}"#, &flags).exits(4).says("no `model.reply`");
    grade("t.csv", "answer,reply\n7,8\n", &["--map", "answer=reply", "--map", "gold=answer"])
        .exits(1);
}

#[test]
fn columns_are_added_to_the_data_of_the_flag_and_graders_among_them_get_a_warning() {
    let run = grade("t.csv", "answer,graders\na,x\n", &["--data", r#"{"gold": "a"}"#]);
    run.exits(0).says("--case-graders");
}

#[test]
fn rows_hold_the_group_and_label_and_a_pass_rate_sets_the_exit_code() {
    let table = "answer,gold,model,ok\n1,1,a,TRUE\n1,2,b,0\n1,1,b,\n1,1,b,maybe\n";
    let flags = ["--group-by", "data.model", "--label", "data.ok", "--min-pass-rate"];
    let run = grade("t.csv", table, &[&flags[..], &["50%"]].concat()).exits(0);
    assert_eq!(column(&run, "group"), json!(["a", "b", "b", "b"]));
    assert_eq!(column(&run, "label"), json!([true, false, null, null]));
    run.says("make it true or false");
    grade("t.csv", table, &[&flags[..], &["0.8"]].concat()).exits(1).says("is below the minimum");
    grade("t.csv", table, &[&flags[..], &["0.7"]].concat()).exits(4);
    grade("t.csv", table, &["--label", "data.okay"]).exits(1).says("no `data.okay` for --label");
}

#[test]
fn a_rows_score_is_the_mean_by_weight() {
    let half = r#"{command: "echo '{\"pass\": true, \"score\": 0.5}'", weight: 2}"#;
    let flags = ["--grader", half, "--grader", "{text: {contains: say}, weight: 5}"];
    let run = grade("t.csv", CLEAN, &flags).exits(1);
    assert_eq!(column(&run, "score"), json!([0.25, 0.75]));
    assert_eq!(column(&grade("t.csv", "answer\n1\n", &[]), "score"), json!([null]));
    grade("t.csv", CLEAN, &["--grader", "{command: a, weight: -1}"]).exits(2).says("from 0 up");
}
