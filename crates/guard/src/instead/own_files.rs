//! The caller's files, as git would see them in a checkout of the caller's own.

use anyhow::Result;
use maestro_core::RepoFile;
use maestro_git::{refs, trees};

use super::typed::Line;

/// A file with work of the caller's.
pub(super) struct OwnFile {
    pub(super) file: RepoFile,
    pub(super) is_tracked: bool,
    pub(super) is_staged: bool,
    /// The caller has changed it again since it was staged.
    pub(super) is_partly_staged: bool,
    pub(super) on_branch: OnBranch,
}

/// Whether the caller has committed a file to its branch, and whether it is still as it was then.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnBranch {
    No,
    Unchanged,
    Changed,
    /// Git cannot see the change: the file is untracked, or is again as HEAD has it.
    ChangeHidden,
}

impl OwnFile {
    /// A file that `git status` does not list.
    fn unlisted(file: RepoFile) -> Self {
        Self {
            file,
            is_tracked: false,
            is_staged: false,
            is_partly_staged: false,
            on_branch: OnBranch::No,
        }
    }

    /// Whether the index cannot show that the caller has meant to stage its change.
    pub(super) fn is_change_hidden(&self) -> bool {
        self.on_branch == OnBranch::ChangeHidden
    }
}

pub(super) fn list_own_files(line: &Line) -> Result<Vec<OwnFile>> {
    let mut files = Vec::new();
    for dirty in line.own_files()? {
        let is_unshared =
            dirty.other_authors(line.cx, line.me)?.is_empty() && !dirty.has_outside_work();
        files.push(OwnFile {
            is_tracked: !dirty.untracked,
            is_staged: dirty.staged,
            is_partly_staged: dirty.staged && dirty.unstaged && is_unshared,
            on_branch: OnBranch::No,
            file: dirty.file,
        });
    }

    add_branch_files(line, &mut files)?;

    // The line itself may write further files before it commits.
    let head = refs::head(&line.cx.checkout)?;
    for write in &line.assessment.writes {
        let file = &write.file;
        if file.checkout == line.cx.checkout
            && !files.iter().any(|own| own.file == *file)
            && trees::entry(file, head.as_ref())?.is_some()
        {
            files.push(OwnFile {
                is_tracked: true,
                ..OwnFile::unlisted(file.clone())
            });
        }
    }
    Ok(files)
}

/// Takes in what is on the caller's branch, of which HEAD and the index know nothing.
fn add_branch_files(line: &Line, files: &mut Vec<OwnFile>) -> Result<()> {
    let changed = maestro_work::files_changed_since_commit(line.cx, line.me)?;
    for file in &changed {
        if !files.iter().any(|own| own.file == *file) {
            files.push(OwnFile::unlisted(file.clone()));
        }
    }

    let mut committed = maestro_work::changes_on_branches(line.cx)?;
    committed.retain(|(agent, _)| *agent == line.me.id);
    for own in files {
        if !committed
            .iter()
            .any(|(_, change)| change.path == own.file.path)
        {
            continue;
        }
        own.on_branch = if !changed.contains(&own.file) {
            OnBranch::Unchanged
        } else if own.is_tracked {
            OnBranch::Changed
        } else {
            OnBranch::ChangeHidden
        };
        own.is_tracked = true;
    }
    Ok(())
}
