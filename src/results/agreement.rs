//! How far results agree with labels. An error agrees with neither label, and is left out of the
//! rates of false passes and false fails, which it would flatter.

use serde::Serialize;

use super::statistics::{Mean, Rate, kappa, share};
use super::tally::Counts;
use crate::record::Outcome;

/// The results of the attempts with each label.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Labelled {
    pub labelled_true: Counts,
    pub labelled_false: Counts,
}

impl Labelled {
    pub fn add(&mut self, label: Option<bool>, result: Outcome) {
        match label {
            Some(true) => self.labelled_true.add(result),
            Some(false) => self.labelled_false.add(result),
            None => {}
        }
    }
}

#[derive(Default)]
pub struct AgreementTally {
    counts: Labelled,
    agrees: Mean,
    false_pass: Mean,
    false_fail: Mean,
}

#[derive(Serialize)]
pub struct Agreement {
    #[serde(flatten)]
    pub counts: Labelled,
    pub agrees: Rate,
    pub kappa: Option<f64>,
    /// Of what is labelled false.
    pub false_pass: Option<Rate>,
    /// Of what is labelled true.
    pub false_fail: Option<Rate>,
}

impl AgreementTally {
    pub fn add_case(&mut self, case: Labelled) {
        let Labelled { labelled_true: right, labelled_false: wrong } = case;
        self.counts.labelled_true += right;
        self.counts.labelled_false += wrong;
        self.agrees.add(share(right.passed + wrong.failed, right.attempts + wrong.attempts));
        self.false_pass.add(share(wrong.passed, wrong.verdicts()));
        self.false_fail.add(share(right.failed, right.verdicts()));
    }

    /// None if nothing has a label.
    pub fn finish(&self) -> Option<Agreement> {
        let results = |counts: Counts| [counts.passed, counts.failed, counts.errors];
        let Labelled { labelled_true, labelled_false } = self.counts;
        Some(Agreement {
            counts: self.counts,
            agrees: self.agrees.rate()?,
            kappa: kappa(&[results(labelled_true), results(labelled_false), [0; 3]]),
            false_pass: self.false_pass.rate(),
            false_fail: self.false_fail.rate(),
        })
    }
}
