//! The journal's entries.

use serde::{Deserialize, Serialize};

use super::{Author, Blob, is_default};
use crate::checkout::RepoFile;
use crate::ids::{AgentId, CheckoutId};
use crate::named_enum::named_enum;
use crate::sys::text;
use crate::sys::time::Timestamp;

named_enum! {
    /// What a journal entry is about.
    EntryKind {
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
        Discard = "discard",
        Undo = "undo",
        Commit = "commit",
        Branch = "branch",
        Sync = "sync",
        Sweep = "sweep",
        Message = "message",
        Deliver = "deliver",
        Slow = "slow",
        Drop = "drop",
        Command = "command",
        Workspace = "workspace",
        Run = "run",
    }
}

/// One line of the journal. It never holds file contents or credentials.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    pub event: EntryKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<AgentId>,
    #[deprecated = "use `checkout()`"]
    #[serde(default, skip_serializing_if = "is_default")]
    pub checkout: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: Option<String>,
    /// The rule that refused, or that met a fault.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<String>,
    /// The id of a refusal, a message or a restore.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: String,
    /// Set on every entry that records a version.
    #[serde(default, skip_serializing_if = "is_default")]
    pub author: Option<Author>,
    /// The file's content after the change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<Blob>,
    /// The file's content before the change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replaced: Option<Blob>,
    /// When a change that was found later had been made.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed: Option<Timestamp>,
    /// For an undo, the time from which it takes back its author's changes to the file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub since: Option<Timestamp>,
}

impl Entry {
    /// How the detail of a tool call ends if that has failed.
    pub const FAILED_SUFFIX: &str = " (failed)";

    /// An entry for something that happens now.
    pub fn new(event: EntryKind, agent: Option<&AgentId>) -> Self {
        Self {
            time: Timestamp::now(),
            event,
            agent: agent.cloned(),
            ..Self::default()
        }
    }

    /// Says which file it is about.
    pub fn file(mut self, file: &RepoFile) -> Self {
        self.checkout = file.checkout.checkout_id().into();
        self.path = Some(file.path.clone());
        self
    }

    /// Adds a description, shortened and with credentials masked.
    pub fn detail(mut self, detail: &str) -> Self {
        self.detail = text::excerpt(detail, 500);
        self
    }

    /// The checkout of the file that it is about.
    pub fn checkout(&self) -> Option<CheckoutId> {
        self.path.as_ref()?;
        Some(CheckoutId::new(&self.checkout))
    }

    /// When it happened, which for a change that was found is before it was recorded.
    pub fn happened(&self) -> Timestamp {
        self.changed.unwrap_or(self.time)
    }

    /// Whether it records a deny or an ask.
    pub fn is_refusal(&self) -> bool {
        matches!(self.event, EntryKind::Deny | EntryKind::Ask)
    }
}
