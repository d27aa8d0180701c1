//! Loads a grader once, and grades several answers at the same time.
//!
//!     cargo run --example grade_answers

use outcome_loop::{Error, Grader, Submission};

const CASES: [(&str, &str, &str); 3] = [
    ("France", "Paris", "The capital is Paris."),
    ("Australia", "Canberra", "Sydney, I think."),
    ("Japan", "Tokyo", "TOKYO"),
];

#[tokio::main]
async fn main() -> Result<(), Error> {
    let grader = Grader::load("text:{contains: {from_data: capital}, ignore_case: true}").await?;

    let tasks = CASES.map(|(country, capital, answer)| {
        let submission = Submission::new()
            .task(format!("What is the capital of {country}?"))
            .answer(answer)
            .data(serde_json::json!({ "capital": capital }).to_string());
        let grader = grader.clone();
        tokio::spawn(async move { (country, grader.grade(&submission).await) })
    });

    for task in tasks {
        let (country, verdict) = task.await.expect("grading does not panic");
        println!("{:<5} {country} {}", verdict.result, verdict.reasons.join("; "));
    }
    Ok(())
}
