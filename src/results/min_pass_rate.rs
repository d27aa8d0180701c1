//! `--min-pass-rate`.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

/// From 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MinPassRate(f64);

impl FromStr for MinPassRate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rate = match text.strip_suffix('%') {
            Some(percent) => percent.parse().map(|percent: f64| percent / 100.0),
            None => text.parse(),
        };
        let rate = rate.ok().filter(|rate| (0.0..=1.0).contains(rate));
        rate.map(Self).ok_or("write it from 0 to 1 or as a percentage, such as 0.9 or 90%")
    }
}

impl MinPassRate {
    pub fn gate(self, rate: f64) -> Gate {
        // Rounding must not fail a rate that is exactly the minimum. One row is worth far more.
        Gate { minimum: self, met: rate >= self.0 * (1.0 - 1e-10), rate }
    }
}

#[derive(Serialize)]
pub struct Gate {
    pub minimum: MinPassRate,
    pub met: bool,
    #[serde(skip)]
    rate: f64,
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let minimum = (self.minimum.0 * 1e10).round() / 1e8;
        // With enough digits that 89.96% is not said to be 90.0% and below 90%.
        let shown = |digits: usize| format!("{:.digits$}", self.rate * 100.0);
        let agrees = |shown: &String| {
            shown.parse().is_ok_and(|rate: f64| {
                (rate >= minimum) == self.met && (rate < 100.0 || self.rate == 1.0)
            })
        };
        let rate = (1..8).map(shown).find(agrees).unwrap_or_else(|| shown(8));
        let verb = if self.met { "meets" } else { "is below" };
        write!(f, "The pass rate, {rate}%, {verb} the minimum of {minimum}%.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_is_a_fraction_or_a_percentage() {
        assert_eq!(["0.9", "90%"].map(str::parse), [Ok(MinPassRate(0.9)); 2]);
        for text in ["90", "101%", "-0.1", "NaN", "%", ""] {
            assert!(text.parse::<MinPassRate>().is_err(), "{text}");
        }
    }

    #[test]
    fn rounding_neither_meets_nor_misses_the_minimum() {
        let said = |minimum: &str, rate| minimum.parse::<MinPassRate>().unwrap().gate(rate);
        assert_eq!(
            said("90%", 0.8996).to_string(),
            "The pass rate, 89.96%, is below the minimum of 90%."
        );
        assert!(said("0.8", 0.7 + 0.1).met);
        assert!(!said("1", 0.999_999_9).met);
    }
}
