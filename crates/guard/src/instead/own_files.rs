//! The caller's files, as git would see them in a checkout of the caller's own.

use anyhow::Result;
use maestro_core::{Digest, RepoFile, fs};
use maestro_git::{refs, trees};

use super::typed::Line;

/// A file with work of the caller's.
pub(super) struct OwnFile {
    pub(super) file: RepoFile,
    pub(super) is_tracked: bool,
    pub(super) is_staged: bool,
    /// The caller has changed it again since it was staged.
    pub(super) is_partly_staged: bool,
    /// It is committed only on the caller's branch, and has changed since. Git sees it as
    /// untracked, so the index cannot show that it was meant to be staged.
    pub(super) is_changed_on_own_branch: bool,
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
            is_changed_on_own_branch: false,
            file: dirty.file,
        });
    }

    // HEAD and the index know nothing of what is on the caller's branch.
    let untracked: Vec<RepoFile> = files
        .iter()
        .filter(|own| !own.is_tracked)
        .map(|own| own.file.clone())
        .collect();
    for (agent, change) in maestro_work::changes_on_branches(line.cx)? {
        let file = line.cx.checkout.file(&change.path);
        if agent != line.me.id {
            continue;
        }
        match files.iter_mut().find(|own| own.file == file) {
            Some(own) if untracked.contains(&file) => {
                let content = fs::read_optional(&file.absolute())?;
                own.is_tracked = true;
                own.is_changed_on_own_branch =
                    content.map(|bytes| Digest::of(&bytes)) != change.after.map(|blob| blob.object);
            }
            Some(_) => {}
            None => files.push(OwnFile {
                is_tracked: true,
                is_staged: !fs::is_present(&file.absolute()),
                is_partly_staged: false,
                is_changed_on_own_branch: false,
                file,
            }),
        }
    }
    // The line itself may write further files before it commits.
    let head = refs::head(&line.cx.checkout)?;
    for write in &line.assessment.writes {
        let file = &write.file;
        if file.checkout == line.cx.checkout && !files.iter().any(|own| own.file == *file) {
            let is_tracked = trees::entry(file, head.as_ref())?.is_some();
            if is_tracked {
                files.push(OwnFile {
                    file: file.clone(),
                    is_tracked,
                    is_staged: false,
                    is_partly_staged: false,
                    is_changed_on_own_branch: false,
                });
            }
        }
    }
    Ok(files)
}
