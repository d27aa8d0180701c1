//! Exact decimal numbers, so that neither a long integer nor a tolerance is rounded.

use num_bigint::BigInt;

/// Bounds the digits and the exponent, because `1e999999999` would fill the memory.
const MAX_DIGITS: u32 = 10_000;

/// `digits` times ten to the `exponent`. Each value has only one form, so `==` compares values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decimal {
    negative: bool,
    /// From 0 to 9, with no zero at either end.
    digits: Vec<u8>,
    exponent: i32,
}

impl Decimal {
    /// Reads the plain form, such as `-1.5e3`.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let exponent: i32 = exponent.parse().ok()?;
        if !(1..=MAX_DIGITS as usize).contains(&all.len())
            || exponent.unsigned_abs() > MAX_DIGITS
            || !all.bytes().all(|byte| byte.is_ascii_digit())
        {
            return None;
        }
        let digits: Vec<u8> = all.trim_matches('0').bytes().map(|byte| byte - b'0').collect();
        if digits.is_empty() {
            return Some(Self::default());
        }
        let zeros = all.len() - all.trim_end_matches('0').len();
        let exponent = exponent + zeros as i32 - fraction.len() as i32;
        Some(Self { negative: text.starts_with('-'), digits, exponent })
    }

    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// Whether `other` is at most `tolerance` away.
    pub fn is_within(&self, tolerance: &Self, other: &Self) -> bool {
        let unit = self.exponent.min(other.exponent).min(tolerance.exponent);
        (self.in_units(unit) - other.in_units(unit)).magnitude()
            <= tolerance.in_units(unit).magnitude()
    }

    /// The value as a multiple of ten to the `unit`.
    fn in_units(&self, unit: i32) -> BigInt {
        let zeros = std::iter::repeat_n(0, self.exponent.abs_diff(unit) as usize);
        let digits = self.digits.iter().copied().chain(zeros);
        let size = digits.fold(BigInt::ZERO, |sum, digit| sum * 10u8 + digit);
        if self.negative { -size } else { size }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(text: &str) -> Decimal {
        Decimal::parse(text).unwrap()
    }

    #[test]
    fn spellings_of_one_value_are_equal() {
        for (a, b) in [("1e3", "1000.00"), ("-0.0", "0e5"), (".50", "5E-1"), ("007", "0.7e+1")] {
            assert_eq!(decimal(a), decimal(b));
        }
        assert_ne!(decimal("10"), decimal("1"));
        assert_ne!(decimal("-1"), decimal("1"));
    }

    #[test]
    fn a_tolerance_includes_its_ends_and_no_more() {
        for (a, tolerance, b, within) in [
            ("1.1", "0.1", "1", true),
            ("0.9", "0.1", "1", true),
            ("1.1000000000000000000001", "0.1", "1", false),
            ("-1", "1.9", "1", false),
            ("-1", "2", "1", true),
            ("0", "0", "1e-400", false),
            ("1e30", "0", "1000000000000000000000000000001", false),
            ("1e30", "1", "1000000000000000000000000000001", true),
        ] {
            assert_eq!(decimal(a).is_within(&decimal(tolerance), &decimal(b)), within, "{a} {b}");
        }
    }

    #[test]
    fn malformed_and_huge_numbers_are_refused() {
        for text in ["", ".", "-", "1.2.3", "1,5", "1e", "1e999999999", &"9".repeat(10_001)] {
            assert_eq!(Decimal::parse(text), None);
        }
    }
}
