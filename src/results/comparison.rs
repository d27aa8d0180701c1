//! Two runs, compared over the cases that both have.

use anyhow::{Result, bail};
use serde::Serialize;

use super::input::Reading;
use super::listing::{Listing, Lowest};
use super::row::{CaseName, Row};
use super::rows::Side;
use super::statistics::{Mean, PairedTest, Significance, is_close};
use super::tally::Case;
use crate::text;

/// A difference is more than noise if chance gives one as large less often than this.
pub const LEVEL: f64 = 0.05;
const MOST_CASES: usize = 200;

#[derive(Serialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub reading: Reading,
    /// Those that both runs have.
    pub cases: u64,
    /// Those of them that changed, and have an error in either run.
    pub changed_with_errors: u64,
    pub only_old: Listing<CaseName>,
    pub only_new: Listing<CaseName>,
    pub pass: Option<Difference>,
    pub first_round: Option<Difference>,
    pub score: Option<Difference>,
    /// Of one attempt.
    pub cost_usd: Option<Difference>,
    /// By passes, or else by first-round passes. The largest change comes first.
    pub worse_cases: Listing<ChangedCase>,
    pub better_cases: Listing<ChangedCase>,
}

/// Over the cases that have the measure in both runs.
#[derive(Serialize)]
pub struct Difference {
    pub cases: u64,
    pub old: f64,
    pub new: f64,
    pub better: u64,
    pub worse: u64,
    pub p: f64,
    pub exact: bool,
    pub finding: Finding,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Better,
    Worse,
    WithinNoise,
    Same,
}

#[derive(Serialize)]
pub struct ChangedCase {
    #[serde(flatten)]
    pub name: CaseName,
    pub old: Standing,
    pub new: Standing,
}

#[derive(Serialize)]
pub struct Standing {
    pub attempts: u64,
    pub passed: u64,
    pub errors: u64,
    pub first_round_passed: Option<u64>,
}

impl Standing {
    fn of(case: &Case) -> Self {
        Self {
            attempts: case.counts.attempts,
            passed: case.counts.passed,
            errors: case.counts.errors,
            first_round_passed: (case.rounds.count > 0).then_some(case.first_round_passes),
        }
    }
}

impl Comparison {
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.reading.warnings();
        for (side, cases) in [("old", &self.only_old), ("new", &self.only_new)] {
            warnings.extend(cases.listed.first().map(|first| {
                format!(
                    "The comparison leaves out {} that only the {side} run has, such as {first}.",
                    text::count(cases.total(), "case")
                )
            }));
        }
        warnings.extend((self.changed_with_errors > 0).then(|| {
            format!(
                "The difference includes {} with an error in one of the runs, which counts as not \
                 passed. Finish that run with --resume before you rely on it.",
                text::count(self.changed_with_errors, "case")
            )
        }));
        warnings
    }
}

#[derive(Default)]
pub struct Comparer {
    reading: Reading,
    /// The current case, in the old run and the new. So are the pairs below.
    case: [Case; 2],
    has_rounds: [bool; 2],
    has_scores: [bool; 2],
    changed_with_errors: u64,
    only_old: Lowest<CaseName, MOST_CASES>,
    only_new: Lowest<CaseName, MOST_CASES>,
    pass: Pairs,
    first_round: Pairs,
    score: Pairs,
    cost: Pairs,
    worse: Lowest<ChangedCase, MOST_CASES>,
    better: Lowest<ChangedCase, MOST_CASES>,
}

impl Comparer {
    /// Takes what was read of the old run.
    pub fn new(reading: Reading) -> Self {
        Self { reading, ..Self::default() }
    }

    pub fn add(&mut self, side: Side, row: &Row) {
        let side = usize::from(side == Side::New);
        self.case[side].add(row);
        self.has_rounds[side] |= row.rounds.is_some();
        self.has_scores[side] |= row.score.is_some();
    }

    pub fn end_case(&mut self, name: &CaseName) {
        let [old, new] = std::mem::take(&mut self.case);
        match (old.counts.attempts, new.counts.attempts) {
            (_, 0) => return self.only_old.offer(name.line.into(), || name.clone()),
            (0, _) => return self.only_new.offer(name.line.into(), || name.clone()),
            _ => {}
        }
        let pass = self.pass.add(old.counts.pass_share(), new.counts.pass_share());
        let first_round = self.first_round.add(old.first_round_share(), new.first_round_share());
        self.score.add(old.score.mean.value(), new.score.mean.value());
        self.cost.add(old.cost.value(), new.cost.value());

        // A change in passes outranks any in first-round passes, which lie from -1 to 1.
        let change = match pass {
            0.0 if old.rounds.count > 0 && new.rounds.count > 0 => first_round,
            0.0 => 0.0,
            _ => pass + pass.signum(),
        };
        if change != 0.0 {
            self.changed_with_errors += u64::from(old.counts.errors + new.counts.errors > 0);
            let list = if change < 0.0 { &mut self.worse } else { &mut self.better };
            let (old, new) = (Standing::of(&old), Standing::of(&new));
            list.offer(-change.abs(), || ChangedCase { name: name.clone(), old, new });
        }
    }

    pub fn finish(self) -> Result<Comparison> {
        let (only_old, only_new) = (self.only_old.finish(), self.only_new.finish());
        let cases = self.pass.old.count;
        if let (0, [old, ..], [new, ..]) = (cases, &*only_old.listed, &*only_new.listed) {
            bail!(
                "the two runs have no case in common: the old one has {}, and the new one {}; \
                 make both with the same ids and the same groups",
                old.exact(),
                new.exact()
            );
        }
        let higher = |pairs: Pairs| pairs.difference(true);
        Ok(Comparison {
            reading: self.reading,
            cases,
            changed_with_errors: self.changed_with_errors,
            only_old,
            only_new,
            pass: higher(self.pass),
            first_round: higher(self.first_round).filter(|_| self.has_rounds == [true; 2]),
            score: higher(self.score).filter(|_| self.has_scores == [true; 2]),
            cost_usd: self.cost.difference(false),
            worse_cases: self.worse.finish(),
            better_cases: self.better.finish(),
        })
    }
}

/// One measure of each case, in both runs.
#[derive(Default)]
struct Pairs {
    old: Mean,
    new: Mean,
    test: PairedTest,
}

impl Pairs {
    /// Returns how far it rose.
    fn add(&mut self, old: Option<f64>, new: Option<f64>) -> f64 {
        let Some((old, new)) = old.zip(new) else { return 0.0 };
        self.old.add(old);
        self.new.add(new);
        self.test.add(old, new);
        if is_close(old, new) { 0.0 } else { new - old }
    }

    fn difference(&self, higher_is_better: bool) -> Option<Difference> {
        let (old, new) = (self.old.value()?, self.new.value()?);
        let PairedTest { rose, fell, .. } = self.test;
        let (better, worse) = if higher_is_better { (rose, fell) } else { (fell, rose) };
        let Significance { p, exact } = self.test.significance();
        let finding = if rose + fell == 0 {
            Finding::Same
        } else if p >= LEVEL {
            Finding::WithinNoise
        } else if (new > old) == higher_is_better {
            Finding::Better
        } else {
            Finding::Worse
        };
        Some(Difference { cases: self.old.count, old, new, better, worse, p, exact, finding })
    }
}
