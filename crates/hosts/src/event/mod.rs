//! What happened, in the same terms for every host.

mod call;
mod change;
mod loose;
mod payload;
mod quotes;

use std::path::PathBuf;

use maestro_core::{AgentId, CallId, Host};

pub use self::call::{Action, Field, FileEdit, ToolCall};
pub use self::change::{Change, Replacement};
pub use self::loose::{LooseEdit, Tolerance};
pub use self::payload::Payload;

/// One call of a hook.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub host: Host,
    pub kind: EventKind,
    /// `None` only for `track-file`, which a Maestro server may call with a tool's input alone.
    pub session: Option<AgentId>,
    pub subagent: Option<Subagent>,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    /// Which kind of start, notification, compaction or end it is, in the host's word.
    pub subtype: Option<String>,
    /// The host's id for the current turn.
    pub turn: Option<String>,
    /// The call of which this one is a part.
    pub outer_call: Option<CallId>,
    /// What the host sent, for the user's own commands.
    pub payload: Payload,
}

/// The subagent that an event is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Subagent {
    pub id: AgentId,
    /// Its type, such as `Explore`.
    pub kind: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    SessionStart(Source),
    SubagentStart,
    Prompt {
        text: String,
        /// `false` if the host itself speaks, as when a background task has ended.
        from_user: bool,
    },
    PreTool(ToolCall),
    PostTool {
        call: ToolCall,
        failed: bool,
        /// The command goes on in the background.
        outlives: bool,
    },
    /// These calls are over, whether they ran or not.
    Batch(Vec<CallId>),
    /// The agent's turn is about to end.
    Stop {
        /// The ids of the background tasks and subagents that go on, if the host tells.
        running: Option<Vec<String>>,
    },
    SubagentStop,
    Pause(Pause),
    PreCompact,
    SessionEnd {
        /// It ended by `/clear`.
        cleared: bool,
        /// The same terminal goes on with another session, as after `/clear` or `/resume`.
        goes_on: bool,
    },
}

/// Why a session starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Startup,
    Resume,
    Clear,
    Compact,
}

/// Why an agent halts in the middle of a turn.
#[derive(Clone, Debug, PartialEq)]
pub enum Pause {
    /// The user must approve this call.
    Permission(String),
    Notification {
        message: String,
        needs_user: bool,
    },
    /// The user cut the turn short.
    Interrupt,
    /// This error cut the turn short.
    Failure(String),
}

impl Event {
    /// Makes the event that would come before an agent, or a person, runs a shell command.
    pub fn before_command(agent: Option<&AgentId>, cwd: PathBuf, command: &str) -> Self {
        let call = ToolCall {
            id: None,
            name: "Bash".to_owned(),
            input: serde_json::json!({ "command": command }),
            action: Action::Shell(command.to_owned()),
        };
        Self {
            host: Host::default(),
            kind: EventKind::PreTool(call),
            session: agent.cloned(),
            subagent: None,
            cwd,
            transcript: None,
            subtype: None,
            turn: None,
            outer_call: None,
            payload: Payload::default(),
        }
    }

    /// The agent that it is about: the subagent, or else the session.
    pub fn agent(&self) -> Option<&AgentId> {
        match &self.subagent {
            Some(subagent) => Some(&subagent.id),
            None => self.session.as_ref(),
        }
    }

    /// The tool call that is about to run, or has run.
    pub fn call(&self) -> Option<&ToolCall> {
        match &self.kind {
            EventKind::PreTool(call) | EventKind::PostTool { call, .. } => Some(call),
            _ => None,
        }
    }

    /// What the tool call does.
    pub fn action(&self) -> Option<&Action> {
        Some(&self.call()?.action)
    }

    /// The files that an edit tool changes.
    pub fn edits(&self) -> &[FileEdit] {
        match self.action() {
            Some(Action::Edit(edits)) => edits,
            _ => &[],
        }
    }

    /// The shell tool's command line.
    pub fn command(&self) -> Option<&str> {
        match self.action()? {
            Action::Shell(command) => Some(command),
            _ => None,
        }
    }

    /// What the shell tool's command has printed, once it is over.
    pub fn command_output(&self) -> String {
        self.payload.command_output()
    }

    /// The model's name, if the host gives it.
    pub fn model(&self) -> Option<&str> {
        self.payload.text("model")
    }

    /// The prompt, if the user typed it.
    pub fn user_prompt(&self) -> Option<&str> {
        match &self.kind {
            EventKind::Prompt {
                text,
                from_user: true,
            } => Some(text),
            _ => None,
        }
    }
}
