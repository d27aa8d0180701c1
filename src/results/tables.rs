//! A report's figures in words and tables, which the terminal and the page both show.

use super::Report;
use super::agreement::Agreement;
use super::comparison::{ChangedCase, Comparison, Difference, Finding, LEVEL, Standing};
use super::graders::Graders;
use super::listing::Listing;
use super::row::readable;
use super::statistics::Rate;
use super::summary::{Group, Summary};
use super::tally::Figures;
use crate::record::dollars;
use crate::text;

const INTERVAL: &str = "95% interval";

#[derive(Default)]
pub struct Table {
    /// Only the page has room for it.
    pub title: String,
    /// Of the name, and then of each cell.
    pub headings: Vec<String>,
    pub lines: Vec<Line>,
    pub left_out: u64,
    /// Sentences that follow it.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Line {
    pub name: String,
    pub cells: Vec<String>,
    pub bars: Vec<Bar>,
    pub finding: Option<Finding>,
}

/// Its length and its interval are from 0 to 1.
pub struct Bar {
    pub length: f64,
    pub interval: Option<(f64, f64)>,
    /// The CSS class that colours it.
    pub tone: &'static str,
}

impl Table {
    /// Leaves out each column that has nothing in it.
    fn new(title: &str, headings: &[&str], mut lines: Vec<Line>) -> Self {
        let mut headings: Vec<String> = headings.iter().map(|it| (*it).into()).collect();
        for column in (0..headings.len() - 1).rev() {
            if lines.iter().all(|line| line.cells[column].is_empty()) {
                headings.remove(column + 1);
                lines.iter_mut().for_each(|line| _ = line.cells.remove(column));
            }
        }
        Self { title: title.into(), headings, lines, ..Self::default() }
    }

    pub fn cut_to(mut self, most: usize) -> Self {
        self.left_out += self.lines.len().saturating_sub(most) as u64;
        self.lines.truncate(most);
        self
    }
}

impl Line {
    /// Its first cells are the rate and the interval.
    fn of_rate<const N: usize>(
        name: &str,
        rate: Rate,
        tone: &'static str,
        rest: [String; N],
    ) -> Self {
        let interval =
            format!("{}–{}", percent(rate.low).trim_end_matches('%'), percent(rate.high));
        Self {
            name: text::one_line(name, 300),
            cells: [percent(rate.rate), interval].into_iter().chain(rest).collect(),
            bars: vec![Bar { length: rate.rate, interval: Some((rate.low, rate.high)), tone }],
            finding: None,
        }
    }
}

/// To a tenth of a percent, but never rounded to all or to none.
pub fn percent(rate: f64) -> String {
    match format!("{:.1}%", rate * 100.0).as_str() {
        "100.0%" if rate < 1.0 => ">99.9%".into(),
        "0.0%" if rate > 0.0 => "<0.1%".into(),
        rounded => rounded.into(),
    }
}

fn score(score: f64) -> String {
    format!("{score:.3}")
}

fn unless_zero(count: u64) -> String {
    if count == 0 { String::new() } else { count.to_string() }
}

/// `20 cases, 60 attempts: 54 passed, 5 failed, 1 error`.
pub fn headline(Figures { cases, counts, .. }: &Figures) -> String {
    let mut whole = text::count(*cases, "case");
    if counts.attempts > *cases {
        whole += &format!(", {} attempts", counts.attempts);
    }
    let errors = text::count(counts.errors, "error");
    format!("{whole}: {} passed, {} failed, {errors}", counts.passed, counts.failed)
}

/// Every table that has a line.
pub fn all(Report { summary, against, .. }: &Report) -> Vec<Table> {
    let mut tables = vec![rates(&summary.all)];
    tables.extend(against.as_ref().map(differences));
    tables.extend([groups(&summary.groups), graders(&summary.graders), criteria(&summary.graders)]);
    tables.extend(summary.agreement.as_ref().map(|overall| agreement(overall, summary)));
    tables.retain(|table| !table.lines.is_empty());
    tables
}

fn rates(all: &Figures) -> Table {
    let line = |name: &str, rate: Rate| Line::of_rate(name, rate, "good", [rate.cases.to_string()]);
    let mut lines = vec![line("Passed", all.pass)];
    lines.extend(all.first_round.iter().map(|first| line("First round", first.rate)));
    lines.extend(all.pass_at.iter().map(|at| line(&format!("pass@{}", at.k), at.rate)));
    let mut table = Table::new("Pass rates", &["", "Rate", INTERVAL, "Cases"], lines);
    if all.fewest_attempts < all.most_attempts {
        table.notes.push(format!(
            "Cases have from {} to {} attempts, and each case weighs the same.",
            all.fewest_attempts, all.most_attempts
        ));
    }
    if let (Some(first), Some(rounds)) = (&all.first_round, all.mean_rounds) {
        table.notes.push(format!(
            "Rounds: {rounds:.2} on average; {} of {} passed in the first.",
            first.passed, all.counts.attempts
        ));
    }
    table.notes.extend(all.mean_score.map(|mean| match all.cases - all.scored_cases {
        0 => format!("Score: {} on average.", score(mean)),
        rest => {
            format!("Score: {} on average; none for {}.", score(mean), text::count(rest, "case"))
        }
    }));
    table.notes.extend(all.cost.as_ref().map(|cost| {
        let mut note = format!("Cost: {} in all", dollars(cost.total_usd));
        note += &format!(", {} an attempt", dollars(cost.per_attempt_usd));
        note.extend(cost.per_pass_usd.map(|each| format!(", {} a pass", dollars(each))));
        match cost.unpriced_attempts {
            0 => note + ".",
            rest => format!("{note}; unknown for {}.", text::count(rest, "attempt")),
        }
    }));
    table
}

fn groups(groups: &Listing<Group>) -> Table {
    // One k for all, so that the column can be read down.
    let k = groups.listed.iter().map(|group| group.figures.fewest_attempts).min().unwrap_or(1);
    let line = |Group { group, figures }: &Group| {
        let pass_at = figures.pass_at.iter().find(|at| at.k == k);
        let cells = [
            figures.cases.to_string(),
            unless_zero(figures.counts.errors),
            figures.first_round.as_ref().map(|it| percent(it.rate.rate)).unwrap_or_default(),
            figures.cost.as_ref().map(|cost| dollars(cost.total_usd)).unwrap_or_default(),
            figures.mean_score.map(score).unwrap_or_default(),
            pass_at.map(|at| percent(at.rate.rate)).unwrap_or_default(),
        ];
        let name = group.as_deref().map_or_else(|| "(no group)".into(), readable);
        Line::of_rate(&name, figures.pass, "good", cells)
    };
    let pass_at = format!("pass@{k}");
    let headings =
        ["Group", "Passed", INTERVAL, "Cases", "Errors", "Round 1", "Cost", "Score", &pass_at];
    let table = Table::new("By group", &headings, groups.listed.iter().map(line).collect());
    Table { left_out: groups.left_out, ..table }
}

fn graders(Graders { graders, untallied_verdicts, .. }: &Graders) -> Table {
    let lines = graders.iter().map(|it| {
        let mean = it.mean_score.map(score).unwrap_or_default();
        let cells = [it.pass.cases.to_string(), unless_zero(it.counts.errors), mean];
        Line::of_rate(&it.grader, it.pass, "good", cells)
    });
    let headings = ["Grader", "Passed", INTERVAL, "Cases", "Errors", "Score"];
    let mut table = Table::new("By grader", &headings, lines.collect());
    table.notes.extend((*untallied_verdicts > 0).then(|| {
        let verdicts = text::count(*untallied_verdicts, "verdict");
        format!("There are too many graders or criteria to tally; left out {verdicts}.")
    }));
    table
}

fn criteria(Graders { graders, criteria, .. }: &Graders) -> Table {
    let lines = criteria.iter().map(|it| {
        let name = match graders.len() {
            1 => it.criterion.clone(),
            _ => format!("{} ({})", it.criterion, it.grader),
        };
        Line::of_rate(&name, it.missed, "bad", [it.misses.to_string()])
    });
    Table::new("By criterion", &["Criterion", "Missed", INTERVAL, "Times"], lines.collect())
}

fn agreement(overall: &Agreement, summary: &Summary) -> Table {
    let line = |name: &str, it: &Agreement| {
        let (right, wrong) = (it.counts.labelled_true, it.counts.labelled_false);
        let cells = [
            wrong.passed.to_string(),
            it.kappa.map_or_else(|| "none".into(), |kappa| format!("{kappa:.3}")),
            right.failed.to_string(),
            unless_zero(right.errors + wrong.errors),
        ];
        Line::of_rate(name, it.agrees, "busy", cells)
    };
    let mut lines = vec![line("Result", overall)];
    if let graders @ [_, _, ..] = &*summary.graders.graders {
        lines
            .extend(graders.iter().filter_map(|it| Some(line(&it.grader, it.agreement.as_ref()?))));
    }
    let headings = ["Labels", "Agrees", INTERVAL, "False passes", "Kappa", "False fails", "Errors"];
    let mut table = Table::new("Agreement with the labels", &headings, lines);
    let (right, wrong) = (overall.counts.labelled_true, overall.counts.labelled_false);
    for (rate, count, counts, label, verb) in [
        (overall.false_pass, wrong.passed, wrong, false, "passed"),
        (overall.false_fail, right.failed, right, true, "failed"),
    ] {
        table.notes.extend(rate.map(|Rate { rate, low, high, .. }| {
            let [rate, low, high] = [rate, low, high].map(percent);
            let whole = counts.verdicts();
            let which = if counts.errors > 0 { " that got a verdict" } else { "" };
            format!("Of {whole} labelled {label}{which}, {count} {verb}: {rate} ({low} to {high}).")
        }));
    }
    let unlabelled = summary.all.counts.attempts - right.attempts - wrong.attempts;
    table.notes.extend((unlabelled > 0).then(|| format!("Without a label: {unlabelled}.")));
    table
}

impl Finding {
    pub fn words(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::WithinNoise => "within noise",
            Self::Same => "same",
        }
    }
}

fn differences(against: &Comparison) -> Table {
    let line = |name: &str, it: &Difference, show: fn(f64) -> String, longest: f64| {
        let p = if it.p < 0.001 { "<0.001".into() } else { format!("{:.3}", it.p) };
        let bar = |value: f64, tone| Bar { length: value / longest, interval: None, tone };
        Line {
            name: name.into(),
            cells: vec![show(it.old), show(it.new), it.better.to_string(), it.worse.to_string(), p],
            bars: vec![bar(it.old, "quiet"), bar(it.new, "busy")],
            finding: Some(it.finding),
        }
    };
    let mut lines = Vec::new();
    lines.extend(against.pass.iter().map(|it| line("Passed", it, percent, 1.0)));
    lines.extend(against.first_round.iter().map(|it| line("First round", it, percent, 1.0)));
    lines.extend(against.score.iter().map(|it| line("Score", it, score, 1.0)));
    lines.extend(
        against.cost_usd.iter().map(|it| {
            line("Attempt's cost", it, dollars, it.old.max(it.new).max(f64::MIN_POSITIVE))
        }),
    );
    let headings = ["Compared", "Old", "New", "Better", "Worse", "p"];
    let mut table = Table::new("Against the old run", &headings, lines);
    table.notes.push(format!(
        "The old run is {}, with {} in common. Better and Worse count cases. A difference is more \
         than noise if p is below {LEVEL}.",
        text::list_some(&against.reading.files, 3),
        text::count(against.cases, "case")
    ));
    for (name, it) in [("a score", &against.score), ("a cost", &against.cost_usd)] {
        let fewer = it.as_ref().filter(|it| it.cases < against.cases);
        table.notes.extend(fewer.map(|it| format!("Cases with {name} in both: {}.", it.cases)));
    }
    table
}

/// `passed in round 1 → failed`.
pub fn change(case: &ChangedCase) -> String {
    let words = |it: &Standing| match (it.attempts, it.passed, it.first_round_passed) {
        (1, 0, _) if it.errors > 0 => "error".into(),
        (1, 0, _) => "failed".into(),
        (1, _, None) => "passed".into(),
        (1, _, Some(0)) => "passed after round 1".into(),
        (1, _, Some(_)) => "passed in round 1".into(),
        (attempts, passed, None) => format!("{passed} of {attempts} passed"),
        (attempts, passed, Some(first)) => {
            format!("{passed} of {attempts} passed, {first} in round 1")
        }
    };
    format!("{} → {}", words(&case.old), words(&case.new))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rate_is_never_rounded_to_all_or_to_none() {
        assert_eq!(
            [0.0, 0.0004, 2.0 / 3.0, 0.9996, 1.0].map(super::percent),
            ["0.0%", "<0.1%", "66.7%", ">99.9%", "100.0%"]
        );
    }
}
