//! JSON input as jq 1.6 reads it.

use serde::de::IgnoredAny;

/// A number as jq 1.6 prints it. It keeps only a double, so `1.0` and `1` are the same.
pub fn canonical_number(token: &str) -> Option<String> {
    let is_numeric = token.bytes().all(|byte| b"0123456789+-.eE".contains(&byte));
    let number = token.parse::<f64>().ok().filter(|number| is_numeric && number.is_finite())?;
    Some(if number.abs() < 1e17 { number.to_string() } else { format!("{number:e}") })
}

/// `json` with every number made canonical.
pub fn canonical(json: &str) -> String {
    let mut result = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => {
                let mut escaped = false;
                let close = rest.bytes().skip(1).position(|byte| {
                    let closes = byte == b'"' && !escaped;
                    escaped = byte == b'\\' && !escaped;
                    closes
                });
                close.map_or(rest.len(), |close| close + 2)
            }
            _ => (rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)))
                .unwrap_or(rest.len())
                .max(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length);
        result += canonical_number(token).as_deref().unwrap_or(token);
        rest = after;
    }
    result
}

/// Leaves only the values before the first syntax error, and returns that error.
pub fn cut_at_error(json: &mut String) -> Result<Option<String>, &'static str> {
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>();
    let Some(error) = values.find_map(Result::err) else {
        return Ok(None);
    };
    let valid = values.byte_offset();
    let rest = json[valid..].to_ascii_lowercase();
    let mut words = rest.split(|c: char| !c.is_ascii_alphabetic());
    if words.any(|word| matches!(word, "nan" | "inf" | "infinity")) {
        return Err("NaN and Infinity");
    }
    json.truncate(valid);
    Ok(Some(error.to_string()))
}
