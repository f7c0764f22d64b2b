//! What a command can put at risk.

use std::fmt;
use std::path::PathBuf;

use maestro_core::{Agent, Process};
use maestro_work::{CommitOfAnother, DirtyFile, OtherAuthor, OwnedProcess};

pub enum Risk {
    /// Uncommitted work would be lost.
    Lose {
        files: Vec<FileAtRisk>,
        scope: Scope,
        how: Loss,
    },
    /// Uncommitted work would be staged or committed.
    Take {
        files: Vec<FileAtRisk>,
        scope: Scope,
        how: Taking,
    },
    /// Uncommitted work would be stashed.
    Stash {
        files: Vec<FileAtRisk>,
        cause: StashCause,
    },
    /// The branch would change under uncommitted work.
    Switch {
        target: String,
        files: Vec<FileAtRisk>,
    },
    /// The caller's commits go to a branch of its own, and the command goes by HEAD.
    Misdirected { branch: String, what: Misdirected },
    /// Git would take lines that are committed to an agent's branch for uncommitted ones.
    BranchLines { branch: String, what: Mistaken },
    /// Another living agent's commit would be rewritten or taken back.
    UndoCommit {
        commit: Box<CommitOfAnother>,
        how: Undoing,
    },
    /// A push would also publish another living agent's commit.
    Publish(Box<CommitOfAnother>),
    /// A new branch for everyone would start with another living agent's unpushed commit.
    CarryCommit(Box<CommitOfAnother>),
    /// A submodule would be recorded at another living agent's commit.
    TakeSubmodule {
        path: String,
        commit: Box<CommitOfAnother>,
    },
    /// A merge, rebase or the like that this other living agent has started would be ended.
    EndOperation(Box<Agent>),
    /// Git would refuse to end the caller's merge or rebase, because of others' lines.
    BlockedOperation {
        files: Vec<FileAtRisk>,
        way_out: WayOut,
    },
    /// The stash entry of another living agent would be popped or dropped.
    TakeStash { number: usize, owner: Box<Agent> },
    /// A folder would be removed while other agents work in it.
    RemoveCheckout { folder: PathBuf, agents: Vec<Agent> },
    /// Other living agents' processes would get this signal.
    Kill {
        of_others: Vec<OwnedProcess>,
        signal: Option<String>,
    },
    /// A lock file would be removed from under the git that holds it.
    RemoveLock {
        path: PathBuf,
        holder: Process,
        owner: Option<Box<Agent>>,
    },
    /// A temporary file or folder that another living agent has just written would be replaced.
    TakeTemporary { path: PathBuf, owner: Box<Agent> },
    /// A setting would change for these other agents too.
    ChangeSetting {
        setting: SharedSetting,
        others: String,
    },
    /// Something would be lost for good. The text follows "This would".
    Irreversible(String),
    /// The machine would be ruined. The text follows "This would".
    Catastrophic(String),
}

/// An uncommitted file that a command touches.
pub struct FileAtRisk {
    /// Its path from the caller's checkout.
    pub(crate) name: String,
    pub(crate) dirty: DirtyFile,
    pub(crate) other_authors: Vec<OtherAuthor>,
}

impl FileAtRisk {
    /// Whether all its uncommitted work is the caller's.
    pub(crate) fn is_own(&self) -> bool {
        self.other_authors.is_empty() && !self.dirty.has_outside_work()
    }

    pub(crate) fn has_protected_lines(&self) -> bool {
        self.other_authors.iter().any(|author| author.is_protected)
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.dirty.file.absolute_as_text()
    }
}

/// How a command picks its files.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// They were typed one by one.
    Named,
    /// By a folder, a pattern or a list.
    Many,
    WholeCheckout,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// Files are put back as they are in git.
    Discard,
    Remove,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Taking {
    Stage,
    Commit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StashCause {
    /// `git stash` itself.
    Command,
    /// A pull, a rebase or a merge.
    Autostash,
    /// A rebase, which git refuses unless the work is stashed.
    Rebase,
    /// This tool, in the pre-commit hook.
    CommitHook(&'static str),
    /// This tool, run by itself.
    HookRunner(&'static str),
}

/// What all checkouts of a repository share.
#[derive(Clone, Copy, PartialEq)]
pub enum SharedSetting {
    Hooks,
    Identity,
}

/// How a merge or a rebase is ended.
#[derive(Clone, Copy, PartialEq)]
pub enum WayOut {
    Abort,
    Continue,
}

/// What a command would do to another agent's commit.
#[derive(Clone, Copy, PartialEq)]
pub enum Undoing {
    Amend,
    /// A branch is reset, moved or deleted.
    Drop,
    /// An interactive rebase may drop it, or squash it into another.
    Edit,
    /// A forced push takes it off the remote.
    Overwrite,
    /// A soft reset onto a base that has moved stages its reverse.
    Squash,
}

/// What a command would do to the checkout's branch.
#[derive(Clone, Copy, PartialEq)]
pub enum Misdirected {
    Commit,
    Push,
    PullRequest,
    /// A tag or a new branch at HEAD.
    NewRef,
    Switch,
    /// A pull or a rebase.
    Pull,
    /// A merge, a reset or the like.
    History,
}

/// What a command would do to lines that are on a branch.
#[derive(Clone, Copy, PartialEq)]
pub enum Mistaken {
    Commit,
    Stash,
    Pull,
    Discard,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Discard => "discard",
            Self::Remove => "remove",
        })
    }
}

impl fmt::Display for Taking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stage => "stage",
            Self::Commit => "commit",
        })
    }
}
