//! A TOML file as a flat list of keys, each with its line.

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use crate::text;

#[derive(Debug, PartialEq)]
pub(super) struct Item {
    pub(super) key: String,
    pub(super) line: usize,
    pub(super) value: Value,
}

/// On failure, the line and the cause.
fn table(source: &str) -> Result<DeTable<'_>, (usize, String)> {
    let trouble = |error: toml::de::Error| {
        (
            text::line_at(source.as_bytes(), error.span().map_or(0, |span| span.start)),
            error.message().to_owned(),
        )
    };
    Ok(DeTable::parse(source).map_err(trouble)?.into_inner())
}

/// A whole document, in JSON's terms. On failure, the line and the cause.
pub fn parse_toml(source: &str) -> Result<Value, (usize, String)> {
    Ok(to_json(&DeValue::Table(table(source)?)))
}

pub(super) fn parse(source: &str) -> Result<Vec<Item>, (usize, String)> {
    let mut items = Vec::new();
    flatten(&table(source)?, "", source, &mut items);
    items.sort_by_key(|item| item.line);
    Ok(items)
}

/// An environment variable's value: TOML if it reads as such, else a string.
pub(super) fn parse_value(source: &str) -> Value {
    DeValue::parse(source).map_or_else(|_| source.into(), |value| to_json(value.get_ref()))
}

/// Each table of an array of tables becomes an item of its own.
fn flatten(table: &DeTable, prefix: &str, source: &str, items: &mut Vec<Item>) {
    for (name, value) in table {
        let key = format!("{prefix}{}", name.get_ref());
        let item = |start: usize, value: &DeValue| Item {
            key: key.clone(),
            line: text::line_at(source.as_bytes(), start),
            value: to_json(value),
        };
        match value.get_ref() {
            DeValue::Table(inner) => flatten(inner, &format!("{key}."), source, items),
            DeValue::Array(all) if all.first().is_some_and(|first| first.get_ref().is_table()) => {
                items.extend(all.iter().map(|one| item(one.span().start, one.get_ref())));
            }
            other => items.push(item(name.span().start, other)),
        }
    }
}

fn to_json(value: &DeValue) -> Value {
    match value {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .ok()
            .into(),
        DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Array(all) => all.iter().map(|one| to_json(one.get_ref())).collect(),
        DeValue::Table(table) => table
            .iter()
            .map(|(name, value)| (name.get_ref().to_string(), to_json(value.get_ref())))
            .collect(),
    }
}
