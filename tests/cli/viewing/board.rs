//! The board, as `job board` and agents read it.

use super::fixtures::{FIX, WRITE, broken, judged, run_job};

const FIRST_NOTE: &str = "writer's answer, round 1 of 3: did not pass (";

#[test]
fn each_round_adds_a_verdict_note_that_the_agent_can_read() {
    let project = judged();
    let answer = project.run(WRITE).exits(0).stdout;
    let notes = project.run(&["job", "board", "last", "--json"]).exits(0).json();
    assert_eq!(notes.as_array().unwrap().len(), 2);
    assert_eq!((&notes[1]["kind"], &notes[1]["round"]), (&"verdict".into(), &2.into()));
    let read_by_agent: serde_json::Value =
        serde_json::from_str(answer.lines().next().unwrap()).unwrap();
    assert_eq!(read_by_agent, notes[0]);
    project
        .run(&["job", "board", "last"])
        .says(&format!("[verdict] {FIRST_NOTE}"))
        .says("SECRET-reason");
}

#[test]
fn the_board_of_an_agent_with_local_data_has_no_reasons() {
    let project = judged();
    project.write("agents/writer.yaml", project.read("agents/writer.yaml") + "data: local\n");
    let answer = project.run(WRITE).exits(0).stdout;
    assert!(answer.contains(FIRST_NOTE) && !answer.contains("SECRET-reason"), "{answer}");
    project.run(&["job", "board", "last"]).says(FIRST_NOTE).never_says("SECRET");
}

#[test]
fn candidates_share_one_board() {
    let project = broken();
    let job = run_job(&project, &[FIX, &["--candidates=2"]].concat(), 0);
    let board = project.run(&["job", "board", &job, "--json"]).json();
    let authors: std::collections::BTreeSet<_> =
        board.as_array().unwrap().iter().map(|note| note["job"].as_str().unwrap()).collect();
    assert_eq!(authors.len(), 2);
    for candidate in authors {
        assert_eq!(project.run(&["job", "board", candidate, "--json"]).json(), board);
    }
}
