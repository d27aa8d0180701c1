//! When a run happened and how long it took.

use super::cursor::{Cursor, Word};
use super::noise::Context;
use super::role::Role;

const MONTHS: &[&str] =
    &["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const WEEKDAYS: &[&str] = &["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const UNITS: &[&str] = &[
    "milliseconds",
    "millisecond",
    "seconds",
    "second",
    "minutes",
    "minute",
    "secs",
    "sec",
    "mins",
    "min",
    "msec",
    "ms",
    "µs",
    "μs",
    "us",
    "ns",
    "s",
    "m",
    "h",
];
const RESULT_MARKS: &[&str] = &["✓", "✔", "√", "✕", "✖", "✗", "✘", "×", "❯"];
const TIME_LABELS: &str = "time timestamp ts date error fatal";
const DURATION_LABELS: &str = "time elapsed duration duration_ms took real user sys wall runtime";
const CLOCK_NAMES: &str = "wallclock elapsed real user usr sys system cusr csys cpu";
const DURATION_LEADS: &str = "in after estimated";

/// A timestamp that says when the line was written, rather than one that the line is about.
pub fn moment<'a>(start: Cursor<'a>, context: &Context) -> Option<Cursor<'a>> {
    let is_labelled = || {
        // `ERROR 12:00:00` is a log prefix, `Error: 12:00:00` a message.
        let is_message = context.role == Role::Message && start.previous_mark() == Some(b':');
        let is_compared = context.role == Role::Value && !context.is_quoted;
        context.previous.is_in(TIME_LABELS) && !is_message && !is_compared
    };
    if let Some(end) = timestamp(start) {
        return (context.role == Role::Frame || is_labelled()).then_some(end);
    }
    let epoch = start.text("1")?.digits(9..=12)?;
    let end = epoch.maybe(|end| end.text(".")?.integer()).word_end()?;
    is_labelled().then_some(end)
}

/// A clock time, with any date before it and any zone after it.
pub fn timestamp(start: Cursor) -> Option<Cursor> {
    if !matches!(start.rest().first()?, b'0'..=b'9' | b'A'..=b'W') {
        return None;
    }
    let day = start.maybe(|start| start.any_text(WEEKDAYS)?.maybe(|end| end.text(",")).text(" "));
    let hour = day.maybe(|day| date(day)?.one_of("T :_"));
    let minute = hour.digits(1..=2)?.text(":")?.digits(2..=2)?;
    let second = minute.text(":")?.digits(2..=2)?;
    second
        .maybe(|end| end.one_of(".,")?.integer())
        .maybe(|end| end.text("Z"))
        .maybe(|end| end.one_of("+-")?.digits(2..=4))
        .word_end()
}

fn date(start: Cursor) -> Option<Cursor> {
    if let Some(month) = start.any_text(MONTHS) {
        let day = month.spaces().digits(1..=2)?;
        return Some(day.maybe(|day| day.text(", ")?.digits(4..=4)));
    }
    let middle = start.digits(1..=4)?.one_of("-/. ")?;
    let month = middle.digits(1..=2).or_else(|| middle.any_text(MONTHS))?;
    month.one_of("-/. ")?.digits(1..=4)
}

/// A measured time. A round figure in running text is more likely a setting, and stays.
pub fn duration<'a>(start: Cursor<'a>, context: &Context) -> Option<Cursor<'a>> {
    let number = start.decimal()?;
    let is_value = context.role == Role::Value;
    let is_labelled = || context.previous.is_in(DURATION_LABELS);
    let has_fraction = start.up_to(number).contains(&b'.');
    let is_frame = context.role == Role::Frame;
    let Some(end) = with_unit(start) else {
        let is_breakdown = is_frame && context.is_timed && has_fraction;
        let is_reading = || is_frame && (names_clock(number, has_fraction) || is_test_rate(number));
        if is_breakdown || is_reading() {
            return Some(number);
        }
        let clock = number.maybe(|end| end.text(":")?.decimal());
        let is_precise = has_fraction || clock.at > number.at;
        let is_bare_time = !is_value
            && ((is_precise && is_labelled()) || context.previous.is_in("elapsed duration_ms"));
        return clock.word_end().filter(|_| is_bare_time);
    };
    let end = end.maybe(|end| with_unit(end.spaces()));
    let end = end.maybe(|end| with_unit(end.text(", estimated ")?));
    let is_bracketed =
        matches!(start.previous_mark(), Some(b'(' | b'[')) && end.one_of(")]").is_some();
    let ends_line = end.maybe(|end| end.one_of(")]")).spaces().rest().is_empty();
    let is_measured = if is_value {
        // A test's name may well hold a word like `expects`.
        is_bracketed && ends_line && start.before().trim_ascii_end().ends_with(b" (")
    } else {
        is_bracketed
            || is_labelled()
            || context.previous.is_in(DURATION_LEADS)
            || (is_frame && (has_fraction || context.is_timed))
            || (ends_line && (has_fraction || is_column(start) || is_result_line(start)))
    };
    is_measured.then_some(end)
}

/// `0.03 usr` or `1 wallclock`, but not `1 user`.
fn names_clock(number_end: Cursor, has_fraction: bool) -> bool {
    let start = number_end.spaces();
    start.run(3..=9, u8::is_ascii_alphabetic).is_some_and(|end| {
        let name = Word::new(start.up_to(end));
        name.is_in(if has_fraction { CLOCK_NAMES } else { "wallclock" })
    })
}

fn is_test_rate(number_end: Cursor) -> bool {
    let unit = number_end.spaces().any_text(&["tests", "runs", "assertions", "examples"]);
    unit.is_some_and(|end| end.text("/s").is_some())
}

fn is_result_line(place: Cursor) -> bool {
    RESULT_MARKS.iter().any(|mark| place.before().starts_with(mark.as_bytes()))
}

fn is_column(start: Cursor) -> bool {
    start.follows("\t") || start.follows("  ") || start.follows(") ")
}

/// `3 ms`, or a compound such as `1m2.5s`.
fn with_unit(start: Cursor) -> Option<Cursor> {
    let mut end = start.decimal()?.maybe(|end| end.text(" ")).any_text(UNITS)?;
    for _ in 0..2 {
        end = end.maybe(|end| end.decimal()?.any_text(UNITS));
    }
    // Alone, `1.5m` may as well be metres or millions.
    end.word_end().filter(|end| !end.follows("m") || start.up_to(*end).contains(&b'h'))
}
