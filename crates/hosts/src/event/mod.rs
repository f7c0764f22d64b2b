//! What happened, in the same terms for every host.

use std::path::PathBuf;

use maestro_core::{AgentId, Host, text};
use maestro_work::Change;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub(crate) host: Host,
    /// The host's name for the event.
    pub(crate) name: String,
    pub session: AgentId,
    /// The id and the type.
    pub subagent: Option<(AgentId, String)>,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    /// Which kind of start, notification, compaction or end it is, in the host's word.
    pub(crate) variety: Option<String>,
    pub(crate) turn: Option<String>,
    /// The call of which this one is a part.
    pub(crate) outer_call: Option<String>,
    /// In tokens.
    pub(crate) context_window: Option<u64>,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    SessionStart(Source),
    SubagentStart,
    /// From the user, unless it is the host's word that a background task has ended.
    Prompt {
        text: String,
        from_user: bool,
    },
    PreTool(ToolCall),
    PostTool {
        call: ToolCall,
        failed: bool,
        outlives: bool,
    },
    /// These calls are over, whether they ran or not.
    Batch(Vec<String>),
    /// `running` has the ids of the tasks that go on, if the host tells.
    Stop {
        running: Option<Vec<String>>,
    },
    SubagentStop,
    Pause(Pause),
    PreCompact,
    SessionEnd {
        cleared: bool,
        /// The same terminal goes on with another session, as after `/clear` or `/resume`.
        goes_on: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Startup,
    Resume,
    Clear,
    Compact,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pause {
    /// The user must approve this.
    Permission(String),
    Notification {
        message: String,
        needs_user: bool,
    },
    /// The user cut the turn short.
    Interrupt,
    /// The turn was cut short, by this.
    Failure(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the host gave it.
    pub input: Value,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// With the first and last line, if it reads only a part.
    Read(PathBuf, Option<(usize, usize)>),
    /// Any other tool that changes nothing.
    Look,
    Edit(Vec<FileEdit>),
    Shell(String),
    /// Starts a subagent on this task.
    Delegate(String),
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileEdit {
    /// Absolute, and resolved.
    pub path: PathBuf,
    pub change: Change,
}

impl Event {
    /// The event that would come before `agent` runs a shell command.
    pub fn before_command(agent: &AgentId, cwd: PathBuf, command: &str) -> Self {
        let input = serde_json::json!({ "command": command });
        let call = ToolCall {
            id: String::new(),
            name: "Bash".to_owned(),
            input,
            action: Action::Shell(command.to_owned()),
        };
        let (host, name) = (Host::default(), "PreToolUse".to_owned());
        Self {
            host,
            name,
            session: agent.clone(),
            subagent: None,
            cwd,
            transcript: None,
            variety: None,
            turn: None,
            outer_call: None,
            context_window: None,
            kind: Kind::PreTool(call),
        }
    }

    /// The shell tool's input with a time limit, unless it has one as short or the host has none to set.
    pub fn with_time_limit(&self, limit: std::time::Duration) -> Option<Value> {
        self.command()
            .and(self.call())
            .and_then(|call| crate::wire::with_time_limit(self.host, &call.input, limit))
    }

    pub fn agent(&self) -> &AgentId {
        self.subagent.as_ref().map_or(&self.session, |(id, _)| id)
    }

    pub fn call(&self) -> Option<&ToolCall> {
        match &self.kind {
            Kind::PreTool(call) | Kind::PostTool { call, .. } => Some(call),
            _ => None,
        }
    }

    pub fn action(&self) -> Option<&Action> {
        self.call().map(|call| &call.action)
    }

    pub fn edits(&self) -> &[FileEdit] {
        if let Some(Action::Edit(edits)) = self.action() {
            edits
        } else {
            &[]
        }
    }

    pub fn command(&self) -> Option<&str> {
        if let Some(Action::Shell(command)) = self.action() {
            Some(command)
        } else {
            None
        }
    }
}

impl ToolCall {
    pub fn is_read_only(&self) -> bool {
        matches!(self.action, Action::Read(..) | Action::Look)
    }

    /// The call in a few words, with no argument that could be a file's content or a secret.
    pub fn summary(&self, root: &std::path::Path) -> String {
        let name = |path: &PathBuf| {
            path.strip_prefix(root)
                .unwrap_or(path)
                .to_string_lossy()
                .into_owned()
        };
        let object = match &self.action {
            Action::Read(path, _) => name(path),
            Action::Edit(edits) => text::list(edits.iter().map(|edit| name(&edit.path)), 3),
            Action::Shell(command) => program(command),
            Action::Look | Action::Delegate(_) | Action::Other => String::new(),
        };
        text::excerpt(&format!("{} {object}", self.name), 160)
    }
}

/// `cargo test` for `cd app && cargo test --all`. Only a label: nothing is decided by it.
fn program(command: &str) -> String {
    const WITH_SUBCOMMANDS: [&str; 11] = [
        "git", "cargo", "npm", "pnpm", "yarn", "go", "make", "maestro", "docker", "gh", "uv",
    ];
    let after_cd = command
        .strip_prefix("cd ")
        .and_then(|rest| rest.lines().next()?.split_once("&&"));
    let mut words = after_cd
        .map_or(command, |(_, rest)| rest)
        .split_whitespace();
    let is_plain = |word: &&str| {
        word.chars()
            .all(|c| c.is_alphanumeric() || "-_./".contains(c))
    };
    let Some(first) = words.next().filter(is_plain) else {
        return String::new();
    };
    match words
        .next()
        .filter(is_plain)
        .filter(|_| WITH_SUBCOMMANDS.contains(&first))
    {
        Some(second) => format!("{first} {second}"),
        None => first.to_owned(),
    }
}
