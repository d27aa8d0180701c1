//! Paths into a JSON value, such as `user.tags[0]`.

use serde_json::Value;

#[derive(Debug)]
pub struct Path(Vec<Step>);

#[derive(Debug)]
enum Step {
    /// After a dot. As in `from_data`, a number also leads into a list.
    Name(String),
    Key(String),
    Index(usize),
}

impl Path {
    pub fn parse(source: &str) -> Option<Self> {
        let rooted =
            source.strip_prefix('$').filter(|it| it.is_empty() || it.starts_with(['.', '[']));
        let dotted = format!(".{source}");
        let mut rest = rooted.unwrap_or(if source.starts_with('[') { source } else { &dotted });
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (step, after) = first_step(rest)?;
            steps.push(step);
            rest = after;
        }
        Some(Self(steps))
    }

    pub fn find<'a>(&self, document: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(document, |parent, step| match (step, parent) {
            (Step::Name(name), Value::Array(items)) => items.get(name.parse::<usize>().ok()?),
            (Step::Name(key) | Step::Key(key), _) => parent.get(key),
            (Step::Index(index), _) => parent.get(index),
        })
    }
}

fn first_step(text: &str) -> Option<(Step, &str)> {
    if let Some(rest) = text.strip_prefix('.') {
        let (name, rest) = rest.split_at(rest.find(['.', '[', ']']).unwrap_or(rest.len()));
        return (!name.is_empty()).then(|| (Step::Name(name.into()), rest));
    }
    let inside = text.strip_prefix('[')?;
    if inside.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(inside).into_iter();
        let key = strings.next()?.ok()?;
        return Some((Step::Key(key), inside[strings.byte_offset()..].strip_prefix(']')?));
    }
    let (index, rest) = inside.split_once(']')?;
    Some((Step::Index(index.parse().ok()?), rest))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_leads_to_one_value_or_to_none() {
        let document = json!({"a": {"b": [1, [2]], "0": 3}, "a.b]": 4, "$id": 5, "é x": null});
        for (path, value) in [
            ("a.b[0]", Some(json!(1))),
            ("$.a.b[1][0]", Some(json!(2))),
            ("a.b.1.0", Some(json!(2))),
            ("a.0", Some(json!(3))),
            (r#"["a.b]"]"#, Some(json!(4))),
            ("$id", Some(json!(5))),
            ("é x", Some(Value::Null)),
            ("$", Some(document.clone())),
            ("a[0]", None),
            ("a.b[2]", None),
            (r#"a.b["0"]"#, None),
            ("a.b[0].c", None),
        ] {
            assert_eq!(Path::parse(path).unwrap().find(&document), value.as_ref(), "{path}");
        }
    }

    #[test]
    fn a_malformed_path_is_refused() {
        for path in ["", "a.", "a..b", "a[", "a]", "a[]", "a[*]", "a[-1]", "a[0]b", r#"["a"#] {
            assert!(Path::parse(path).is_none(), "{path}");
        }
    }
}
