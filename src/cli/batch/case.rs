//! One case of a batch, from the keys or columns of its line.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::args::Rename;
use super::lines::Line;
use crate::text;

/// How the keys of a line become a case.
pub struct Shape {
    /// Those that mean something to this command.
    pub keys: &'static [&'static str],
    pub renames: Vec<Rename>,
    /// JSON: that of `--data`, to which a case's other columns are added.
    pub data: Option<String>,
}

/// Values stay as they were written, so that no long number is rounded.
pub struct Case<'a> {
    values: BTreeMap<&'static str, Cow<'a, RawValue>>,
    /// The keys that mean nothing here. One may be a misspelt `answer` or `dir`.
    pub ignored: Vec<String>,
    /// Its other keys became data, so none was left to warn of.
    pub is_mapped: bool,
}

impl Shape {
    pub fn case<'a>(&self, line: &'a Line) -> Result<Case<'a>> {
        let content = line.content.as_ref().map_err(|flaw| anyhow!("{flaw}"))?;
        let fields = parse(text::decode(content, "it")?.trim_end())?;
        let mut values = BTreeMap::new();
        let mut rest = IndexMap::new();
        let mut place = |name: &str, value: &'a RawValue, is_renamed: bool| {
            let is_meant = |key: &&&str| match line.is_from_table || is_renamed {
                true => key.eq_ignore_ascii_case(name),
                false => **key == name,
            };
            let is_taken = |key: &&&str| {
                self.renames.iter().any(|rename| rename.key.eq_ignore_ascii_case(key))
            };
            match self.keys.iter().find(is_meant).filter(|key| is_renamed || !is_taken(key)) {
                Some(key) => ensure!(
                    values.insert(*key, Cow::Borrowed(value)).is_none(),
                    "it has `{key}` twice"
                ),
                None => drop(rest.insert(name.trim_start_matches("data.").to_owned(), value)),
            }
            Ok(())
        };
        for (name, value) in &fields {
            if !self.renames.iter().any(|rename| rename.column == *name) {
                place(name, value, false)?;
            }
        }
        for Rename { key, column } in &self.renames {
            let value = find(&fields, column);
            place(key, value.with_context(|| format!("it has no `{column}` for --map"))?, true)?;
        }
        // An empty cell says nothing, except that an answer is empty.
        let is_absent = |key: &str, value: &RawValue| {
            value.get() == "null"
                || (line.is_from_table && key != "answer" && value.get() == "\"\"")
        };
        values.retain(|key, value| !is_absent(key, value));
        let is_mapped = line.is_from_table || !self.renames.is_empty();
        let is_ignored = |key: &&String| !is_mapped || ["graders", "rubric"].contains(&&***key);
        let ignored = rest.keys().filter(is_ignored).cloned().collect();
        let mut case = Case { values, ignored, is_mapped };
        if is_mapped {
            case.add_to_data(rest, self.data.as_deref(), line.is_from_table)?;
        }
        Ok(case)
    }
}

impl Case<'_> {
    pub fn json(&self, key: &str) -> Option<&RawValue> {
        self.values.get(key).map(|value| &**value)
    }

    pub fn text(&self, key: &str) -> Result<Option<String>> {
        let text = |value: &RawValue| {
            let flaw = match value.get().starts_with('"') {
                true => "holds half a surrogate pair",
                false => "is not a string; put it in quotes",
            };
            serde_json::from_str(value.get()).map_err(|_| anyhow!("its `{key}` {flaw}"))
        };
        self.json(key).map(text).transpose()
    }

    /// Sorted by key.
    pub fn values(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.values.iter().map(|(key, value)| (*key, &**value))
    }

    /// The real path of `dir`, which must lie under `base`.
    pub fn directory(&self, base: &Path) -> Result<Option<PathBuf>> {
        let Some(typed) = self.text("dir")? else { return Ok(None) };
        let name = text::one_line(&typed, 200);
        let real = base.join(typed).canonicalize();
        let real = real.with_context(|| format!("cannot enter its `dir`, {name}"))?;
        ensure!(real.starts_with(base), "its `dir`, {name}, lies outside the current folder");
        ensure!(real.is_dir(), "its `dir`, {name}, is not a folder");
        Ok(Some(real))
    }

    /// A `data` that is no object becomes one more key of the data.
    fn add_to_data(
        &mut self,
        more: IndexMap<String, &RawValue>,
        usual: Option<&str>,
        is_text: bool,
    ) -> Result<()> {
        let cell = if is_text { self.text("data")? } else { None };
        let own = self.json("data");
        if more.is_empty() && cell.is_none() {
            return Ok(());
        }
        let mut data: IndexMap<String, &RawValue> = match own {
            Some(own) => serde_json::from_str(cell.as_deref().unwrap_or(own.get()))
                .unwrap_or_else(|_| [("data".to_owned(), own)].into()),
            None => usual.and_then(|usual| serde_json::from_str(usual).ok()).unwrap_or_default(),
        };
        data.extend(more);
        let data = serde_json::value::to_raw_value(&data)?;
        self.values.insert("data", Cow::Owned(data));
        Ok(())
    }
}

/// The value at a key or, with dots, inside one.
pub fn look_up<'a>(json: &'a str, path: &str) -> Option<&'a RawValue> {
    if let Ok(Fields(fields)) = serde_json::from_str(json) {
        return find(&fields, path);
    }
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    let (index, rest) = path.split_once('.').map_or((path, None), |(a, b)| (a, Some(b)));
    let item = *items.get(index.parse::<usize>().ok()?)?;
    rest.map_or(Some(item), |rest| look_up(item.get(), rest))
}

fn find<'a>(fields: &[(String, &'a RawValue)], path: &str) -> Option<&'a RawValue> {
    let get = |key: &str| fields.iter().find(|(name, _)| name == key).map(|(_, value)| *value);
    get(path).or_else(|| {
        let (key, rest) = path.split_once('.')?;
        look_up(get(key)?.get(), rest)
    })
}

fn parse(json: &str) -> Result<Vec<(String, &RawValue)>> {
    ensure!(
        json.trim_start().starts_with('{'),
        "it is not a JSON object; write each case on one line, as {{\"id\": …, \"answer\": …}}, or name a table .csv"
    );
    serde_json::from_str(json).map(|Fields(fields)| fields).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        anyhow!("it is not valid JSON: {cause} at column {}", error.column())
    })
}

/// Unlike a map, it still shows a key that is given twice.
struct Fields<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
