//! Reads YAML strictly, with errors that name the file, the line and the nearest valid key.

use std::fmt::{self, Display};
use std::marker::PhantomData;

use anyhow::{Result, anyhow};
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, MessageFormatter, Spanned, UserMessageFormatter};

use crate::text;

/// A mistake at a line of a file.
pub struct Mistake {
    pub line: u64,
    pub message: String,
}

pub fn parse<T: DeserializeOwned>(source: &str, file: impl Display) -> Result<T> {
    try_parse(source).map_err(|Mistake { line, message }| {
        let lines = try_parse::<KeyLines>(source).unwrap_or_default();
        match lines.key_at(line).filter(|_| !message.contains("key `")) {
            Some(key) => anyhow!("{file}:{line}: `{}`: {message}", text::one_line(key, 80)),
            None => anyhow!("{file}:{line}: {message}"),
        }
    })
}

pub fn try_parse<T: DeserializeOwned>(source: &str) -> Result<T, Mistake> {
    let options = serde_saphyr::options! {
        // `no` and `on` are words, as in YAML 1.2.
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_total_scalar_bytes: 4 * text::MAX_DOCUMENT as usize },
    };
    serde_saphyr::from_str_with_options(source, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line().max(1));
        let typed = source.lines().nth(line as usize - 1).unwrap_or_default();
        let hint = if typed.contains('\u{a0}') { "; the line has a no-break space" } else { "" };
        Mistake { line, message: explain(&error) + hint }
    })
}

fn explain(error: &Error) -> String {
    let too_deep = || "it is nested more than 64 levels deep".to_owned();
    match error.without_snippet() {
        Error::AliasError { error, .. } => explain(error),
        Error::SerdeUnknownField { field, expected, .. } => unknown_key(field, expected),
        Error::DuplicateMappingKey { key, .. } => {
            format!("the key `{}` is given twice", key.as_deref().unwrap_or_default())
        }
        Error::MultipleDocuments { .. } => "it holds more than one document; remove `---`".into(),
        Error::InvalidBooleanStrict { .. } => "expected true or false".into(),
        Error::InvalidScalar { .. } => "expected a number that fits, without quotes".into(),
        Error::Unexpected { expected: "mapping start", .. } => "expected `KEY: VALUE` pairs".into(),
        Error::UnknownAnchor { .. } => "quote a value that starts with `*`".into(),
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. } => {
            "it holds too many values, counting those that aliases repeat".into()
        }
        other => match UserMessageFormatter.format_message(other) {
            message if message.contains("recursion limit") => too_deep(),
            message => message.into_owned(),
        },
    }
}

pub fn unknown_key(key: &str, valid: &[&str]) -> String {
    let nearest = text::nearest(key, valid.iter().copied()).unwrap_or_default();
    format!("unknown key `{}`; the nearest valid key is `{nearest}`", text::one_line(key, 80))
}

/// A value that is either text or a mapping. Unlike an untagged enum, it keeps the mapping's own
/// error and its line.
#[derive(Clone, Debug, schemars::JsonSchema)]
#[serde(untagged)]
pub enum TextOr<T> {
    Text(String),
    Mapping(Box<T>),
}

impl<T> From<&str> for TextOr<T> {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = TextOr<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("text or a mapping")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(text.into())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Box::deserialize(MapAccessDeserializer::new(map)).map(TextOr::Mapping)
            }
        }
        deserializer.deserialize_any(Either(PhantomData))
    }
}

/// Reads a list, or a single item in place of one.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    struct Items<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list")
        }

        fn visit_unit<E>(self) -> Result<Vec<T>, E> {
            Ok(Vec::new())
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            T::deserialize(StrDeserializer::new(text)).map(|item| vec![item])
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map)).map(|item| vec![item])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(items))
        }
    }
    deserializer.deserialize_any(Items(PhantomData))
}

/// The line of each key in a document, at any depth. A list item's key is its index.
#[derive(Default)]
pub struct KeyLines(Vec<(String, u64, KeyLines)>);

impl KeyLines {
    /// The line of the key at `path`, or of the nearest key above it that exists.
    pub fn line(&self, path: &[&str]) -> Option<u64> {
        let (first, rest) = path.split_first()?;
        let (_, line, inner) = self.0.iter().find(|(key, ..)| key == first)?;
        inner.line(rest).or(Some(*line))
    }

    /// The first named key on a line.
    fn key_at(&self, wanted: u64) -> Option<&str> {
        self.0.iter().find_map(|(key, line, inner)| {
            let is_named = key.parse::<usize>().is_err();
            if *line == wanted && is_named { Some(&**key) } else { inner.key_at(wanted) }
        })
    }
}

impl<'de> Deserialize<'de> for KeyLines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! without_keys {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for KeyLines {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, inner)) = map.next_entry::<Spanned<String>, _>()? {
            self.0.push((key.value, key.referenced.line(), inner));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.push((self.0.len().to_string(), item.referenced.line(), item.value));
        }
        Ok(self)
    }

    without_keys!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}
