use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    pub steps: Vec<Step>,
    /// It may write files that `steps` does not name.
    pub opaque: bool,
    /// Part of it goes on in the background.
    pub outlives: bool,
    /// It was too involved to follow to its end.
    pub cut_short: bool,
}

/// One program that is run, or one compound command's redirections.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The program and its arguments, without wrappers such as `sudo`.
    pub words: Vec<String>,
    pub folder: Option<PathBuf>,
    /// Its operands come from a glob, a list or a loop, and were not typed one by one.
    pub bulk: bool,
    pub effects: Vec<Effect>,
}

/// Paths are absolute and resolved.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Read(PathBuf),
    Write(PathBuf, How),
    /// A file, or a folder with all that is in it.
    Remove(PathBuf),
    /// A file or folder that goes on under another name.
    MoveAway(PathBuf),
    /// Every file under the first folder is written under the second.
    CopyTree(PathBuf, PathBuf),
    /// Codex's kind of patch, from this folder.
    Patch(PathBuf, Vec<crate::FilePatch>),
    Git(PathBuf, GitOp),
    /// A disk is overwritten or formatted.
    Device(PathBuf),
    ForkBomb,
    /// One of our own subcommands.
    Maestro(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum How {
    Content(String),
    /// Keeps what is there.
    Append,
    InPlace,
    /// Replaced by a program's output.
    Output,
    Overwrite,
}

/// Paths here are git's pathspecs, relative to the folder in which it runs.
#[derive(Clone, Debug, PartialEq)]
pub enum GitOp {
    /// Puts files back as they are in `source`; without one, as they are staged.
    Discard {
        paths: Vec<String>,
        source: Option<String>,
    },
    /// `git rm`, which without force refuses to lose anything.
    Remove {
        paths: Vec<String>,
        force: bool,
    },
    Clean {
        paths: Vec<String>,
        folders: bool,
        except: Vec<String>,
    },
    /// Moves a branch (the current one, if none is named) to `to`, or deletes it.
    DropCommits {
        branch: Option<String>,
        to: Option<String>,
    },
    /// `at_head`: it only makes a new branch where HEAD is.
    Switch {
        target: String,
        at_head: bool,
    },
    Stash {
        paths: Vec<String>,
        untracked: bool,
    },
    /// Stashes around a pull, a rebase or a merge: always, or only if this setting is on.
    Autostash {
        setting: Option<&'static str>,
    },
    /// `None` is the whole stack.
    Unstash {
        entry: Option<usize>,
        applies: bool,
        drops: bool,
    },
    Add {
        paths: Vec<String>,
        untracked: bool,
    },
    Commit {
        staging: Staging,
        runs_hooks: bool,
    },
    /// Overwrites or deletes branches of a remote; the current one if none is named, and `*` is all.
    ForcePush {
        remote: Option<String>,
        branches: Vec<String>,
        deletes: bool,
    },
    RemoveCheckout {
        path: PathBuf,
        force: bool,
    },
}

/// What a commit takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Staging {
    Index,
    All,
    Only(Vec<String>),
}
