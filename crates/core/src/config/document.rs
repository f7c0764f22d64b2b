//! A TOML file as a flat list of keys, each with its line.

use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use crate::sys::text;

/// A syntax error's line, and its cause.
type SyntaxError = (usize, String);

/// One key of a file, such as `security.allow_paths`, with its value.
#[derive(Debug, PartialEq)]
pub(super) struct Item {
    pub(super) key: String,
    pub(super) line: usize,
    pub(super) value: Value,
}

/// Parses a whole TOML document into JSON's types. The error is a line and a cause.
pub fn parse_toml(source: &str) -> Result<Value, SyntaxError> {
    Ok(to_json(&DeValue::Table(parse_table(source)?)))
}

/// Parses a document into its keys, in the order of the file.
pub(super) fn parse(source: &str) -> Result<Vec<Item>, SyntaxError> {
    let mut items = Vec::new();
    flatten(&parse_table(source)?, "", source, &mut items);
    items.sort_by_cached_key(|item| item.line);
    Ok(items)
}

/// Parses an environment variable's value: as TOML if it is valid, and else as a string.
pub(super) fn parse_value(source: &str) -> Value {
    match DeValue::parse(source) {
        Ok(value) => to_json(value.get_ref()),
        Err(_) => Value::from(source),
    }
}

fn parse_table(source: &str) -> Result<DeTable<'_>, SyntaxError> {
    match DeTable::parse(source) {
        Ok(table) => Ok(table.into_inner()),
        Err(error) => {
            let offset = error.span().map_or(0, |span| span.start);
            Err((text::line_at(source, offset), error.message().to_owned()))
        }
    }
}

/// Adds a table's keys to `items`. Each table of an array of tables becomes an item of its own.
fn flatten(table: &DeTable, prefix: &str, source: &str, items: &mut Vec<Item>) {
    for (name, value) in table {
        let key = format!("{prefix}{}", name.get_ref());
        let item_at = |offset: usize, value: &DeValue| Item {
            key: key.clone(),
            line: text::line_at(source, offset),
            value: to_json(value),
        };

        match value.get_ref() {
            DeValue::Table(inner) => flatten(inner, &format!("{key}."), source, items),
            DeValue::Array(tables)
                if tables
                    .first()
                    .is_some_and(|first| first.get_ref().is_table()) =>
            {
                for table in tables {
                    items.push(item_at(table.span().start, table.get_ref()));
                }
            }
            other => items.push(item_at(name.span().start, other)),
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
        DeValue::Array(items) => items.iter().map(|item| to_json(item.get_ref())).collect(),
        DeValue::Table(table) => {
            let mut fields = Map::new();
            for (name, value) in table {
                fields.insert(name.get_ref().to_string(), to_json(value.get_ref()));
            }
            Value::Object(fields)
        }
    }
}
