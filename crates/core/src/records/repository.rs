//! Small records about a checkout or the whole repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Blob, Record, is_default};
use crate::ids::{AgentId, CommitId};
use crate::sys::liveness::ProcessId;
use crate::sys::time::Timestamp;

/// What a refusal has objected to, under its id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShownRefusal {
    /// The id of the call, which is the same whenever it is repeated.
    pub call: String,
    /// One text for each thing, such as a file and its owner.
    pub objections: BTreeSet<String>,
    /// The call and the start of the reason, for the user. Credentials are masked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub summary: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: String,
}

impl Record for ShownRefusal {
    const FOLDER: &str = "refusals";
}

/// The user's permission for one refused call, under the call's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    pub granted: Timestamp,
    /// The objections that it overrules. One from before those were recorded overrules any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub objections: Option<BTreeSet<String>>,
}

impl Allowance {
    /// How long it can be used.
    pub const LIFETIME: Duration = Duration::from_secs(10 * 60);

    /// Whether it is still in force.
    pub fn is_valid(&self) -> bool {
        self.granted.is_recent(Self::LIFETIME)
    }
}

impl Record for Allowance {
    const FOLDER: &str = "allowances";
}

/// Who made a stash entry, under that entry's commit id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StashOwner {
    pub agent: AgentId,
}

impl Record for StashOwner {
    const FOLDER: &str = "stashes";
}

/// A stash entry that git has applied with conflicts, and so has kept, under its commit id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppliedStash {
    /// HEAD at that time.
    pub head: Option<CommitId>,
}

impl Record for AppliedStash {
    const FOLDER: &str = "applied";
}

/// Who has staged which removals with `git rm --cached`, under the checkout's id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StagedRemovals {
    /// The agent for each path.
    pub owners: BTreeMap<String, AgentId>,
}

impl Record for StagedRemovals {
    const FOLDER: &str = "removals";
}

/// The state of one checkout's sweeps, under the checkout's id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sweeps {
    /// When recent commands ran that may have written anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub windows: Vec<CommandWindow>,
    /// A sweep has been asked for since the last one began.
    pub due: bool,
    /// The process that will see to it.
    pub sweeper: Option<ProcessId>,
    /// When the last sweep that finished had begun.
    pub swept: Timestamp,
    /// When the store was last pruned from here, and how many bytes that left.
    #[serde(default)]
    pub pruned: (Timestamp, u64),
    /// The folders and files with so much untracked data that sweeps do not save all of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unsaved: Vec<String>,
    /// The user has yet to hear of some of those.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unsaved_untold: bool,
}

impl Record for Sweeps {
    const FOLDER: &str = "sweeps";
}

/// The time during which an agent's command ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandWindow {
    pub agent: AgentId,
    pub start: Timestamp,
    pub end: Timestamp,
}

/// A linked checkout that we created, under its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub name: String,
    pub path: PathBuf,
    pub branch: String,
    /// What it started from: a branch's name, if it had one.
    pub base: String,
    /// Its set-up has finished. Until then it is being made, or its maker was killed.
    pub ready: bool,
    /// The first of its ten ports. One from an earlier release has none recorded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub port: Option<u16>,
    #[deprecated = "use `setup_files()`"]
    #[serde(default, skip_serializing_if = "is_default")]
    pub furniture: BTreeMap<String, Option<Blob>>,
}

impl Record for Workspace {
    const FOLDER: &str = "workspaces";
}

impl Workspace {
    /// The files that its set-up changed and git does not ignore. They are nobody's work while they
    /// stay as they are here.
    pub fn setup_files(&self) -> &BTreeMap<String, Option<Blob>> {
        &self.furniture
    }

    /// Notes that its set-up has finished, and what that changed.
    pub fn finish_setup(&mut self, setup_files: BTreeMap<String, Option<Blob>>) {
        self.furniture = setup_files;
        self.ready = true;
    }
}
