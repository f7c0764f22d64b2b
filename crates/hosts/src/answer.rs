//! What a hook answers, in the same terms for every host.

use serde_json::Value;

/// How all that we tell an agent or a user starts.
pub const SIGNATURE: &str = "Maestro: ";

/// What one rule says of an event.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Decision {
    #[default]
    Pass,
    /// The tool's new input, which all the rules then judge.
    Modify(Value),
    /// Asks the user. A reason's first line goes to the journal, so file contents belong on later
    /// ones.
    Ask(String),
    /// Refuses a call, holds back a prompt, or holds a turn open.
    Deny(String),
}

/// How an answer stops an event, with the whole text to show.
#[derive(Debug)]
pub enum Verdict {
    Ask(String),
    Deny(String),
}

impl Verdict {
    pub(crate) fn into_message(self) -> String {
        match self {
            Self::Ask(message) | Self::Deny(message) => message,
        }
    }
}

/// A hook's answer to its host.
///
/// With nothing set, nothing is printed: an explicit "allow" would skip the user's own permission
/// prompt.
#[derive(Debug, Default)]
pub struct Answer {
    pub verdict: Option<Verdict>,
    /// Replaces the tool's input.
    pub input: Option<Value>,
    /// Lines for the agent's context.
    pub for_agent: Vec<String>,
    /// Lines to show to the user.
    pub for_user: Vec<String>,
}
