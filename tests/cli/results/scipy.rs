//! The statistics, against SciPy's on the same rows.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::json;

use super::{lines, report, result, row};
use crate::support::{Project, REPOSITORY, Run};

fn random_run(random: &mut ChaCha8Rng, cases: u32, attempts: u32, chance: f64) -> String {
    let mut draw = || f64::from(random.next_u32()) / 2f64.powi(32);
    lines((0..cases * attempts).map(|index| {
        let passed = draw() < chance;
        let more = json!({
            "attempt": index % attempts + 1,
            "label": passed != (draw() < 0.2),
            "score": draw() * (0.5 + chance / 2.0),
        });
        row(index / attempts + 1, result(passed), more)
    }))
}

#[test]
#[ignore = "needs scipy"]
fn intervals_pass_at_k_kappa_and_p_are_those_of_scipy() {
    let project = Project::new(&[]);
    let mut random = ChaCha8Rng::seed_from_u64(18);
    // The sizes reach the binomial test, the test of every sign, and the normal approximation.
    let runs = [
        (2, 1, 0.0, 1.0),
        (12, 1, 0.9, 0.0),
        (12, 5, 0.4, 0.6),
        (14, 20, 0.1, 0.12),
        (300, 1, 0.5, 0.55),
        (2000, 1, 0.5, 0.7),
        (2000, 3, 0.5, 0.51),
    ];
    for (cases, attempts, old, new) in runs {
        let folder = format!("{cases}x{attempts}");
        let [old, new] = [("old", old), ("new", new)].map(|(name, chance)| {
            let file = format!("{folder}/{name}.jsonl");
            project.write(&file, random_run(&mut random, cases, attempts, chance));
            file
        });
        let report = report(&project, &[&new, "--against", &old]);
        project.write(&format!("{folder}/report.json"), report.to_string());
    }
    let script = format!("{REPOSITORY}/tests/cli/results/check_statistics.py");
    let output = project.program("scipy-python").arg(script).output();
    Run::from(output.expect("scipy-python is installed")).exits(0).says("7 reports agree");
}
