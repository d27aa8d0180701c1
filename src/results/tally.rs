//! Adds attempts up to a case, and cases up to the figures of a group or a run.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::Serialize;

use super::row::Row;
use super::statistics::{Mean, Rate, pass_at, share};
use crate::record::Outcome;

/// The values of k that are shown, beside the number of attempts that every case has.
const ROUND_KS: [u64; 8] = [2, 3, 5, 10, 20, 50, 100, 1000];

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub attempts: u64,
    pub passed: u64,
    pub failed: u64,
    pub errors: u64,
}

impl Counts {
    pub fn add(&mut self, result: Outcome) {
        self.attempts += 1;
        match result {
            Outcome::Pass => self.passed += 1,
            Outcome::Fail => self.failed += 1,
            Outcome::Error => self.errors += 1,
        }
    }

    pub fn verdicts(&self) -> u64 {
        self.passed + self.failed
    }

    pub fn pass_share(&self) -> Option<f64> {
        share(self.passed, self.attempts)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.attempts += other.attempts;
        self.passed += other.passed;
        self.failed += other.failed;
        self.errors += other.errors;
    }
}

/// A mean in which an error without a score counts as 0, so that errors never raise it.
#[derive(Clone, Copy, Default)]
pub struct Score {
    pub mean: Mean,
    /// Errors alone don't make a score.
    pub is_given: bool,
}

impl Score {
    pub fn add(&mut self, score: Option<f64>, result: Outcome) {
        self.mean.add(score.or((result == Outcome::Error).then_some(0.0)));
        self.is_given |= score.is_some();
    }

    pub fn add_case(&mut self, case: Self) {
        self.mean.add(case.mean.value());
        self.is_given |= case.is_given;
    }

    pub fn value(self) -> Option<f64> {
        self.mean.value().filter(|_| self.is_given)
    }
}

/// The attempts at one case.
#[derive(Default)]
pub struct Case {
    pub counts: Counts,
    pub first_round_passes: u64,
    pub rounds: Mean,
    pub score: Score,
    pub cost: Mean,
}

impl Case {
    pub fn add(&mut self, row: &Row) {
        self.counts.add(row.result);
        self.first_round_passes += u64::from(row.result == Outcome::Pass && row.rounds == Some(1));
        self.rounds.add(row.rounds.map(f64::from));
        self.score.add(row.score, row.result);
        self.cost.add(row.cost_usd);
    }

    pub fn first_round_share(&self) -> Option<f64> {
        share(self.first_round_passes, self.counts.attempts)
    }
}

/// Several cases, each of which weighs the same.
#[derive(Default)]
pub struct Cases {
    counts: Counts,
    /// How many cases have each number of attempts and of passes. There are few such pairs.
    outcomes: BTreeMap<(u64, u64), u64>,
    first_round_passes: u64,
    first_round: Mean,
    rounds: Mean,
    score: Score,
    /// Over attempts, since it is money spent.
    cost: Mean,
}

#[derive(Serialize)]
pub struct Figures {
    pub cases: u64,
    #[serde(flatten)]
    pub counts: Counts,
    pub fewest_attempts: u64,
    pub most_attempts: u64,
    pub pass: Rate,
    pub first_round: Option<FirstRound>,
    pub pass_at: Vec<PassAt>,
    pub mean_rounds: Option<f64>,
    pub mean_score: Option<f64>,
    pub scored_cases: u64,
    pub cost: Option<Cost>,
}

#[derive(Serialize)]
pub struct FirstRound {
    pub passed: u64,
    #[serde(flatten)]
    pub rate: Rate,
}

/// Over the cases that have at least `k` attempts.
#[derive(Serialize)]
pub struct PassAt {
    pub k: u64,
    #[serde(flatten)]
    pub rate: Rate,
}

#[derive(Serialize)]
pub struct Cost {
    pub total_usd: f64,
    pub per_attempt_usd: f64,
    pub per_pass_usd: Option<f64>,
    pub unpriced_attempts: u64,
}

impl Cases {
    pub fn add(&mut self, case: &Case) {
        self.counts += case.counts;
        *self.outcomes.entry((case.counts.attempts, case.counts.passed)).or_default() += 1;
        self.first_round_passes += case.first_round_passes;
        self.first_round.add(case.first_round_share());
        self.rounds.add(case.rounds.value());
        self.score.add_case(case.score);
        self.cost.sum += case.cost.sum;
        self.cost.count += case.cost.count;
    }

    /// None if there is no case.
    pub fn pass_rate(&self) -> Option<Rate> {
        self.mean(|attempts, passes| share(passes, attempts)).rate()
    }

    fn mean(&self, of: impl Fn(u64, u64) -> Option<f64>) -> Mean {
        let mut mean = Mean::default();
        for (&(attempts, passes), &cases) in &self.outcomes {
            if let Some(value) = of(attempts, passes) {
                mean.sum += value * cases as f64;
                mean.count += cases;
            }
        }
        mean
    }

    pub fn figures(&self) -> Figures {
        let attempts = || self.outcomes.keys().map(|(attempts, _)| *attempts);
        let fewest_attempts = attempts().min().unwrap_or(0);
        let mut ks = ROUND_KS.to_vec();
        ks.extend(
            (fewest_attempts > 1 && !ks.contains(&fewest_attempts)).then_some(fewest_attempts),
        );
        ks.sort_unstable();
        let pass_at = |k| {
            let rate = self.mean(|attempts, passes| pass_at(k, passes, attempts)).rate()?;
            Some(PassAt { k, rate })
        };
        let pass = self.pass_rate().unwrap_or_default();
        let first_round = self.first_round.rate().filter(|_| self.rounds.count > 0);
        let mean_score = self.score.value();
        Figures {
            cases: pass.cases,
            counts: self.counts,
            fewest_attempts,
            most_attempts: attempts().max().unwrap_or(0),
            pass,
            first_round: first_round
                .map(|rate| FirstRound { passed: self.first_round_passes, rate }),
            pass_at: ks.into_iter().filter_map(pass_at).collect(),
            mean_rounds: self.rounds.value(),
            mean_score,
            scored_cases: mean_score.map_or(0, |_| self.score.mean.count),
            cost: self.cost(),
        }
    }

    fn cost(&self) -> Option<Cost> {
        let Counts { attempts, passed, .. } = self.counts;
        Some(Cost {
            total_usd: self.cost.sum,
            per_attempt_usd: self.cost.value()?,
            per_pass_usd: (passed > 0).then(|| self.cost.sum / passed as f64),
            unpriced_attempts: attempts - self.cost.count,
        })
    }
}
