//! The figures of each grader, and of each criterion that one named.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use super::agreement::{Agreement, AgreementTally, Labelled};
use super::row::Row;
use super::statistics::{Mean, Rate};
use super::tally::{Counts, Score};
use crate::record::{Outcome, Verdict};

/// A case may bring its own graders, and a judge may word a criterion anew each time.
const MOST_GRADERS: usize = 1000;
const MOST_CRITERIA: usize = 5000;

#[derive(Default)]
pub struct GraderTallies {
    graders: IndexMap<String, GraderTally>,
    /// By the grader's index and the criterion.
    criteria: IndexMap<(usize, String), CriterionTally>,
    /// What each grader made of the current case, by its index.
    case: BTreeMap<usize, GraderCase>,
    untallied: u64,
}

#[derive(Default)]
struct GraderTally {
    counts: Counts,
    pass: Mean,
    score: Score,
    agreement: AgreementTally,
}

#[derive(Default)]
struct CriterionTally {
    misses: u64,
    /// The sum of each case's share of misses.
    shares: f64,
}

#[derive(Default)]
struct GraderCase {
    counts: Counts,
    score: Score,
    labelled: Labelled,
    /// By the criterion's index.
    misses: BTreeMap<usize, u64>,
}

#[derive(Serialize)]
pub struct Graders {
    /// The lowest pass rate comes first.
    pub graders: Vec<Grader>,
    /// The one that was missed most comes first.
    pub criteria: Vec<Criterion>,
    /// Those whose grader or criterion came after the limit on names was reached.
    pub untallied_verdicts: u64,
}

/// Over the attempts that it gave a verdict on.
#[derive(Serialize)]
pub struct Grader {
    pub grader: String,
    #[serde(flatten)]
    pub counts: Counts,
    pub pass: Rate,
    pub mean_score: Option<f64>,
    pub agreement: Option<Agreement>,
}

/// A verdict names a criterion only on a fail, so what is known is how often it was missed.
#[derive(Serialize)]
pub struct Criterion {
    pub grader: String,
    pub criterion: String,
    pub misses: u64,
    pub missed: Rate,
}

impl GraderTallies {
    pub fn add(&mut self, row: &Row) {
        // Two graders may share a name. An attempt counts once for it, with the worse verdict.
        let mut worst = BTreeMap::<usize, &Verdict>::new();
        let mut missed = BTreeSet::new();
        for verdict in &row.verdicts {
            let Some(grader) = index(&mut self.graders, verdict.grader.clone(), MOST_GRADERS)
            else {
                self.untallied += 1;
                continue;
            };
            if worst.get(&grader).is_none_or(|other| other.result < verdict.result) {
                worst.insert(grader, verdict);
            }
            if let (Outcome::Fail, Some(criterion)) = (verdict.result, &verdict.criterion) {
                match index(&mut self.criteria, (grader, criterion.clone()), MOST_CRITERIA) {
                    Some(criterion) => _ = missed.insert((grader, criterion)),
                    None => self.untallied += 1,
                }
            }
        }
        for (grader, verdict) in worst {
            let case = self.case.entry(grader).or_default();
            case.counts.add(verdict.result);
            case.score.add(verdict.score, verdict.result);
            case.labelled.add(row.label, verdict.result);
        }
        for (grader, criterion) in missed {
            *self.case.entry(grader).or_default().misses.entry(criterion).or_default() += 1;
        }
    }

    pub fn end_case(&mut self) {
        for (grader, case) in std::mem::take(&mut self.case) {
            let grader = &mut self.graders[grader];
            grader.counts += case.counts;
            grader.pass.add(case.counts.pass_share());
            grader.score.add_case(case.score);
            grader.agreement.add_case(case.labelled);
            for (criterion, misses) in case.misses {
                self.criteria[criterion].misses += misses;
                self.criteria[criterion].shares += misses as f64 / case.counts.attempts as f64;
            }
        }
    }

    pub fn finish(self) -> Graders {
        let grader = |(name, tally): (String, GraderTally)| Grader {
            grader: name,
            counts: tally.counts,
            pass: tally.pass.rate().unwrap_or_default(),
            mean_score: tally.score.value(),
            agreement: tally.agreement.finish(),
        };
        let mut graders: Vec<_> = self.graders.into_iter().map(grader).collect();
        let criterion = |((grader, criterion), tally): ((usize, String), CriterionTally)| {
            let Grader { grader, pass, .. } = &graders[grader];
            let missed = Mean { sum: tally.shares, count: pass.cases }.rate().unwrap_or_default();
            Criterion { grader: grader.clone(), criterion, misses: tally.misses, missed }
        };
        let mut criteria: Vec<_> = self.criteria.into_iter().map(criterion).collect();
        graders.sort_by(|a, b| a.pass.rate.total_cmp(&b.pass.rate));
        criteria.sort_by_key(|criterion| std::cmp::Reverse(criterion.misses));
        Graders { graders, criteria, untallied_verdicts: self.untallied }
    }
}

/// Adds `key` if it is new and there is room.
fn index<K: std::hash::Hash + Eq, V: Default>(
    map: &mut IndexMap<K, V>,
    key: K,
    most: usize,
) -> Option<usize> {
    map.get_index_of(&key)
        .or_else(|| (map.len() < most).then(|| map.insert_full(key, V::default()).0))
}
