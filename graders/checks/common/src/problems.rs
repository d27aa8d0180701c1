//! Collects what a check found wrong into a verdict of bounded size.

use std::borrow::Cow;

use outcome_grader::Verdict;

/// Per criterion, so that a flood of one kind does not hide the others.
const MAX_REASONS: usize = 20;
const MAX_REASON_CHARS: usize = 1000;
const MAX_QUOTE_CHARS: usize = 120;

/// The problems found so far, grouped by the criterion that they miss.
#[derive(Debug, Default)]
pub struct Problems(Vec<Missed>);

#[derive(Debug)]
struct Missed {
    criterion: &'static str,
    reasons: Vec<String>,
    left_out: usize,
}

impl Problems {
    /// A single problem.
    pub fn one(criterion: &'static str, reason: String) -> Self {
        let mut problems = Self::default();
        problems.add(criterion, reason);
        problems
    }

    /// Records a problem. The first one's criterion becomes the verdict's.
    pub fn add(&mut self, criterion: &'static str, reason: String) {
        let reason = shorten(&reason, MAX_REASON_CHARS);
        match self.0.iter_mut().find(|missed| missed.criterion == criterion) {
            Some(missed) if missed.reasons.len() == MAX_REASONS => missed.left_out += 1,
            Some(missed) => missed.reasons.push(reason.into_owned()),
            None => {
                self.0.push(Missed { criterion, reasons: vec![reason.into_owned()], left_out: 0 })
            }
        }
    }

    /// Whether nothing was found wrong.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A pass if there are no problems, else a fail that lists them.
    pub fn into_verdict(self) -> Verdict {
        let criterion = self.0.first().map(|missed| missed.criterion.to_owned());
        let mut reasons = Vec::new();
        for missed in self.0 {
            reasons.extend(missed.reasons);
            if missed.left_out > 0 {
                reasons.push(format!("and {} more under `{}`", missed.left_out, missed.criterion));
            }
        }
        Verdict { criterion, ..Verdict::from_problems(reasons) }
    }
}

/// At most `max_chars` characters of `text`, and an ellipsis if there were more.
pub fn shorten(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// The start of `text` in quotes, with invisible characters escaped.
pub fn quote(text: &str) -> String {
    format!("{:?}", shorten(text, MAX_QUOTE_CHARS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flood_is_bounded_and_hides_no_other_criterion() {
        let mut problems = Problems::default();
        for _ in 0..MAX_REASONS + 5 {
            problems.add("first", "é".repeat(5000));
        }
        problems.add("second", "rare".into());
        let verdict = problems.into_verdict();

        assert!(!verdict.passed);
        assert_eq!(verdict.criterion.as_deref(), Some("first"));
        assert_eq!(verdict.reasons[0].chars().count(), MAX_REASON_CHARS + 1);
        assert_eq!(verdict.reasons[MAX_REASONS..], ["and 5 more under `first`", "rare"]);
    }
}
