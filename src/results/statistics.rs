//! Intervals, pass@k, the paired test and kappa.

use std::f64::consts::{LN_2, PI};

use serde::Serialize;

/// 95% of a normal distribution lies within this many deviations of its mean.
const Z: f64 = 1.959_963_984_540_054;
/// Two values differ only by rounding if they are this close, relative to their size.
const ROUNDING: f64 = 1e-9;
/// The paired test is exact for up to this many differences of mixed sizes.
const MOST_DIFFERENCES: usize = 1000;
/// And while they add up to no more than this many distinct sums.
const MOST_SUMS: usize = 1 << 16;

#[derive(Clone, Copy, Default)]
pub struct Mean {
    pub sum: f64,
    pub count: u64,
}

impl Mean {
    /// A missing value changes nothing.
    pub fn add(&mut self, value: impl Into<Option<f64>>) {
        if let Some(value) = value.into() {
            self.sum += value;
            self.count += 1;
        }
    }

    pub fn value(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    /// For a mean of one share from each case.
    pub fn rate(self) -> Option<Rate> {
        self.value().map(|rate| Rate::wilson(rate, self.count))
    }
}

pub fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// A rate with its 95% interval.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Rate {
    pub rate: f64,
    pub low: f64,
    pub high: f64,
    pub cases: u64,
}

impl Rate {
    /// Each case is one observation, however often it was tried. A share of its attempts varies
    /// no more than a single pass or fail does, so with repeats the interval errs on the wide side.
    fn wilson(rate: f64, cases: u64) -> Self {
        let n = cases as f64;
        let centre = rate * n + Z * Z / 2.0;
        let spread = Z * (n * rate * (1.0 - rate) + Z * Z / 4.0).sqrt();
        let low = if rate == 0.0 { 0.0 } else { (centre - spread) / (n + Z * Z) };
        let high = if rate == 1.0 { 1.0 } else { (centre + spread) / (n + Z * Z) };
        Self { rate, low, high, cases }
    }
}

/// The chance that `k` of the attempts, drawn without replacement, hold a pass. This is the
/// unbiased estimate of pass@k. None if there are fewer than `k` attempts.
pub fn pass_at(k: u64, passes: u64, attempts: u64) -> Option<f64> {
    let failures = attempts - passes;
    let misses = |drawn| failures.saturating_sub(drawn) as f64 / (attempts - drawn) as f64;
    (k <= attempts).then(|| 1.0 - (0..k).map(misses).product::<f64>())
}

/// Cohen's kappa, from how often each pair of answers was given. None if both sides always gave
/// the same one answer, since chance alone would then agree as well.
pub fn kappa<const N: usize>(counts: &[[u64; N]; N]) -> Option<f64> {
    let total = counts.iter().flatten().sum::<u64>() as f64;
    let agreed = (0..N).map(|answer| counts[answer][answer]).sum::<u64>() as f64;
    let margins = |answer: usize| {
        let column: u64 = counts.iter().map(|row| row[answer]).sum();
        counts[answer].iter().sum::<u64>() as f64 * column as f64
    };
    let chance: f64 = (0..N).map(margins).sum();
    (chance < total * total).then(|| (agreed * total - chance) / (total * total - chance))
}

/// The two-sided permutation test of paired values: if old and new were alike, each case's
/// difference would be as likely to have the other sign. For passes and fails alone this is
/// McNemar's exact test.
#[derive(Default)]
pub struct PairedTest {
    pub rose: u64,
    pub fell: u64,
    sum: f64,
    squares: f64,
    /// The sizes of the first differences.
    sizes: Vec<f64>,
    has_mixed_sizes: bool,
}

pub struct Significance {
    pub p: f64,
    /// False if `p` comes from the normal approximation.
    pub exact: bool,
}

impl PairedTest {
    pub fn add(&mut self, old: f64, new: f64) {
        if is_close(old, new) {
            return;
        }
        let difference = new - old;
        *(if difference > 0.0 { &mut self.rose } else { &mut self.fell }) += 1;
        self.sum += difference;
        self.squares += difference * difference;
        let size = difference.abs();
        self.has_mixed_sizes |= self.sizes.first().is_some_and(|first| !is_close(*first, size));
        if self.sizes.len() <= MOST_DIFFERENCES {
            self.sizes.push(size);
        }
    }

    pub fn significance(&self) -> Significance {
        let exact = match self.has_mixed_sizes {
            true => self.try_every_sign(),
            false => Some(binomial_test(self.rose, self.fell)),
        };
        let p = exact.unwrap_or_else(|| normal_tails(self.sum.abs() / self.squares.sqrt()));
        Significance { p: p.min(1.0), exact: exact.is_some() }
    }

    /// Builds the distribution of the sum, one difference at a time. None if it grows too large.
    fn try_every_sign(&self) -> Option<f64> {
        if self.sizes.len() > MOST_DIFFERENCES {
            return None;
        }
        let tolerance = ROUNDING * self.squares.sqrt();
        let mut sums: Vec<(f64, f64)> = vec![(0.0, 1.0)];
        for size in &self.sizes {
            let moved = |by: f64| sums.iter().map(move |(sum, chance)| (sum + by, chance / 2.0));
            sums = moved(-size).chain(moved(*size)).collect();
            sums.sort_by(|a, b| a.0.total_cmp(&b.0));
            sums.dedup_by(|next, kept| {
                let is_same = next.0 - kept.0 <= tolerance;
                kept.1 += if is_same { next.1 } else { 0.0 };
                is_same
            });
            if sums.len() > MOST_SUMS {
                return None;
            }
        }
        let as_far = sums.iter().filter(|(sum, _)| sum.abs() >= self.sum.abs() - tolerance);
        Some(as_far.map(|(_, chance)| chance).sum())
    }
}

pub fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a.abs().max(b.abs())
}

/// The chance that a fair coin gives a split at least this uneven.
fn binomial_test(heads: u64, tails: u64) -> f64 {
    if heads.abs_diff(tails) <= 1 {
        return 1.0;
    }
    let tosses = heads + tails;
    // In logarithms, because 2 to the power of a thousand tosses is too large for a float.
    let mut log_chance = -(tosses as f64) * LN_2;
    let mut tail = log_chance.exp();
    for count in 1..=heads.min(tails) {
        log_chance += ((tosses - count + 1) as f64 / count as f64).ln();
        tail += log_chance.exp();
    }
    2.0 * tail
}

/// The chance that a standard normal value lies further than `z` from 0.
fn normal_tails(z: f64) -> f64 {
    let density = (-z * z / 2.0).exp() / (2.0 * PI).sqrt();
    if z > 3.0 {
        // Laplace's continued fraction keeps the digits that the series would cancel out here.
        return 2.0 * density / (1..100).rev().fold(z, |rest, step| z + f64::from(step) / rest);
    }
    let series =
        (1..100).rev().fold(1.0, |rest, step| 1.0 + rest * z * z / f64::from(2 * step + 1));
    1.0 - 2.0 * density * z * series
}
