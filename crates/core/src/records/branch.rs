//! Agents' own branches, and who made which commit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Blob, Record, is_default};
use crate::ids::{AgentId, CheckoutId, CommitId};
use crate::sys::time::Timestamp;

/// Where an agent's commits go, and what it has committed there, under the agent's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnBranch {
    pub agent: AgentId,
    pub checkout: CheckoutId,
    /// `None` once the agent has left it.
    pub name: Option<String>,
    /// By path, the files whose lines are on a branch and still in the working tree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub committed: BTreeMap<String, CommittedFile>,
    /// A commit that is about to land, with what it adds to `committed`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub landing: Option<(CommitId, BTreeMap<String, CommittedFile>)>,
}

impl Record for OwnBranch {
    const FOLDER: &str = "branches";
}

/// An agent's lines in one file, as they were when it last committed them to a branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommittedFile {
    pub branch: String,
    pub time: Timestamp,
    /// The file at the checkout's HEAD.
    pub base: Option<Blob>,
    /// The same with the agent's lines.
    pub view: Option<Blob>,
}

/// Who made a commit, under the commit's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommitOwner {
    /// There are several if their commands ran at the same time, and none if a person made it.
    pub agents: Vec<AgentId>,
}

impl Record for CommitOwner {
    const FOLDER: &str = "commits";
}
