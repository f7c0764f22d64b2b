//! Tool calls in flight.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{from_stored, is_default, to_stored};
use crate::ids::{CallId, CommitId};
use crate::sys::time::Timestamp;

/// A tool call that has passed `pre-tool` and is not known to be over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    #[deprecated = "use `id()`"]
    pub id: String,
    pub kind: CallKind,
    pub started: Timestamp,
    /// The files that it is known to write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub marks: Vec<Mark>,
}

impl Call {
    /// A call that starts now, with no files and no marks.
    pub fn new(id: Option<&CallId>, kind: CallKind) -> Self {
        Self {
            id: to_stored(id),
            kind,
            started: Timestamp::now(),
            files: Vec::new(),
            marks: Vec::new(),
        }
    }

    /// The host's id for it, if the host gave one.
    pub fn id(&self) -> Option<CallId> {
        from_stored(&self.id).map(CallId::new)
    }

    /// Whether it had started by one of a file's times, which come from a coarser clock than ours.
    pub fn ran_at_file_time(&self, time: Timestamp) -> bool {
        const CLOCK_TICK: Duration = Duration::from_millis(10);
        time.plus(CLOCK_TICK) >= self.started
    }

    /// Whether it is a shell command that has outlived its call.
    pub fn is_background(&self) -> bool {
        self.kind == CallKind::Background
    }
}

/// What kind of tool a call uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    Edit,
    Shell,
    /// A shell command that has outlived its call.
    Background,
    Other,
}

/// A fact about a call that matters while it runs, or when it is over.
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
    /// It may add to the stash. See [`Self::stashing`] and [`Self::earlier_stash`].
    Stashes(String),
    /// It applies this stash entry, in the checkout with this root.
    Unstashes(PathBuf, CommitId),
    /// It may switch to another branch. See [`Self::leaving`] and [`Self::earlier_branch`].
    Leaves(String),
    /// It may commit in the checkout with this root, whose HEAD was this commit before.
    Commits(PathBuf, Option<CommitId>),
    /// It may start a merge, a rebase or the like in the checkout with this root.
    Integrates(PathBuf),
    /// It runs this subcommand of ours.
    Runs(String),
    /// It runs `maestro` with these arguments. `None` stands for any number that are not known yet.
    Passes(Vec<Option<String>>),
    /// In the checkout with this root, it takes these files out of the index only.
    Untracks(PathBuf, Vec<String>),
    /// If it runs, the user has approved writing in this folder.
    Approves(PathBuf),
    /// It reads this file.
    Reads(PathBuf),
}

impl Mark {
    /// Marks a call that may add to a stash whose newest entry is `top`.
    pub fn stashing(top: Option<&CommitId>) -> Self {
        Self::Stashes(to_stored(top))
    }

    /// Marks a call that may leave this branch, or a detached HEAD.
    pub fn leaving(branch: Option<&str>) -> Self {
        Self::Leaves(to_stored(branch))
    }

    /// For [`Self::Stashes`], the stash's newest entry before the call.
    pub fn earlier_stash(&self) -> Option<CommitId> {
        let Self::Stashes(top) = self else {
            return None;
        };
        from_stored(top).map(CommitId::new)
    }

    /// For [`Self::Leaves`], the branch before the call.
    pub fn earlier_branch(&self) -> Option<&str> {
        let Self::Leaves(branch) = self else {
            return None;
        };
        from_stored(branch)
    }

    /// For [`Self::Runs`], the subcommand.
    pub fn subcommand(&self) -> Option<&str> {
        let Self::Runs(subcommand) = self else {
            return None;
        };
        Some(subcommand)
    }
}
