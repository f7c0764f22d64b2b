//! What a commit is asked to do, and what it has done.

use maestro_core::{Agent, CommitId, RepoFile};

use super::left_out::LeftOut;

pub struct CommitRequest<'a> {
    pub agent: &'a Agent,
    /// An empty one keeps the message of the commit that is amended.
    pub message: &'a str,
    /// Limits the commit to the files that it picks, and takes their inferred changes too.
    pub named: Option<&'a dyn Fn(&RepoFile) -> bool>,
    /// Whether the hooks that `git commit --no-verify` skips are run.
    pub runs_hooks: bool,
}

/// What the flags of `maestro commit` ask for.
#[derive(Default)]
pub struct CommitOptions {
    /// Also takes the changes that are inferred to be this agent's alone.
    pub takes_inferred: bool,
    pub amends: bool,
    pub allows_empty: bool,
    pub signs_off: bool,
    pub author: Option<String>,
    pub trailers: Vec<String>,
    /// Other authors whose lines are taken too.
    pub companions: Vec<Agent>,
    /// A shell command that must pass in the view.
    pub check: Option<String>,
}

pub struct CommitOutcome {
    pub commit: CommitId,
    /// The agent's own branch, if the commit went there.
    pub branch: Option<String>,
    /// The files that were committed without others' lines, and that no check has seen so.
    pub untested: Vec<String>,
    pub files: Vec<String>,
    pub left_out: LeftOut,
    /// What the repository's hooks printed, and what became of their fixes.
    pub hook_output: String,
}

/// What a commit would do, if the repository's hooks changed nothing.
pub struct CommitPreview {
    pub files: Vec<String>,
    pub left_out: LeftOut,
}
