//! `bc` for arithmetic and comparisons, in exact decimals. bashkit's uses binary floating point.

use std::cmp::Ordering;
use std::fmt;

use super::{Call, options};
use crate::Output;

pub fn run(call: &Call) -> Result<Output, String> {
    let options = options::parse(call, "l,mathlib q,quiet")?;
    if !options.operands.is_empty() {
        return Err(call.unsupported("program files"));
    }
    let mut scale = if options.has("l") { 20 } else { 0 };
    let mut output = Output::default();
    let program = String::from_utf8_lossy(&call.read_stdin()).into_owned();
    for statement in
        program.split([';', '\n']).map(str::trim).filter(|statement| !statement.is_empty())
    {
        let unsupported = || call.unsupported(&format!("`{statement}`"));
        if !program.ends_with('\n') {
            return Err(call.unsupported("input without a final newline"));
        } else if let Some((name, value)) = statement.split_once('=')
            && name.trim() == "scale"
        {
            scale = value.trim().parse().map_err(|_| unsupported())?;
        } else {
            let mut calculator = Calculator { rest: statement, scale };
            let value = calculator.comparison().filter(|_| calculator.rest.is_empty());
            output.print(format!("{}\n", value.ok_or_else(unsupported)?));
        }
    }
    Ok(output)
}

/// `units` divided by ten to the power of `scale`.
#[derive(Clone, Copy)]
struct Decimal {
    units: i128,
    scale: u32,
}

impl Decimal {
    /// Truncates, as bc does. `None` on overflow.
    fn units_at(self, scale: u32) -> Option<i128> {
        let factor = 10_i128.checked_pow(scale.abs_diff(self.scale))?;
        if scale >= self.scale { self.units.checked_mul(factor) } else { Some(self.units / factor) }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let scale = self.scale as usize;
        if self.units == 0 || scale == 0 {
            return write!(formatter, "{}", self.units);
        }
        let digits = format!("{:0scale$}", self.units.unsigned_abs());
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        write!(formatter, "{}{whole}.{fraction}", if self.units < 0 { "-" } else { "" })
    }
}

/// Each method gives `None` for what it can't read or can't compute exactly.
struct Calculator<'a> {
    rest: &'a str,
    scale: u32,
}

impl Calculator<'_> {
    fn operator(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let rest = self.rest.trim_start();
        let is_increment = rest.starts_with("--") || rest.starts_with("++");
        let found = *choices.iter().find(|choice| rest.starts_with(**choice) && !is_increment)?;
        self.rest = &rest[found.len()..];
        Some(found)
    }

    fn comparison(&mut self) -> Option<Decimal> {
        let left = self.sum()?;
        let Some(operator) = self.operator(&["<=", ">=", "==", "!=", "<", ">"]) else {
            return Some(left);
        };
        let right = self.sum()?;
        let scale = left.scale.max(right.scale);
        let holds = match left.units_at(scale)?.cmp(&right.units_at(scale)?) {
            Ordering::Less => matches!(operator, "<" | "<=" | "!="),
            Ordering::Equal => matches!(operator, "==" | "<=" | ">="),
            Ordering::Greater => matches!(operator, ">" | ">=" | "!="),
        };
        Some(Decimal { units: holds.into(), scale: 0 })
    }

    fn sum(&mut self) -> Option<Decimal> {
        let mut left = self.product()?;
        while let Some(operator) = self.operator(&["+", "-"]) {
            let right = self.product()?;
            let scale = left.scale.max(right.scale);
            let combine = if operator == "+" { i128::checked_add } else { i128::checked_sub };
            left =
                Decimal { units: combine(left.units_at(scale)?, right.units_at(scale)?)?, scale };
        }
        Some(left)
    }

    fn product(&mut self) -> Option<Decimal> {
        let mut left = self.operand()?;
        while let Some(operator) = self.operator(&["*", "/"]) {
            let right = self.operand()?;
            left = if operator == "*" {
                let exact = Decimal {
                    units: left.units.checked_mul(right.units)?,
                    scale: left.scale + right.scale,
                };
                let scale = exact.scale.min(self.scale.max(left.scale).max(right.scale));
                Decimal { units: exact.units_at(scale)?, scale }
            } else {
                let dividend = left.units_at(self.scale.checked_add(right.scale)?)?;
                Decimal { units: dividend.checked_div(right.units)?, scale: self.scale }
            };
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Decimal> {
        match self.operator(&["-", "("]) {
            Some("-") => self.operand().map(|value| Decimal { units: -value.units, ..value }),
            Some(_) => self.comparison().filter(|_| self.operator(&[")"]).is_some()),
            None => {
                let text = self.rest.trim_start();
                self.rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
                let number = &text[..text.len() - self.rest.len()];
                let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
                Some(Decimal {
                    units: [whole, fraction].concat().parse().ok()?,
                    scale: fraction.len().try_into().ok()?,
                })
            }
        }
    }
}
