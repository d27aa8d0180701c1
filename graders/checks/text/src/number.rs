//! The options `number` and `tolerance`.

use check_common::{Options, Subject, shorten};

use crate::decimal::Decimal;
use crate::numerals::only_number;

/// From here on, a floating-point number no longer holds every integer.
const INEXACT_FROM: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The number that a text must state.
#[derive(Debug)]
pub struct ExpectedNumber {
    value: Decimal,
    tolerance: Decimal,
    description: String,
}

impl ExpectedNumber {
    pub fn new(options: &Options) -> Result<Option<Self>, String> {
        let tolerance = read(options, "tolerance")?;
        let Some((value, mut description)) = read(options, "number")? else {
            return match tolerance {
                Some(_) => Err("option `tolerance` needs `number` beside it".into()),
                None => Ok(None),
            };
        };
        if let Some((tolerance, written)) = &tolerance {
            if tolerance.is_negative() {
                return Err(format!("option `tolerance`: expected 0 or more, found {written}"));
            }
            description += &format!(" ± {written}");
        }
        let tolerance = tolerance.map(|(tolerance, _)| tolerance).unwrap_or_default();
        let expected = Self { value, tolerance, description };
        expected.refuse_rounding(options)?;
        Ok(Some(expected))
    }

    /// A long integer without quotes has been rounded before it gets here.
    fn refuse_rounding(&self, options: &Options) -> Result<(), String> {
        let float = options.value("number").filter(|it| it.is_f64()).and_then(|it| it.as_f64());
        let Some(float) = float.filter(|float| float.abs() >= INEXACT_FROM) else {
            return Ok(());
        };
        match Decimal::parse(&format!("{:e}", float.next_up())) {
            Some(next) if self.value.is_within(&self.tolerance, &next) => Ok(()),
            _ => Err(format!("option `number`: {float:e} may have lost digits; put it in quotes")),
        }
    }

    /// Why the subject does not state the number.
    pub fn problem(&self, &Subject { name, text }: &Subject) -> Option<String> {
        let found = match only_number(text) {
            Ok(found) if found.value.is_within(&self.tolerance, &self.value) => return None,
            Ok(found) => shorten(found.written, 200).into_owned(),
            Err(found) => found,
        };
        Some(format!("expected {name} to be the number {}, found {found}", self.description))
    }
}

/// The option's value, and how reasons show it.
fn read(options: &Options, name: &str) -> Result<Option<(Decimal, String)>, String> {
    let Some(text) = options.number_text(name)? else {
        return Ok(None);
    };
    // A tolerance of "5%" must not be taken for one of 5.
    if name == "tolerance" && text.contains('%') {
        return Err("option `tolerance`: expected an absolute difference, not a percentage".into());
    }
    let numeral = only_number(&text)
        .map_err(|found| format!("option `{name}`: expected a number, found {found}"))?;
    Ok(Some((numeral.value, shorten(numeral.written, 200).into_owned())))
}
