//! Reads the one number that a text states, and refuses a text that can be read in two ways.

use check_common::quote;

use crate::decimal::Decimal;

const MINUS_SIGNS: [char; 4] = ['-', '−', '–', '－'];
const OTHER_DASHES: [char; 4] = ['—', '‐', '‑', '‒'];
/// Currency signs and markup, which may stand between a number and its sign or unit.
const DECORATION: [char; 14] =
    ['$', '€', '£', '¥', '₹', '₩', '₽', '\\', '*', '_', '`', '(', '{', '}'];
/// The last two are LaTeX.
const THOUSANDS_SEPARATORS: [&str; 3] = [",\\!", "{,}", ","];
/// Any other LaTeX command makes a formula, as in `\frac{\pi}{2}`.
const LATEX_MARKUP: &[&str] = &["", "boxed", "text", "textbf", "mathbf", "mathrm"];

// Next to any of these, the digits are not the value that is meant.
const SIGNS_BEFORE: &[&str] =
    &["<", "<=", ">=", "!=", "≤", "≥", "≠", "±", "√", "^", "/", "×", "÷", "+"];
const WORDS_BEFORE: &[&str] =
    &["minus", "negative", "not", "than", "sqrt", "log", "ln", "sin", "cos", "tan"];
const SIGNS_AFTER: &[&str] =
    &["^", "+", "×", "÷", "√", "π", "百", "千", "万", "亿", "and a half", "and a quarter"];
const WORDS_AFTER: &[&str] = &[
    "hundred",
    "thousand",
    "million",
    "billion",
    "trillion",
    "bn",
    "lakh",
    "crore",
    "dozen",
    "tenth",
    "hundredth",
    "thousandth",
    "third",
    "fourth",
    "fifth",
    "squared",
    "cubed",
    "pi",
    "sqrt",
];
/// Scales and variables, as in `5k` and `2x`. With a space before it, `m` is a unit.
const SUFFIXES: &[&str] = &["k", "m", "mn", "b", "e", "i", "n", "x", "y", "z"];
/// These make a formula even at a distance, as in `1/x` and `n * 2`.
const VARIABLES: &[&str] = &["n", "x", "y", "z"];
/// These make a calculation of two equal numbers, as in `3 out of 3`.
const OPERATOR_WORDS: &[&str] = &[
    "plus",
    "times",
    "multiplied",
    "divided",
    "by",
    "over",
    "out",
    "of",
    "in",
    "to",
    "the",
    "power",
    "point",
    "and",
    "cdot",
    "div",
];

/// A number in a text.
#[derive(Debug)]
pub struct Numeral<'a> {
    pub value: Decimal,
    /// From its sign to its last digit.
    pub written: &'a str,
}

/// The number may be repeated. The error says what was found instead.
pub fn only_number(text: &str) -> Result<Numeral<'_>, String> {
    if let Some(offset) = other_numeric_character(text).or_else(|| latex_formula(text)) {
        return Err(unclear(text, offset));
    }
    let (mut first, mut from) = (None::<Numeral>, 0);
    while let Some(offset) = text[from..].find(|c: char| c.is_ascii_digit()) {
        let digit = from + offset;
        let start = if text[from..digit].ends_with('.') { digit - 1 } else { digit };
        let end = digit + numeral_length(&text[digit..]);
        let numeral = read(text, start, end).ok_or_else(|| unclear(text, start))?;
        match &first {
            None => first = Some(numeral),
            Some(first) if first.value != numeral.value || joins(&text[from..start]) => {
                let (a, b) = (quote(first.written), quote(numeral.written));
                return Err(format!("more than one number: {a} and {b}"));
            }
            Some(_) => {}
        }
        from = end;
    }
    first.ok_or_else(|| format!("no number in {}", quote(text)))
}

fn unclear(text: &str, offset: usize) -> String {
    let start = text.floor_char_boundary(offset.saturating_sub(20));
    format!("a number that is not plain in {}", quote(&text[start..]))
}

/// Finds the likes of `½`, `2²` and `٣`, but not the power in a unit such as `m²`.
fn other_numeric_character(text: &str) -> Option<usize> {
    let in_unit = |at, c| matches!(c, '²' | '³') && text[..at].ends_with(char::is_alphabetic);
    let found =
        text.char_indices().find(|&(at, c)| !c.is_ascii() && c.is_numeric() && !in_unit(at, c));
    found.map(|(at, _)| at)
}

fn latex_formula(text: &str) -> Option<usize> {
    let mut commands = text.match_indices('\\').map(|(at, _)| at);
    commands.find(|at| !LATEX_MARKUP.contains(&first_word(&text[at + 1..])))
}

/// Takes in every separator that a digit follows, so that `1,5` and `1.2.3` are judged whole.
fn numeral_length(text: &str) -> usize {
    const OTHERS: [&str; 9] = [".", "e", "E", "e-", "E-", "e+", "E+", ".e", ".E"];
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let separators = THOUSANDS_SEPARATORS.iter().chain(&OTHERS);
        let mut ways = separators.filter_map(|separator| rest.strip_prefix(separator));
        match ways.find(|after| after.starts_with(|c: char| c.is_ascii_digit())) {
            Some(after) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

fn read(text: &str, start: usize, end: usize) -> Option<Numeral<'_>> {
    let (before, digits) = (&text[..start], &text[start..end]);
    let in_word = before.ends_with(|c: char| c.is_ascii_alphabetic() || c == '.');
    let undecorated = before.trim_end_matches(DECORATION);
    let unsigned = undecorated.strip_suffix(|c| MINUS_SIGNS.contains(&c) || c == '+');
    // In `x-5` and `COVID-19`, the dash is no sign.
    let hyphenated =
        unsigned.is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_alphanumeric()));
    if in_word
        || hyphenated
        || is_changed_by_start(unsigned.unwrap_or(before))
        || is_changed_by_end(&text[end..])
    {
        return None;
    }
    let sign = if undecorated.ends_with(MINUS_SIGNS) { "-" } else { "" };
    let value = Decimal::parse(&format!("{sign}{}", without_separators(digits)?))?;
    Some(Numeral { value, written: &text[unsigned.map_or(start, str::len)..end] })
}

/// Commas must set off thousands: `1,5` and `0,125` may well be fractions.
fn without_separators(digits: &str) -> Option<String> {
    let digits =
        THOUSANDS_SEPARATORS.iter().fold(digits.to_owned(), |all, it| all.replace(it, ","));
    let (whole, rest) = digits.split_at(digits.find(['.', 'e', 'E']).unwrap_or(digits.len()));
    let well_grouped = whole.split_once(',').is_none_or(|(first, others)| {
        first.len() <= 3 && !first.starts_with('0') && others.split(',').all(|it| it.len() == 3)
    });
    well_grouped.then(|| whole.replace(',', "") + rest)
}

fn is_padding(c: char) -> bool {
    DECORATION.contains(&c) || (c.is_whitespace() && c != '\n')
}

fn is_changed_by_start(before: &str) -> bool {
    let mut before = before.trim_end_matches(is_padding);
    // Look past markup, as in `-\boxed{5}`.
    while let Some(rest) = before.strip_suffix(last_word(before)).filter(|it| it.ends_with('\\')) {
        before = rest.trim_end_matches(is_padding);
    }
    let word = last_word(before);
    // An arrow or the end of a tag compares nothing.
    let greater = before.strip_suffix('>').is_some_and(|rest| {
        let tag = rest.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '/');
        !rest.ends_with(['-', '=']) && !tag.ends_with('<')
    });
    greater
        // The capitals are a currency, as in `-US$5`.
        || before.trim_end_matches(|c: char| c.is_ascii_uppercase()).ends_with(MINUS_SIGNS)
        || before.ends_with(OTHER_DASHES)
        || SIGNS_BEFORE.iter().any(|sign| before.ends_with(sign))
        || is_among(word, WORDS_BEFORE)
        || VARIABLES.contains(&word)
}

fn is_changed_by_end(after: &str) -> bool {
    let spaced = after.trim_start_matches(|c| is_padding(c) || c == '-');
    let spaced = spaced.strip_prefix("text{").map_or(spaced, str::trim_start);
    let word = first_word(spaced);
    let operand =
        after.trim_start_matches(|c| is_padding(c) || c == '/' || MINUS_SIGNS.contains(&c));
    is_among(first_word(after), SUFFIXES)
        || VARIABLES.contains(&first_word(operand))
        || matches!(word, "k" | "M" | "B")
        || is_among(word.strip_suffix('s').unwrap_or(word), WORDS_AFTER)
        || SIGNS_AFTER.iter().any(|sign| spaced.starts_with(sign))
}

/// Whether `gap` makes one thing of the numbers around it, as in `3/3`, `2 x 2` and `100 100`.
fn joins(gap: &str) -> bool {
    let mut words = gap.split(|c: char| !c.is_alphabetic());
    let is_prose = words.any(|word| word.len() > 1 && !is_among(word, OPERATOR_WORDS));
    !is_prose && !gap.contains('\n') && !matches!(gap.trim_matches(is_padding), "=" | ".")
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default()
}

fn last_word(text: &str) -> &str {
    text.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default()
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_answers_write_them() {
        for (plain, texts) in [
            ("18", &["18", "$18.", "18 dollars", "**18**", "+18", "18.00", "18%", "18kg"][..]),
            ("18", &["x = 18", r"\boxed{18}", "<b>18</b>", "so -> 18!", "$18/day", "答案是18。"]),
            ("18", &["18 m²", "an 18-year-old", "18 eggs", "18, I think", "---\n18", "#### 18"]),
            ("18", &["She makes 18. The answer is $18.0.", "18\n18", "18 = 18", "18 N"]),
            ("18", &[r"x = \boxed{\text{18}}", r"\(x = 18\)"]),
            ("1234567.5", &["1,234,567.50", r"1{,}234,\!567.5"]),
            ("-3.5", &["-3.5", "−3.5", "-$3.50", "$-3.5", r"-\$3.5", "**-3.5**", "is:-3.5"]),
            ("1000", &["1e3", "1E+3", "1.e3", "10000e-1"]),
            ("0.5", &[".5", "$.50"]),
        ] {
            for text in texts {
                let read = only_number(text).map(|numeral| numeral.value);
                assert_eq!(read, Ok(Decimal::parse(plain).unwrap()), "{text}");
            }
        }
    }

    #[test]
    fn an_ambiguous_text_has_no_number() {
        for texts in [
            &["", "eighteen", "18 or 19", "5 or -5", "1 234", "1_000", "0x10", "12:30"][..],
            &["3/4", "3/3", "2 x 2", "2*2", "3 out of 3", r"\frac{3}{3}", "100 100", "5-5", "5, 5"],
            &["1,5", "5,5", "0,125", "1234,567", "1,2345", "1.234,56", "1.2.3", "1e3.5", "1e99999"],
            &["3½", "2²", "3 or ٤", "√4", r"\sqrt{4}", r"2\pi", "2x", "x/2", "2^n", "x + 2"],
            &["1/x", "5 - x", "5 − y", "2*n", "2(x)", "x * 2"],
            &[r"\frac{\pi}{2}", r"\frac{2}{a}", r"[2, \infty)", r"a \le 2", r"-\boxed{2}"],
            &["5k", "$5M", "5 million", "**5** Thousand", r"5 \text{ million}", "3 and a half"],
            &["- 5", "--5", "x-5", "so—5", "minus 5", "-US$5", "CO2", "is.5", "so...5"],
            &["<5", "x > 5", "x>5", ">= 5", "±5", "not 5", "more than $5", "< -5"],
        ] {
            for text in texts {
                assert!(only_number(text).is_err(), "{text}: {:?}", only_number(text));
            }
        }
    }
}
