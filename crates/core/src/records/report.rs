//! What is to be reported to a Maestro server.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Record, Role, is_default};
use crate::ids::AgentId;
use crate::named_enum::named_enum;
use crate::sys::digest::Digest;
use crate::sys::liveness::ProcessId;
use crate::sys::time::Timestamp;

/// One report in a session's outbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub time: Timestamp,
    /// What it says.
    pub news: ReportKind,
}

/// What has happened to a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReportKind {
    Start {
        project: Option<String>,
        tasks: Vec<String>,
        role: Role,
        model: Option<String>,
        manifest: Option<Value>,
    },
    /// It has changed this file.
    File(String),
    /// It waits for its user.
    NeedsInput {
        message: String,
        source: String,
    },
    /// It has begun the task with this id.
    TaskStarted(String),
    /// It no longer waits.
    Working,
    End {
        failed: bool,
        code: i32,
    },
}

named_enum! {
    /// The last of a session's start and end that has been queued.
    SessionPhase {
        Unreported = "unreported",
        Started = "started",
        Ended = "ended",
    }
}

/// One session on one server. Its reports wait in the outbox, under the same key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReportedSession {
    pub url: String,
    /// The value of `MAESTRO_SESSION_ID`.
    pub session: String,
    pub phase: SessionPhase,
    pub needs_input: bool,
    /// Why it last began to wait, or `working`, and when that was queued.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_state: Option<(String, Timestamp)>,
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
    /// How many tries have failed in a row.
    pub failures: u32,
    /// Why the last try failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: String,
    /// When an immediate retry was last requested.
    pub urged: Timestamp,
    /// The outbox has been full since it was last empty.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overflowed: bool,
}

impl Record for ReportedSession {
    const FOLDER: &str = "reporting";
}

impl ReportedSession {
    /// The key of this record, and of its outbox.
    pub fn key(&self) -> String {
        Digest::of_parts(&[self.url.as_bytes(), self.session.as_bytes()]).to_string()
    }

    /// The name of the lease that the sender for this key holds.
    pub fn sender_lease(key: &str) -> String {
        format!("send-{key}")
    }

    /// Why its reports still wait.
    pub fn cause_of_delay(&self) -> &str {
        if self.failures == 0 {
            "the server has not answered yet"
        } else {
            &self.cause
        }
    }
}
