//! The results, as a Markdown table.

use std::time::Duration;

use crate::measure::Sample;

pub struct Row {
    pub what: String,
    pub ours: Sample,
    pub baseline: Option<(&'static str, Sample)>,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// At most this many times the baseline's time.
    Times(f64),
    /// The baseline takes at least this many times as long.
    Faster(f64),
    /// For the usual size only.
    Within(Duration),
    /// At most this much longer than the baseline.
    Plus(Duration),
    /// No slower for each item than the baseline, but for noise, and under this many MiB.
    Linear(u64),
}

const LINEAR_TOLERANCE: f64 = 1.2;

pub fn print_heading() {
    println!("| Name | Work | Time | Peak | Baseline | Time | Peak | Ratio | Target | Met |");
    println!("|---|---|--:|--:|---|--:|--:|--:|---|---|");
}

impl Row {
    pub fn print(&self, name: &str, size: f64) {
        let Self { what, ours, baseline, target } = self;
        let theirs = baseline.map_or(Duration::ZERO, |(_, sample)| sample.time);
        let ratio = ours.time.div_duration_f64(theirs);
        let (goal, is_met) = match *target {
            Target::Times(most) => (format!("≤ {most}x"), Some(ratio <= most)),
            Target::Faster(least) => (format!("≤ 1/{least}"), Some(ratio * least <= 1.0)),
            Target::Within(most) if size == 1.0 => (format!("≤ {most:?}"), Some(ours.time <= most)),
            Target::Within(_) => (String::new(), None),
            Target::Plus(most) => (format!("≤ {most:?} more"), Some(ours.time <= theirs + most)),
            Target::Linear(mebibytes) => (
                format!("≤ {LINEAR_TOLERANCE}x, < {mebibytes} MiB"),
                Some(ratio <= LINEAR_TOLERANCE && ours.peak_bytes < mebibytes << 20),
            ),
        };
        let compared = match baseline {
            Some((name, sample)) if ratio < 0.1 => {
                format!("{name} | {} | 1/{:.0}", cells(sample), ratio.recip())
            }
            Some((name, sample)) => format!("{name} | {} | {ratio:.2}x", cells(sample)),
            None => "| | |".into(),
        };
        let met = is_met.map_or("", |is_met| if is_met { "yes" } else { "**no**" });
        println!("| `{name}` | {what} | {} | {compared} | {goal} | {met} |", cells(ours));
    }
}

fn cells(sample: &Sample) -> String {
    format!("{:.1?} | {} MiB", sample.time, sample.peak_bytes.div_ceil(1 << 20))
}
