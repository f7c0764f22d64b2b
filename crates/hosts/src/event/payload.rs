//! A host's JSON payload, parsed once.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use maestro_core::Digest;
use serde::Deserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// These can hold whole files, so they are only parsed for whoever asks.
const LARGE_FIELDS: [&str; 3] = ["tool_response", "tool_result", "tool_calls"];

/// The fields of a payload. Unknown ones are kept: the format is not ours.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Payload {
    source: String,
    fields: Map<String, Value>,
    /// The large fields, each with its place in `source`.
    large_fields: Vec<(String, Range<usize>)>,
    whole: OnceCell<Value>,
}

impl Payload {
    /// Parses a JSON object. An error never quotes it, because it may hold anything.
    pub fn parse(source: String) -> Result<Self> {
        ensure!(!source.trim().is_empty(), "the payload is empty");
        ensure!(
            source.trim_start().starts_with('{'),
            "the payload is not a JSON object"
        );

        if let Ok(payload) = read_fields(&source) {
            return Ok(Self { source, ..payload });
        }

        let source = mend_surrogates(&source);
        match read_fields(&source) {
            Ok(payload) => Ok(Self { source, ..payload }),
            Err(error) => Err(anyhow!(
                "the payload is malformed ({:?} error at column {})",
                error.classify(),
                error.column()
            )),
        }
    }

    /// Makes the payload that a host would have sent, from a JSON object without large fields.
    pub(crate) fn from_object(object: Value) -> Self {
        Self {
            source: object.to_string(),
            fields: object.as_object().cloned().unwrap_or_default(),
            ..Self::default()
        }
    }

    /// A field's value. A missing one is null.
    pub(crate) fn get(&self, name: &str) -> &Value {
        self.fields.get(name).unwrap_or(&Value::Null)
    }

    /// A field's text, unless that is missing or empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).as_str().filter(|text| !text.is_empty())
    }

    /// Takes a field out, to spare a copy.
    pub(crate) fn take(&mut self, name: &str) -> Value {
        self.fields.remove(name).unwrap_or_default()
    }

    /// Sets a field.
    pub(crate) fn set(&mut self, name: &str, value: Value) {
        self.fields.insert(name.to_owned(), value);
    }

    /// Reads what `T` needs from one of the large fields. `None` if it has another shape.
    pub(crate) fn large_field<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let (_, range) = self.large_fields.iter().find(|(known, _)| known == name)?;
        serde_json::from_str(&self.source[range.clone()]).ok()
    }

    /// What a command has printed: as its failure, as its two streams, or as one text.
    pub(super) fn command_output(&self) -> String {
        // An adapter sets `tool_response` where its host has the text elsewhere.
        if let Some(text) = self.text("error").or(self.text("tool_response")) {
            return text.to_owned();
        }
        match self.large_field("tool_response") {
            Some(Value::String(text)) => text,
            Some(streams) => ["stdout", "stderr"]
                .map(|name| streams[name].as_str().unwrap_or_default())
                .join("\n"),
            None => String::new(),
        }
    }

    /// Whether its JSON has this text anywhere. That is much cheaper than parsing the large fields.
    pub fn contains(&self, text: &str) -> bool {
        memchr::memmem::find(self.source.as_bytes(), text.as_bytes()).is_some()
    }

    /// All fields, the large ones too.
    pub fn to_json(&self) -> &Value {
        self.whole.get_or_init(|| {
            let mut fields = self.fields.clone();
            for (name, _) in &self.large_fields {
                fields.insert(name.clone(), self.large_field(name).unwrap_or_default());
            }
            Value::Object(fields)
        })
    }

    /// Its JSON as the host has sent it.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Tells this payload from any other.
    pub fn digest(&self) -> Digest {
        Digest::of(self.source.as_bytes())
    }
}

/// Parses `source` into a payload that does not own it yet.
fn read_fields(source: &str) -> serde_json::Result<Payload> {
    let mut deserializer = serde_json::Deserializer::from_str(source);
    let payload = deserializer.deserialize_map(FieldReader { source })?;
    deserializer.end()?;
    Ok(payload)
}

struct FieldReader<'a> {
    source: &'a str,
}

impl<'a> Visitor<'a> for FieldReader<'a> {
    type Value = Payload;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Payload, A::Error> {
        let mut payload = Payload::default();
        while let Some(name) = map.next_key::<String>()? {
            if LARGE_FIELDS.contains(&name.as_str()) {
                let json = map.next_value::<&RawValue>()?.get();
                let start = json.as_ptr().addr() - self.source.as_ptr().addr();
                payload.large_fields.push((name, start..start + json.len()));
            } else {
                payload.fields.insert(name, map.next_value()?);
            }
        }
        Ok(payload)
    }
}

/// Replaces escapes of half a character. JavaScript can cut a string there and still write it as
/// JSON.
fn mend_surrogates(json: &str) -> String {
    const HIGH: Range<u16> = 0xd800..0xdc00;
    const LOW: Range<u16> = 0xdc00..0xe000;
    let escaped_unit =
        |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();

    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        mended.push_str(&rest[..backslash]);
        rest = &rest[backslash..];

        let length = match escaped_unit(rest) {
            Some(unit)
                if HIGH.contains(&unit)
                    && escaped_unit(&rest[6..]).is_some_and(|next| LOW.contains(&next)) =>
            {
                12
            }
            Some(unit) if HIGH.contains(&unit) || LOW.contains(&unit) => {
                mended.push_str("\\ufffd");
                rest = &rest[6..];
                continue;
            }
            _ => rest.chars().take(2).map(char::len_utf8).sum(),
        };
        mended.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROMPT: &str = r#"{"session_id":"s","prompt":"a\ud83d \ud83d\ude00\\ud83d"}"#;

    #[test]
    fn half_a_character_does_not_cost_the_event() {
        let payload = Payload::parse(PROMPT.to_owned()).unwrap();

        assert_eq!(payload.text("prompt"), Some("a\u{fffd} 😀\\ud83d"));
    }

    #[test]
    fn a_payload_that_is_cut_anywhere_is_an_error_and_not_a_panic() {
        for end in 0..PROMPT.len() {
            assert!(Payload::parse(PROMPT[..end].to_owned()).is_err(), "{end}");
        }
    }

    #[test]
    fn the_whole_payload_has_its_large_fields() {
        let json = serde_json::json!({ "a": 1, "tool_response": { "text": ["é"] }, "z": null });

        assert_eq!(
            *Payload::parse(format!(" {json:#}\n")).unwrap().to_json(),
            json
        );
    }
}
