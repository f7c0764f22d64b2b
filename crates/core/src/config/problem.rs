//! What can be wrong with configuration.

use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::sys::text;

/// Something that the user must be told about their configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// A file with its line, or a variable.
    pub source: String,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            text::plain(&self.source),
            text::excerpt(&self.cause, 600)
        )
    }
}

/// Why a value was not applied.
pub(super) enum Rejected {
    UnknownKey,
    Invalid(String),
    /// It would loosen protection, and comes from a file that is not trusted.
    Untrusted,
}

/// Converts a value to the type of its key. The error names types as a user knows them.
pub(super) fn convert<T: DeserializeOwned>(value: Value) -> Result<T, Rejected> {
    serde_json::from_value(value).map_err(|error| {
        let cause = error
            .to_string()
            .replace("u64", "a whole number, 0 or more")
            .replace("a sequence", "a list");
        Rejected::Invalid(cause)
    })
}

/// Finds the candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The last part weighs most, so that a right name in the wrong section is near too.
    candidates.into_iter().min_by_key(|candidate| {
        3 * strsim::levenshtein(last_part(word), last_part(candidate))
            + strsim::levenshtein(word, candidate)
    })
}

fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

/// Says that a key is unknown, and suggests the nearest known one.
pub(super) fn unknown_key<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let suggestion = nearest(key, known).unwrap_or_default();
    format!("unknown key `{key}`; did you mean `{suggestion}`?")
}
