//! What is to be told to a Maestro server.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::agent::words;
use super::is_default;
use crate::{AgentId, Digest, ProcessId, Record, Role, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub time: Timestamp,
    pub news: News,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    Start {
        project: Option<String>,
        tasks: Vec<String>,
        role: Role,
        model: Option<String>,
        manifest: Option<Value>,
    },
    File(String),
    NeedsInput {
        message: String,
        source: String,
    },
    Working,
    End {
        failed: bool,
        code: i32,
    },
}

words!(Phase { Unreported = "unreported", Started = "started", Ended = "ended" });

/// One session on one server. Its reports wait in the outbox, under the same key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reporting {
    pub url: String,
    pub session: String,
    pub phase: Phase,
    pub needs_input: bool,
    /// The host session that it is. Others that inherit its variables are not.
    pub owner: Option<(AgentId, ProcessId)>,
    /// The `maestro ... init` that will report its end.
    pub init: Option<ProcessId>,
    /// The server refuses the base contract's bodies.
    pub strict: bool,
    /// The id that a strict server gave it, in place of ours.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alias: Option<String>,
    /// Only a process that has the token can send for it, because a token is never stored.
    pub has_token: bool,
    /// How many bytes of its outbox are dealt with.
    pub cursor: u64,
    /// Tries that have failed in a row, and the cause of the last.
    pub failures: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: String,
    /// When somebody last wanted a try at once.
    pub urged: Timestamp,
    /// The outbox has been full since it was last empty.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overflowed: bool,
}

impl Record for Reporting {
    const FOLDER: &str = "reporting";
}

impl Reporting {
    pub fn key(&self) -> String {
        Digest::of_parts(&[self.url.as_bytes(), self.session.as_bytes()]).to_string()
    }

    /// The sender's duty.
    pub fn duty(key: &str) -> String {
        format!("send-{key}")
    }
}
