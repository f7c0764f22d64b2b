use serde::{Deserialize, Serialize};

use super::agent::words;
use super::is_default;
use crate::{AgentId, Author, Blob, RepoFile, Timestamp, text};

words!(
    /// What a journal entry is about.
    Logged {
        Fault = "fault",
        Start = "start",
        End = "end",
        Died = "died",
        Prompt = "prompt",
        Tool = "tool",
        Track = "track",
        Deny = "deny",
        Ask = "ask",
        Allow = "allow",
        Release = "release",
        Adopt = "adopt",
        Edit = "edit",
        Found = "found",
        Skip = "skip",
        Vanish = "vanish",
        Restore = "restore",
        Commit = "commit",
        Sweep = "sweep",
        Message = "message",
        Deliver = "deliver",
        Slow = "slow",
Drop = "drop",
Command = "command",
Workspace = "workspace",
Run = "run",
    }
);

/// One line of the journal. It never holds file contents or credentials.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    pub event: Logged,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<AgentId>,
    /// The id of the checkout that holds `path`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checkout: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<String>,
    /// Of a refusal or a message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: String,
    /// Set on every entry that records a version.
    #[serde(default, skip_serializing_if = "is_default")]
    pub author: Option<Author>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<Blob>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub replaced: Option<Blob>,
}

impl Entry {
    pub fn new(event: Logged, agent: Option<&AgentId>) -> Self {
        Self {
            time: Timestamp::now(),
            event,
            agent: agent.cloned(),
            ..Self::default()
        }
    }

    pub fn file(self, file: &RepoFile) -> Self {
        Self {
            checkout: file.checkout.id(),
            path: Some(file.path.clone()),
            ..self
        }
    }

    pub fn detail(self, detail: &str) -> Self {
        Self {
            detail: text::excerpt(detail, 500),
            ..self
        }
    }
}
