//! What the user can do from the live view. Each action runs the command that one would type.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use maestro_core::process::{self, Limits};
use maestro_core::{AgentId, text};
use ratatui::crossterm::event::KeyCode;

use super::snapshot::AgentStatus;
use crate::commands::refusals::WaitingRefusal;

/// What the bottom of the screen has in place of the list of keys.
pub(super) enum Dialog {
    /// Runs `maestro` with these arguments if the user says yes.
    Confirm {
        question: String,
        arguments: Vec<String>,
    },
    /// The user is typing a message.
    Message {
        to: AgentId,
        name: String,
        text: String,
    },
    /// What a command has printed. Any key closes it.
    Output(String),
}

impl Dialog {
    pub(super) fn allow(refusal: &WaitingRefusal) -> Self {
        Self::Confirm {
            question: format!(
                "{}\n{}\nLet {} make this call all the same, once?",
                refusal.call, refusal.reason, refusal.name
            ),
            arguments: vec!["allow".to_owned(), refusal.id.clone()],
        }
    }

    pub(super) fn undo(agent: &AgentStatus) -> Self {
        Self::Confirm {
            question: format!(
                "Take back {}'s last turn that changed files? `maestro restore --undo` would bring it back.",
                agent.name
            ),
            arguments: vec!["undo".to_owned(), format!("--agent={}", agent.id)],
        }
    }

    pub(super) fn discard(agent: &AgentStatus) -> Self {
        if agent.files.is_empty() {
            return Self::Output(format!("{} has no uncommitted lines.", agent.name));
        }
        Self::Confirm {
            question: format!(
                "Discard all of {}'s uncommitted lines, in {}?",
                agent.name,
                text::list(&agent.files, 6)
            ),
            arguments: vec!["discard".to_owned(), format!("--agent={}", agent.id)],
        }
    }

    pub(super) fn send(agent: &AgentStatus) -> Self {
        Self::Message {
            to: agent.id.clone(),
            name: agent.name.clone(),
            text: String::new(),
        }
    }

    /// Returns what is shown after a key, if anything.
    pub(super) fn handle_key(mut self, key: KeyCode) -> Option<Self> {
        match (&mut self, key) {
            (Self::Confirm { arguments, .. }, KeyCode::Char('y')) => return Some(run(arguments)),
            (Self::Confirm { .. } | Self::Output(_), _) | (_, KeyCode::Esc) => return None,
            (Self::Message { to, text, .. }, KeyCode::Enter) if !text.trim().is_empty() => {
                return Some(run(&["send", "--", to.as_str(), text].map(str::to_owned)));
            }
            (Self::Message { text, .. }, KeyCode::Char(character)) => text.push(character),
            (Self::Message { text, .. }, KeyCode::Backspace) => {
                text.pop();
            }
            (Self::Message { .. }, _) => {}
        }
        Some(self)
    }

    /// Returns its text, and the keys that it takes.
    pub(super) fn text_and_keys(&self) -> (String, &'static str) {
        match self {
            Self::Confirm { question, .. } => (question.clone(), "y yes  any other key no"),
            Self::Message { name, text, .. } => {
                (format!("To {name}: {text}_"), "Enter send  Esc cancel")
            }
            Self::Output(output) => (output.clone(), "any key to go on"),
        }
    }
}

fn run(arguments: &[String]) -> Dialog {
    Dialog::Output(output_of(arguments).unwrap_or_else(|error| format!("error: {error:#}")))
}

fn output_of(arguments: &[String]) -> Result<String> {
    let mut command = Command::new(process::maestro_path()?);
    let limits = Limits {
        timeout: Some(Duration::from_secs(120)),
        output: 1 << 16,
    };
    let output = process::run(command.args(arguments), &[], limits)?;

    let printed = [output.stdout, output.stderr].concat();
    Ok(String::from_utf8_lossy(&printed).trim_end().to_owned())
}
