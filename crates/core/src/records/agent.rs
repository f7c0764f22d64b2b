use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::{Digest, ProcessId, Record, Timestamp, text};

/// The host's id for a session or a subagent.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentId(String);

impl AgentId {
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for AgentId {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::plain(&self.0))
    }
}

/// An enum whose variants have one spelling in the store, in JSON output and on the command line.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $first:ident = $first_word:literal $(, $variant:ident = $word:literal)* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            #[default]
            #[serde(rename = $first_word)]
            $first,
            $(#[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[Self::$first $(, Self::$variant)*];

            pub const fn as_str(self) -> &'static str {
                match self { Self::$first => $first_word, $(Self::$variant => $word,)* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> std::result::Result<Self, String> {
                let expected = || Self::ALL.iter().map(|known| known.as_str()).collect::<Vec<_>>().join(", ");
                let found = Self::ALL.iter().copied().find(|known| known.as_str() == word);
                found.ok_or_else(|| format!("`{}` is not one of: {}", $crate::text::plain(word), expected()))
            }
        }
    };
}
pub(crate) use words;

words!(Host { Claude = "claude", Codex = "codex" });
words!(Role { Worker = "worker", Orchestrator = "orchestrator" });
words!(State { Idle = "idle", Working = "working", Ended = "ended", Dead = "dead" });

impl Host {
    /// Its name on npm.
    pub const fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
        }
    }
}

/// One host session, or one subagent of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub id: AgentId,
    pub name: String,
    pub host: Host,
    pub role: Role,
    pub state: State,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: Option<AgentId>,
    pub process: Option<ProcessId>,
    /// The root of the checkout that it lives in.
    pub checkout: PathBuf,
    /// The folder that it started in.
    pub folder: PathBuf,
    #[serde(default, skip_serializing_if = "is_default")]
    pub transcript: Option<PathBuf>,
    pub task: String,
    pub steps: u64,
    pub started: Timestamp,
    pub seen: Timestamp,
    /// Its latest tool call, in a few words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub activity: String,
    /// Why it cannot go on without its user.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_user: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub calls: Vec<Call>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub waits: Vec<Wait>,
    /// Tasks that it handed to subagents which have not started yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delegated: Vec<String>,
    /// It has had a subagent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_delegated: bool,
    /// How many bytes of its inbox it has been told.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inbox_cursor: u64,
    /// The payload that registered it, by which the other plugin's hook knows the same event.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arrival: Option<Digest>,
    /// How often its Stop was held since its user last spoke.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stops_held: u32,
    /// The size of its transcript when that was last read, and the percentage that it was last warned of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub context: (u64, u64),
    /// The runs that it conducts, the latest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runs: Vec<crate::Watch>,
}

impl Record for Agent {
    const FOLDER: &str = "agents";
}

impl Agent {
    pub fn has_finished(&self) -> bool {
        matches!(self.state, State::Ended | State::Dead)
    }

    /// Looks at the host process, so call it only for an agent that is in the way.
    pub fn is_alive(&self) -> bool {
        !self.has_finished() && self.process.is_none_or(ProcessId::is_running)
    }

    /// Its state, corrected for a host that died without a word.
    pub fn true_state(&self) -> State {
        if self.has_finished() || self.is_alive() {
            self.state
        } else {
            State::Dead
        }
    }

    pub fn session(&self) -> &AgentId {
        self.parent.as_ref().unwrap_or(&self.id)
    }

    /// Itself, its parent or its own subagent. These never block each other; siblings do.
    pub fn is_kin(&self, other: &Self) -> bool {
        self.id == other.id
            || self.parent.as_ref() == Some(&other.id)
            || other.parent.as_ref() == Some(&self.id)
    }

    /// `a3 (task: "fix the parser")`.
    pub fn label(&self) -> String {
        if self.task.is_empty() {
            return self.name.clone();
        }
        format!("{} (task: {:?})", self.name, text::cut(&self.task, 80))
    }
}

/// A tool call that has passed `pre-tool` and is not known to be over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub kind: CallKind,
    pub started: Timestamp,
    /// The files that it is known to write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub marks: Vec<Mark>,
}

/// Something about a call that matters while it runs, or when it is over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// It may write files that it does not name.
    Opaque,
    /// Part of it goes on in the background.
    Outlives,
    /// It is a shell command that edits as the edit tool does.
    Patches,
    /// The user has let it through.
    Allowed,
    /// It awaits the user's answer.
    Asking,
    /// It may add to the stash, whose top was this commit.
    Stashes(String),
    /// It may leave this branch.
    Leaves(String),
    /// It runs this subcommand of ours.
    Runs(String),
    /// If it runs, the user has approved writing in this folder.
    Approves(PathBuf),
    Reads(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    Edit,
    Shell,
    /// A shell command that has outlived its call.
    Background,
    Other,
}

/// A file that an agent was denied, and is to be told about once it is free.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub file: PathBuf,
    pub holder: AgentId,
    pub since: Timestamp,
    /// It wanted to replace the whole file, which an idle holder does not allow.
    pub wholesale: bool,
}

/// The agents that have not finished, so that nobody has to list them all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// The number in the last short name given out.
    pub named: u64,
    /// The number in the last run's id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runs: u64,
    pub present: Vec<AgentId>,
    /// Sessions that ended by `/clear`, whose successors have not started yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cleared: Vec<AgentId>,
}

impl Record for Roster {
    const FOLDER: &str = "roster";
}

impl Roster {
    pub const KEY: &str = "all";
}
