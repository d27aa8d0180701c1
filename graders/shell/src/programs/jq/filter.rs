//! Checks a jq filter against the functions that match jq 1.6, and redefines those that don't.

use super::input::canonical_number;
use crate::script::lists;

const KEYWORDS: &str =
    "and as catch def elif else end false foreach if label break null or reduce then true try";

const FUNCTIONS: &str = "IN add all any arrays ascii_downcase ascii_upcase booleans capture ceil empty \
    endswith env error explode first floor from_entries fromdate fromdateiso8601 fromjson getpath \
    group_by gsub halt_error has implode in input inputs isempty iterables join keys keys_unsorted last \
    leaf_paths length log ltrimstr map map_values match max max_by min min_by not now nth nulls numbers \
    objects path paths pow range recurse round rtrimstr scalars scan select setpath sort sort_by split \
    splits sqrt startswith strings sub test to_entries todate todateiso8601 tojson tostring transpose \
    type unique unique_by until utf8bytelength values walk while with_entries limit fabs";

const FORMATS: &str = "base64 base64d csv html json sh text tsv uri";

/// Where bashkit is more lenient or stricter than jq, by the names that need the definition.
const REDEFINITIONS: [(&str, &str); 7] = [
    (
        "contains inside",
        r#"def _contains($x): contains($x);
        def contains($x): if type == ($x | type) then _contains($x)
          else error("\(type) and \($x | type) cannot have their containment checked") end;
        def inside($x): . as $part | $x | contains($part);"#,
    ),
    (
        "flatten",
        r#"def flatten($depth): [.[] | if type == "array" and $depth > 0 then flatten($depth - 1)[] else . end];
        def flatten: flatten(1e9);"#,
    ),
    ("reverse", "def reverse: [.[length - 1 - range(0; length)]];"),
    (
        "index rindex indices",
        r#"def _indices($x): indices($x);
        def indices($x): if type == "array" or type == "string" then _indices($x) else .[$x] end;
        def index($x): indices($x) | .[0]; def rindex($x): indices($x) | .[-1];"#,
    ),
    (
        "tonumber",
        r#"def tonumber: if type == "number" then .
          elif type == "string" and test("^\\s*[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?\\s*$")
          then gsub("^\\s*[+]?|\\s"; "") | sub("^(?<sign>-?)0*(?<digits>[0-9]*)"; .sign + if .digits == "" then "0" else .digits end)
            | sub("[.]$"; "") | fromjson + 0
          else error("\(tojson) cannot be parsed as a number") end;"#,
    ),
    (
        "del",
        r#"def _without($key): if type == "object" then with_entries(select(.key != $key))
          elif . == null then . else del(.[$key]) end;
        def del(f): reduce ([path(f)] | unique | reverse[]) as $path (.;
          if $path == [] then null elif getpath($path[:-1]) == null then .
          else setpath($path[:-1]; getpath($path[:-1]) | _without($path[-1])) end);"#,
    ),
    (
        "INDEX",
        "def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
        def INDEX(key): INDEX(.[]; key);",
    ),
];

/// The filter to give to bashkit, or what is unsupported in `filter`.
pub fn adapt(filter: &str) -> Result<String, String> {
    let (text, names) = scan(filter)?;
    let count = |keyword| names.iter().filter(|name| **name == keyword).count();
    if count("if") != count("else") {
        return Err("`if` without `else`, which jq 1.6 rejects".into());
    }
    let mut needed = REDEFINITIONS.to_vec();
    needed.retain(|(defined, _)| names.iter().any(|name| lists(defined, name)));
    let declared: Vec<&str> = (filter.split("def ").skip(1))
        .flat_map(|definition| {
            definition.split(':').next().unwrap_or_default().split(|c| !is_name(c))
        })
        .collect();
    let is_known = |name: &str| {
        [KEYWORDS, FUNCTIONS].iter().any(|list| lists(list, name))
            || needed.iter().any(|(defined, _)| lists(defined, name))
            || declared.contains(&name)
    };
    if let Some(name) = names.iter().find(|name| !is_known(name)) {
        return Err(format!("the function `{name}`"));
    }
    let definitions: String = needed.iter().map(|(_, definition)| *definition).collect();
    Ok(format!("{definitions} {}", if text.trim().is_empty() { "." } else { &text }))
}

fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The filter with canonical numbers, and the functions and keywords that it uses.
fn scan(filter: &str) -> Result<(String, Vec<&str>), String> {
    let (mut text, mut names) = (String::new(), Vec::new());
    let mut open = Vec::new();
    let mut rest = filter;
    while let Some(first) = rest.chars().next() {
        let span = |is_part: fn(char) -> bool| {
            1 + rest[1..].find(|c| !is_part(c)).unwrap_or(rest.len() - 1)
        };
        let in_string = open.last() == Some(&'"');
        let mut length = first.len_utf8();
        let mut number = None;
        match first {
            '"' if in_string => drop(open.pop()),
            '\\' if in_string => {
                length += rest[1..].chars().next().map_or(0, char::len_utf8);
                open.extend(rest.starts_with("\\(").then_some('('));
            }
            _ if in_string => {}
            '"' | '(' | '[' | '{' => open.push(first),
            ')' | ']' | '}' => drop(open.pop()),
            '#' => length = span(|c| c != '\n'),
            '.' | '$' => length = span(is_name),
            '@' => {
                length = span(is_name);
                if !lists(FORMATS, &rest[1..length]) {
                    return Err(format!("the format `{}`", &rest[..length]));
                }
            }
            '0'..='9' => {
                length = span(|c| is_name(c) || c == '.');
                number = canonical_number(&rest[..length]);
            }
            _ if is_name(first) => {
                length = span(is_name);
                let is_key = open.last() == Some(&'{') && text.trim_end().ends_with(['{', ',']);
                names.extend((!is_key).then_some(&rest[..length]));
            }
            _ => {}
        }
        text += number.as_deref().unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    Ok((text, names))
}
