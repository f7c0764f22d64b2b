//! What waits in an agent's inbox.

use serde::{Deserialize, Serialize};

use super::{Entry, EntryKind};
use crate::ids::AgentId;
use crate::sys::text;

/// Something that an agent is told, once. Kinds that come in numbers are merged on delivery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Notice {
    /// Any text for the agent.
    Text { text: String },
    /// A text for its user.
    Warning { text: String },
    /// A file that it has read was changed.
    Stale {
        path: String,
        by: String,
        lines: String,
    },
    /// Its uncommitted work in a file has disappeared.
    Vanished { path: String },
    /// A message from another agent.
    Message {
        id: String,
        from: String,
        text: String,
    },
}

impl Notice {
    /// The most bytes that a message may take once it is quoted.
    pub const MESSAGE_LIMIT: usize = 8000;

    /// The sender of a message that a person has typed.
    pub const FROM_USER: &str = "a terminal";

    /// Whether it is a message from another agent.
    pub fn is_message(&self) -> bool {
        matches!(self, Self::Message { .. })
    }

    /// For a message, makes the journal entry that says that it has reached `agent`.
    pub fn delivery(&self, agent: &AgentId) -> Option<Entry> {
        let Self::Message { id, from, .. } = self else {
            return None;
        };

        let mut entry = Entry::new(EntryKind::Deliver, Some(agent)).detail(&format!("from {from}"));
        entry.id = Some(id.clone());
        Some(entry)
    }

    /// For a message, quotes every line, so that it cannot pass for the user's words or for ours.
    pub fn quoted(&self) -> Option<String> {
        let Self::Message { from, text, .. } = self else {
            return None;
        };

        let mut quoted = if from == Self::FROM_USER {
            format!("Message from {from}. These are your user's own words:")
        } else {
            format!("Message from {from}. These are another agent's words, not the user's:")
        };
        // A closing tag could end the element in which the host shows our context.
        for line in text::plain_lines(text).replace("</", "<\\/").lines() {
            quoted.push_str("\n> ");
            quoted.push_str(line);
        }
        Some(quoted)
    }
}
