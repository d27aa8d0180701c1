//! The figures of one run, from one pass over its rows.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::agreement::{Agreement, AgreementTally, Labelled};
use super::graders::{GraderTallies, Graders};
use super::listing::{Listing, Lowest};
use super::row::{Json, Row};
use super::tally::{Case, Cases, Figures};
use crate::record::Outcome;

const MOST_GROUPS: usize = 1000;
const MOST_ROWS: usize = 200;

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub all: Figures,
    /// The lowest pass rate comes first. It is empty if no row has a group.
    pub groups: Listing<Group>,
    #[serde(flatten)]
    pub graders: Graders,
    pub agreement: Option<Agreement>,
    #[serde(serialize_with = "names")]
    pub false_passes: Listing<Row>,
    #[serde(skip)]
    pub failures: Listing<Row>,
    #[serde(skip)]
    pub errors: Listing<Row>,
    /// How many attempts have a score in each tenth.
    #[serde(skip)]
    pub scores: [u64; 10],
}

fn names<S: Serializer>(rows: &Listing<Row>, serializer: S) -> Result<S::Ok, S::Error> {
    let listed = rows.listed.iter().map(Row::name).collect();
    Listing { listed, left_out: rows.left_out }.serialize(serializer)
}

#[derive(Serialize)]
pub struct Group {
    pub group: Option<Json>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Default)]
pub struct Summariser {
    case: Case,
    labelled: Labelled,
    group: Cases,
    all: Cases,
    groups: Lowest<Group, MOST_GROUPS>,
    has_groups: bool,
    graders: GraderTallies,
    agreement: AgreementTally,
    false_passes: Sample,
    failures: Sample,
    errors: Sample,
    scores: [u64; 10],
}

impl Summariser {
    pub fn add(&mut self, row: &Row) {
        self.case.add(row);
        self.labelled.add(row.label, row.result);
        self.graders.add(row);
        self.has_groups |= row.group.is_some();
        if let Some(score) = row.score {
            self.scores[((score * 10.0) as usize).min(9)] += 1;
        }
        match row.result {
            Outcome::Pass if row.is_false_pass() => self.false_passes.offer(row),
            Outcome::Pass => {}
            Outcome::Fail => self.failures.offer(row),
            Outcome::Error => self.errors.offer(row),
        }
    }

    pub fn end_case(&mut self) {
        let case = std::mem::take(&mut self.case);
        // Only the old run has this case.
        if case.counts.attempts == 0 {
            return;
        }
        self.group.add(&case);
        self.all.add(&case);
        self.agreement.add_case(std::mem::take(&mut self.labelled));
        self.graders.end_case();
    }

    pub fn end_group(&mut self, name: Option<&RawValue>) {
        let cases = std::mem::take(&mut self.group);
        if let Some(pass) = cases.pass_rate() {
            let group = || Group { group: name.map(RawValue::to_owned), figures: cases.figures() };
            self.groups.offer(pass.rate, group);
        }
        for sample in [&mut self.false_passes, &mut self.failures, &mut self.errors] {
            sample.in_group = 0;
        }
    }

    pub fn finish(self) -> Summary {
        let groups = if self.has_groups { self.groups } else { Lowest::default() };
        Summary {
            all: self.all.figures(),
            groups: groups.finish(),
            graders: self.graders.finish(),
            agreement: self.agreement.finish(),
            false_passes: self.false_passes.finish(),
            failures: self.failures.finish(),
            errors: self.errors.finish(),
            scores: self.scores,
        }
    }
}

/// Rows to list, taken from each group in turn, so that no one group fills the list.
#[derive(Default)]
struct Sample {
    rows: Lowest<Row, MOST_ROWS>,
    in_group: u64,
}

impl Sample {
    fn offer(&mut self, row: &Row) {
        self.in_group += 1;
        self.rows.offer(self.in_group as f64, || row.clone());
    }

    fn finish(self) -> Listing<Row> {
        let mut rows = self.rows.finish();
        rows.listed.sort_by_key(|row| (row.line, row.attempt));
        rows
    }
}
