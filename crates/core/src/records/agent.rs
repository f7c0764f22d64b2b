//! Agents, and the roster of those that are present.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Author, Call, ConductedRun, Record, is_default};
use crate::config::Settings;
use crate::host::Host;
use crate::ids::AgentId;
use crate::named_enum::named_enum;
use crate::sys::digest::Digest;
use crate::sys::liveness::{Liveness, ProcessId};
use crate::sys::text;
use crate::sys::time::Timestamp;

named_enum! {
    /// Which of the two plugins serves an agent.
    Role {
        Worker = "worker",
        Orchestrator = "orchestrator",
    }
}

named_enum! {
    /// What an agent is doing. It has `Ended` if its host said so, and is `Dead` if its host
    /// vanished.
    State {
        Idle = "idle",
        Working = "working",
        Ended = "ended",
        Dead = "dead",
    }
}

impl State {
    /// Whether the agent has gone, in either way.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Ended | Self::Dead)
    }
}

/// One host session, or one subagent of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub id: AgentId,
    /// A short name, such as `a3`, given when it registers.
    pub name: String,
    pub host: Host,
    pub role: Role,
    pub state: State,
    /// Set for a subagent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: Option<AgentId>,
    /// Its host's process.
    pub process: Option<ProcessId>,
    /// The root of the checkout that it lives in.
    pub checkout: PathBuf,
    /// The folder that it started in.
    pub folder: PathBuf,
    #[serde(default, skip_serializing_if = "is_default")]
    pub transcript: Option<PathBuf>,
    /// The start of the prompt that gave it its task.
    pub task: String,
    /// How many tool calls it has made.
    pub steps: u64,
    pub started: Timestamp,
    /// When its record was last saved.
    pub seen: Timestamp,
    /// Its latest tool call, in a few words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub activity: String,
    /// Why it cannot go on without its user.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_user: Option<String>,
    /// Its tool calls that may still be running.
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
    /// How many bytes of its inbox have been delivered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inbox_cursor: u64,
    /// The payload that registered it, by which the other plugin's hook knows the same event.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arrival: Option<Digest>,
    /// How often it was kept from stopping, or woken, since its user last spoke.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stops_held: u32,
    /// The size of its transcript when that was last read, and the percentage last warned of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub context: (u64, u64),
    /// The runs that it conducts, the latest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runs: Vec<ConductedRun>,
    /// Digests of its latest commands that ran without a failure, each with when it ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub passed: Vec<(String, Timestamp)>,
    /// The files that it has changed last, which are watched in case its lines vanish.
    #[serde(default, skip_serializing_if = "is_default")]
    pub written: Vec<WrittenFile>,
    /// The issues that it was last given, such as `#412`, each with when.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tickets: Vec<(String, Timestamp)>,
    /// Its model, once its host has named that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// After how many seconds of silence it counts as gone, where its host cannot be seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub silence_limit: Option<u64>,
    /// The roots of the other repositories in which it has written files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub visited: Vec<PathBuf>,
    /// When its host was last seen to run, by a process that can tell.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seen_running: Timestamp,
    /// The ids that it had before each `/clear`, the first one first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_ids: Vec<AgentId>,
}

impl Record for Agent {
    const FOLDER: &str = "agents";
}

impl Agent {
    /// The name by which `--agent` means a person.
    pub const OUTSIDE: &str = "outside";
    /// Stands in for a person in a terminal, who has no name and no work.
    pub fn anonymous(checkout: PathBuf) -> Self {
        Self {
            checkout,
            ..Self::default()
        }
    }

    /// Stands in for the author `outside`: a person, or another program.
    pub fn outside(checkout: PathBuf) -> Self {
        Self {
            name: Self::OUTSIDE.to_owned(),
            ..Self::anonymous(checkout)
        }
    }

    /// The author of what it announces.
    pub fn as_author(&self) -> Author {
        match self.known_id() {
            Some(id) => Author::Agent(id.clone()),
            None => Author::Outside,
        }
    }

    /// Whether a change by this author is its own, or may be.
    pub fn may_be(&self, author: &Author) -> bool {
        author.includes(&self.id) || *author == self.as_author()
    }

    /// Whether a change by this author is its own and nobody else's, if only by inference.
    pub fn is_sole(&self, author: &Author) -> bool {
        self.may_be(author) && author.agents().len() <= 1
    }

    /// Its id, unless it is [`Self::anonymous`].
    pub fn known_id(&self) -> Option<&AgentId> {
        if is_default(&self.id) {
            None
        } else {
            Some(&self.id)
        }
    }

    /// Whether it has been given its short name.
    pub fn has_name(&self) -> bool {
        !self.name.is_empty()
    }

    /// Whether it is recorded as ended or dead.
    pub fn has_finished(&self) -> bool {
        self.state.is_finished()
    }

    /// Whether it is still there. This looks at its host's process, which is too slow to do for
    /// all.
    pub fn is_alive(&self) -> bool {
        if self.has_finished() {
            return false;
        }

        match self.process.map(ProcessId::liveness) {
            None | Some(Liveness::Running) => true,
            Some(Liveness::Gone) => false,
            Some(Liveness::OutOfSight) => {
                self.last_sign_of_life().is_recent(self.silence_timeout())
            }
        }
    }

    /// The id that it had before any `/clear`.
    pub fn first_id(&self) -> &AgentId {
        self.former_ids.first().unwrap_or(&self.id)
    }

    /// Whether it has this id, or had it before a `/clear`.
    pub fn has_had_id(&self, id: &AgentId) -> bool {
        self.id == *id || self.former_ids.contains(id)
    }

    /// When it last spoke, or was seen.
    pub fn last_sign_of_life(&self) -> Timestamp {
        self.seen.max(self.seen_running)
    }

    /// For how long it may be silent where its host cannot be seen.
    pub fn silence_timeout(&self) -> Duration {
        match self.silence_limit {
            Some(seconds) => Duration::from_secs(seconds),
            None => Settings::default().lock_timeout(),
        }
    }

    /// Its state, corrected for a host that died without a word.
    pub fn true_state(&self) -> State {
        if self.has_finished() || self.is_alive() {
            self.state
        } else {
            State::Dead
        }
    }

    /// The id of its session: its own, or its parent's.
    pub fn session(&self) -> &AgentId {
        self.parent.as_ref().unwrap_or(&self.id)
    }

    /// Whether it is a subagent of `other`.
    pub fn is_child_of(&self, other: &Self) -> bool {
        self.parent.as_ref() == Some(&other.id)
    }

    /// Whether `other` is itself, its parent or its own subagent.
    ///
    /// These never block each other. Two subagents of one parent do.
    pub fn is_self_parent_or_child(&self, other: &Self) -> bool {
        self.id == other.id || self.is_child_of(other) || other.is_child_of(self)
    }

    /// Names it for a reader, as in `a3 (task: "fix the parser")`.
    pub fn label(&self) -> String {
        if self.task.is_empty() {
            return self.name.clone();
        }
        format!("{} (task: {:?})", self.name, text::cut(&self.task, 80))
    }
}

/// A file with an agent's lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrittenFile {
    pub path: PathBuf,
    /// Its size, inode and ctime when they were last known to be there. `None` if it is deleted.
    pub stamp: Option<(u64, u64, Timestamp)>,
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
    /// The hosts that have called our hooks here, and that we do not support. The latest is first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unprotected_hosts: Vec<UnprotectedHost>,
}

/// A host that loads our plugin, and whose calls we cannot read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnprotectedHost {
    pub name: String,
    pub process: ProcessId,
    /// When its latest session started.
    pub seen: Timestamp,
}

impl UnprotectedHost {
    /// Whether it is still worth a warning.
    pub fn is_current(&self) -> bool {
        self.seen.is_recent(Duration::from_secs(24 * 60 * 60)) || self.process.is_seen_running()
    }
}

impl std::fmt::Display for UnprotectedHost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ago = self.seen.ago(Timestamp::now());
        write!(
            f,
            "a session of {} started here {ago}, and is not protected",
            self.name
        )
    }
}

impl Record for Roster {
    const FOLDER: &str = "roster";
}

impl Roster {
    /// The key of a store's one roster.
    pub const KEY: &str = "all";
}
