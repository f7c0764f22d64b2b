//! What a script is made of.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use crate::support::wait_until;

#[derive(Clone)]
pub enum Step {
    /// A call of Claude Code's tool, or of what another host has for it. Any other name is sent as
    /// it is.
    Tool(&'static str, Value),
    /// Several calls in one message.
    Together(Vec<Step>),
    /// Runs the line that the latest refusal gave.
    RunInstead,
    Say(String),
    /// An answer with this HTTP status.
    Fail(u16),
    /// Not a turn: it delays the next one.
    Wait(Gate),
}

/// Holds a script at one place until the test opens it.
#[derive(Clone, Default)]
pub struct Gate {
    reached: Arc<OnceLock<()>>,
    opened: Arc<OnceLock<()>>,
}

impl Gate {
    /// The step at which a script waits for this gate.
    pub fn step(&self) -> Step {
        Step::Wait(self.clone())
    }

    #[track_caller]
    pub fn wait_until_reached(&self) {
        wait_until("the script to reach its gate", || {
            self.reached.get().is_some()
        });
    }

    pub fn open(&self) {
        self.opened.get_or_init(|| ());
    }

    pub(super) fn pass_through(&self) {
        self.reached.get_or_init(|| ());
        self.opened.wait();
    }
}

pub fn say(text: &str) -> Step {
    Step::Say(text.to_owned())
}

pub fn read(path: impl AsRef<Path>) -> Step {
    Step::Tool("Read", json!({ "file_path": path.as_ref() }))
}

pub fn write(path: impl AsRef<Path>, content: &str) -> Step {
    let input = json!({ "file_path": path.as_ref(), "content": content });
    Step::Tool("Write", input)
}

pub fn edit(path: impl AsRef<Path>, old: &str, new: &str) -> Step {
    let input = json!({ "file_path": path.as_ref(), "old_string": old, "new_string": new });
    Step::Tool("Edit", input)
}

pub fn shell(command: &str) -> Step {
    Step::Tool("Bash", json!({ "command": command }))
}

/// Starts a subagent, and waits for it.
pub fn delegate(prompt: &str) -> Step {
    let input = json!({ "description": "help", "prompt": prompt });
    Step::Tool("Agent", input)
}

/// Codex's patch, from the lines between its first and its last.
pub fn patch(body: &str) -> Step {
    let patch = format!("*** Begin Patch\n{body}\n*** End Patch\n");
    Step::Tool("apply_patch", patch.into())
}
