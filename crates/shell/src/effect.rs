//! The result of an analysis.

use std::path::PathBuf;

use crate::conditions::Conditions;
use crate::patch::FilePatch;
use crate::syntax::Span;
use crate::unknown::is_known;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    pub steps: Vec<Step>,
    /// For each step, the place in the command line of the command that it comes from. A step of
    /// a nested script, as in `bash -c '...'`, has the place of the command that runs the script.
    pub spans: Vec<Span>,
    pub conditions: Conditions,
    pub defines_function: bool,
    /// The command may write files that `steps` does not name.
    pub opaque: bool,
    /// Part of the command goes on in the background.
    pub outlives: bool,
    /// The command was too complex to follow to its end.
    pub cut_short: bool,
    /// The folders in which the line itself has programs or Python modules looked up.
    pub search_folders: Vec<PathBuf>,
}

/// One program that is run, or one compound command's redirections.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The program and its arguments, without wrappers such as `sudo`.
    pub words: Vec<String>,
    /// The working folder, if it can be known.
    pub folder: Option<PathBuf>,
    /// The operands come from a glob, a list or a loop, and were not typed one by one.
    pub bulk: bool,
    pub effects: Vec<Effect>,
}

impl Step {
    /// The program's arguments. `None` stands for any number that only running it would tell.
    pub fn known_arguments(&self) -> Vec<Option<String>> {
        let mut arguments = Vec::new();
        for word in self.words.iter().skip(1) {
            let may_be_glob = word.contains(['*', '?', '[']) && !word.contains(' ');
            if is_known(word) && !may_be_glob {
                arguments.push(Some(word.clone()));
            } else {
                arguments.push(None);
            }
        }
        arguments
    }
}

/// Something that a step does. Paths are absolute and resolved.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Read(PathBuf),
    Write(PathBuf, WriteKind),
    /// Removes a file, or a folder with all that is in it.
    Remove(PathBuf),
    /// Renames a file or folder; this is its old name.
    MoveAway(PathBuf),
    /// Writes every file under the first folder under the second.
    CopyTree(PathBuf, PathBuf),
    /// Applies a patch in `apply_patch`'s format, from this folder.
    Patch(PathBuf, Vec<FilePatch>),
    /// Runs git in this folder.
    Git(PathBuf, GitOp),
    /// Overwrites or formats a disk.
    Device(PathBuf),
    ForkBomb,
    /// Sends processes a signal, or else SIGTERM.
    Kill {
        victims: Vec<Victim>,
        signal: Option<String>,
    },
    /// Runs this subcommand of `maestro`.
    Maestro(String),
}

/// What a kill is aimed at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Victim {
    Process(u32),
    Group(u32),
    /// Whatever listens on this port.
    Listener(u16),
    Everything,
}

/// What a write does to the file's earlier content.
#[derive(Clone, Debug, PartialEq)]
pub enum WriteKind {
    /// Replaces it with this text.
    Content(String),
    /// Keeps it.
    Append,
    /// Edits it, as `sed -i` does.
    InPlace,
    /// An inline Python or Node script writes it.
    Scripted,
    /// Replaces it with a program's output.
    Output,
    /// Replaces it in some other way, as `cp` does.
    Overwrite,
}

/// A git operation. Its paths are pathspecs, relative to the folder in which git runs.
#[derive(Clone, Debug, PartialEq)]
pub enum GitOp {
    /// Puts files back as they are in `source`; without one, as they are staged.
    Discard {
        paths: Vec<String>,
        source: Option<String>,
    },
    /// `git reset --merge`, which discards what is staged and keeps the rest.
    DiscardStaged,
    /// `git rm`, which without force refuses to lose anything.
    Remove {
        paths: Vec<String>,
        force: bool,
    },
    /// `git rm --cached`, which leaves the files where they are.
    Untrack {
        paths: Vec<String>,
    },
    Clean {
        paths: Vec<String>,
        folders: bool,
        except: Vec<String>,
    },
    /// What `git clean` removes with `-x` or `-X`.
    CleanIgnored {
        paths: Vec<String>,
        folders: bool,
        except: Vec<String>,
    },
    /// What `git clean -ff` removes as well: the checkouts inside this one.
    CleanCheckouts {
        paths: Vec<String>,
        ignored: bool,
        unignored: bool,
    },
    /// A rebase that leaves out the commits up to `upstream`.
    RebaseOnto {
        onto: String,
        upstream: String,
    },
    /// An interactive rebase whose editor may drop or squash any commit after `upstream`.
    EditCommits {
        upstream: Option<String>,
    },
    /// Moves a branch (the current one, if none is named) to `to`, or deletes it.
    DropCommits {
        branch: Option<String>,
        to: Option<String>,
    },
    Switch {
        target: String,
        /// It only makes a new branch where HEAD is.
        at_head: bool,
    },
    Stash {
        paths: Vec<String>,
        untracked: bool,
    },
    /// `git stash --staged`, which takes all that is staged, whatever paths it is given.
    StashStaged,
    /// Stashes around a pull, a rebase or a merge: always, or only if this setting is on.
    Autostash {
        setting: Option<&'static str>,
    },
    Unstash {
        /// `None` is the whole stack.
        entry: Option<usize>,
        applies: bool,
        drops: bool,
    },
    Add {
        paths: Vec<String>,
        untracked: bool,
    },
    /// Stages a given object, whatever the working tree has at this path from the root.
    StageObject {
        path: String,
    },
    Commit {
        staging: Staging,
        runs_hooks: bool,
    },
    /// Overwrites or deletes branches of a remote.
    ForcePush {
        remote: Option<String>,
        /// Empty for the current branch; `*` is all of them.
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
