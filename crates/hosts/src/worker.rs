//! What a headless worker prints, in the same terms for every host.

use std::collections::HashMap;

use maestro_core::AgentId;
use serde_json::Value;

/// Words by which the hosts describe an API error that has no status code.
const TEMPORARY_ERRORS: [&str; 7] = [
    "overloaded",
    "high demand",
    "rate limit",
    "connection",
    "unable to connect",
    "timed out",
    "disconnected",
];

/// Something that a worker has just done.
#[derive(Debug, PartialEq)]
pub enum Activity {
    /// It has called a tool, on a file or with a command.
    Step {
        tool: String,
        detail: String,
    },
    Progress {
        percent: u8,
        phase: String,
    },
}

impl Activity {
    pub(crate) fn step(tool: &str, detail: &str) -> Self {
        Self::Step {
            tool: tool.to_owned(),
            detail: maestro_core::text::first_line(detail).to_owned(),
        }
    }

    /// The progress through a list of tasks. An empty list tells none.
    pub(crate) fn progress(done: usize, total: usize, phase: &str) -> Option<Self> {
        let percent = (done * 100).checked_div(total)?.min(100);
        Some(Self::Progress {
            percent: percent as u8,
            phase: phase.to_owned(),
        })
    }
}

/// Why a worker's host gave up.
#[derive(Debug, PartialEq)]
pub struct WorkerError {
    pub message: String,
    /// It is an API error that a later try may not meet.
    pub is_temporary: bool,
}

impl WorkerError {
    pub(crate) fn permanent(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            is_temporary: false,
        }
    }

    /// Reads an error that the host gives only as text.
    pub(crate) fn parse(message: &str) -> Self {
        let lowercase = message.to_lowercase();
        // Colons and dots stay inside a word, so that a port is not taken for a status.
        let status = lowercase
            .split(|c: char| !c.is_ascii_alphanumeric() && c != ':' && c != '.')
            .filter_map(|word| word.trim_matches([':', '.']).parse::<u16>().ok())
            .find(|number| (400..600).contains(number));

        let is_temporary = match status {
            Some(status) => matches!(status, 408 | 429 | 500..),
            None => TEMPORARY_ERRORS
                .iter()
                .any(|words| lowercase.contains(words)),
        };
        Self {
            message: message.to_owned(),
            is_temporary,
        }
    }
}

/// What a worker's output has told so far.
#[derive(Default)]
pub struct WorkerStream {
    pub session: Option<AgentId>,
    /// Its latest words, which at the end are its result.
    pub answer: String,
    pub error: Option<WorkerError>,
    pub cost_usd: Option<f64>,
    /// Calls that succeeded, not counting to-do lists and progress reports.
    pub successes: usize,
    /// Each call that was denied, in a few words.
    pub denied: Vec<String>,
    pub has_written: bool,

    /// The calls that await their results, by id.
    pub(crate) open_calls: HashMap<String, OpenCall>,
    pub(crate) tasks_created: usize,
    pub(crate) tasks_completed: usize,
}

#[derive(PartialEq)]
pub(crate) enum OpenCall {
    Edit,
    Other,
}

impl WorkerStream {
    /// Remembers the first session id that the output names.
    pub(crate) fn note_session(&mut self, id: &Value) {
        if self.session.is_none() {
            self.session = id.as_str().map(AgentId::new);
        }
    }
}

/// The line that `maestro progress` prints. In a sandbox, that is its only way to the supervisor.
pub fn progress_line(percent: u8, phase: &str) -> String {
    format!("Progress: {percent}% {phase}")
}

/// Reads a [`progress_line`].
pub(crate) fn parse_progress_line(line: &str) -> Option<Activity> {
    let (percent, phase) = line.strip_prefix("Progress: ")?.split_once('%')?;
    Some(Activity::Progress {
        percent: percent.parse().ok()?,
        phase: phase.trim().to_owned(),
    })
}

/// A JSON value's text. Anything else has none.
pub(crate) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON value's items. Anything else has none.
pub(crate) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_overloaded_or_unreachable_api_is_temporary() {
        for (message, expected) in [
            ("API Error: 529 overloaded", true),
            ("last status: 429 Too Many Requests", true),
            ("stream disconnected before completion", true),
            ("API Error: 401 connection is not authorised", false),
            ("Connection refused by api.example.com:443", true),
            ("{\"status\":401,\"error\":\"connection\"}", false),
            ("Prompt is too long", false),
        ] {
            assert_eq!(
                WorkerError::parse(message).is_temporary,
                expected,
                "{message}"
            );
        }
    }
}
