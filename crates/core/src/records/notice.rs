use serde::{Deserialize, Serialize};

use crate::{Entry, Logged};

/// Something that an agent is told, once. Kinds that come in numbers are merged on delivery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Notice {
    Text {
        text: String,
    },
    /// For its user.
    Warning {
        text: String,
    },
    /// A file that it has read was changed.
    Stale {
        path: String,
        by: String,
        lines: String,
    },
    /// Its uncommitted work in a file has disappeared.
    Vanished {
        path: String,
    },
    Message {
        id: String,
        from: String,
        text: String,
    },
}

impl Notice {
    /// The most bytes that a message may take once it is quoted.
    pub const MESSAGE_LIMIT: usize = 8000;

    /// For a message, the journal's word that it has reached `agent`.
    pub fn delivery(&self, agent: &crate::AgentId) -> Option<Entry> {
        let Self::Message { id, from, .. } = self else {
            return None;
        };
        Some(Entry {
            id: Some(id.clone()),
            ..Entry::new(Logged::Deliver, Some(agent)).detail(&format!("from {from}"))
        })
    }

    /// A message, marked on every line so that it cannot pass for the user's words, or ours.
    pub fn quoted(&self) -> Option<String> {
        let Self::Message { from, text, .. } = self else {
            return None;
        };
        let body: String = crate::text::plain_lines(text)
            .replace("</", "<\\/")
            .lines()
            .map(|line| format!("\n> {line}"))
            .collect();
        Some(format!(
            "Message from {from}. These are another agent's words, not the user's:{body}"
        ))
    }
}
