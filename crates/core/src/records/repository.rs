//! Small records about a checkout or the whole repository.

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::{AgentId, ProcessId, Record, Timestamp};

/// The user's leave for one refused call, under the refusal's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    pub granted: Timestamp,
}

impl Record for Allowance {
    const FOLDER: &str = "allowances";
}

/// Who made the stash entry with this commit id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stasher {
    pub agent: AgentId,
}

impl Record for Stasher {
    const FOLDER: &str = "stashes";
}

/// One checkout's sweeps, under the checkout's id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sweeps {
    /// When recent commands ran that may have written anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub windows: Vec<Window>,
    /// A sweep has been asked for since the last one began.
    pub due: bool,
    /// The process that will see to it.
    pub sweeper: Option<ProcessId>,
    /// When the last sweep that finished had begun.
    pub swept: Timestamp,
    /// When the store was last pruned from here, and how many bytes that left.
    #[serde(default)]
    pub pruned: (Timestamp, u64),
}

impl Record for Sweeps {
    const FOLDER: &str = "sweeps";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub agent: AgentId,
    pub start: Timestamp,
    pub end: Timestamp,
}

/// A linked checkout that we created, under its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub name: String,
    pub path: std::path::PathBuf,
    pub branch: String,
    /// What it started from: a branch's name, if it had one.
    pub base: String,
    /// Until then it is being made, or its maker was killed.
    pub ready: bool,
    /// What its set-up wrote that git does not ignore. While it stays so, it is nobody's work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub furniture: std::collections::BTreeMap<String, Option<crate::Blob>>,
}

impl Record for Workspace {
    const FOLDER: &str = "workspaces";
}
