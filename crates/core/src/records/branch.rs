//! Agents' own branches, and who made which commit.

use serde::{Deserialize, Serialize};

use super::{Blob, Record, is_default};
use crate::ids::{AgentId, CheckoutId, CommitId};
use crate::sys::time::Timestamp;

/// Where an agent's commits in one checkout go, and what it has committed there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnBranch {
    pub agent: AgentId,
    pub checkout: CheckoutId,
    /// `None` once the agent has left it.
    pub name: Option<String>,
    /// It is a subagent that has taken no branch itself, so its parent's name counts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows_parent: bool,
    /// Its changes that are on a branch and still in the working tree, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub committed: Vec<CommittedChange>,
    /// A commit that is about to land, with what it adds to `committed`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub landing: Option<(CommitId, Vec<CommittedChange>)>,
    /// The changes that the latest discard or sync took out of `committed`, under its id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub taken_out: Option<(String, Vec<CommittedChange>)>,
}

impl Record for OwnBranch {
    const FOLDER: &str = "branches";
}

impl OwnBranch {
    /// The record's key. An agent can have a branch in a submodule or a linked checkout as well.
    pub fn key(agent: &AgentId, checkout: &CheckoutId) -> String {
        format!("{agent}{checkout}")
    }
    /// The committed changes to one file, oldest first.
    pub fn changes_to<'a>(
        &'a self,
        path: &'a str,
    ) -> impl DoubleEndedIterator<Item = &'a CommittedChange> {
        self.committed
            .iter()
            .filter(move |change| change.path == path)
    }

    /// Adds a change. One that goes on from the file's last change on that branch is joined to it.
    pub fn add(&mut self, change: CommittedChange) {
        let last = self
            .committed
            .iter_mut()
            .rfind(|other| other.path == change.path);
        match last {
            Some(last) if last.branch == change.branch && last.after == change.before => {
                last.after = change.after;
                last.time = change.time;
            }
            _ => self.committed.push(change),
        }
        self.committed
            .retain(|change| change.before != change.after);
    }
}

/// A change to one file that an agent has committed to a branch, as it was made in the checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommittedChange {
    pub path: String,
    pub branch: String,
    pub time: Timestamp,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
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

/// Who started the latest merge, rebase or the like that stopped halfway, under the checkout's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OperationOwner {
    pub agent: AgentId,
    /// It tells this operation from a later one of a person's.
    pub began: Timestamp,
}

impl Record for OperationOwner {
    const FOLDER: &str = "operations";
}
