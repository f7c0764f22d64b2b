//! What `git add` and `git commit` take along.

use std::path::Path;

use anyhow::Result;
use maestro_core::{AgentId, CommittedChange};
use maestro_shell::{GitOp, Staging};
use maestro_work::{DirtyFile, OwnEntry};

use super::git::Place;
use super::{Assessor, own_branch, stash, submodules};
use crate::risk::{FileAtRisk, Mistaken, Risk, Scope, StashCause, Taking};

/// Assesses a [`GitOp::Add`] or a [`GitOp::Commit`].
pub(super) fn assess(assessor: &mut Assessor, place: &Place, operation: &GitOp) -> Result<()> {
    if matches!(operation, GitOp::Commit { .. }) {
        assessor.note_committing(&place.checkout)?;
    }

    let ends_merge = place.checkout.has_operation_in_progress();
    let is_alone = !assessor.has_had_other_agents(&place.checkout)?
        && maestro_work::changes_on_branches(assessor.cx)?.is_empty();
    if is_alone {
        assessor
            .earlier
            .deferred
            .push((place.folder.to_owned(), operation.clone()));
        return Ok(());
    }

    let mut files = apply(assessor, place.folder, operation)?;
    if ends_merge {
        accept_resolutions(assessor, place, &mut files)?;
    } else {
        submodules::assess(assessor, place, operation)?;
    }
    match operation {
        GitOp::Add { paths, .. } => {
            let scope = place.scope_of(paths, assessor.step_scope);
            assessor.add_risk(Risk::Take {
                files,
                scope,
                how: Taking::Stage,
            });
        }
        GitOp::Commit {
            staging,
            runs_hooks,
        } => {
            let is_taken = |_: &AgentId, change: &CommittedChange| {
                files.iter().any(|file| file.dirty.file.path == change.path)
            };
            if !ends_merge {
                own_branch::note_branch_lines(
                    assessor,
                    &place.checkout,
                    Mistaken::Commit,
                    is_taken,
                )?;
            }

            // Those that this line stages have been judged already.
            files.retain(|file| !assessor.earlier.has_staged(&file.dirty));
            let scope = match staging {
                Staging::Only(paths) => place.scope_of(paths, Scope::Named),
                Staging::Index | Staging::All => Scope::WholeCheckout,
            };
            assessor.add_risk(Risk::Take {
                files,
                scope,
                how: Taking::Commit,
            });

            // Only git can make the commit that ends a merge, so its hooks must be put up with.
            if *runs_hooks
                && !ends_merge
                && let Some(tool) = maestro_git::hooks::stashing_tool(&place.checkout)?
            {
                let files =
                    assessor.scan(place.folder, &[], |dirty| stash::is_hidden_by(tool, dirty))?;
                assessor.add_risk(Risk::Stash {
                    files,
                    cause: StashCause::CommitHook(tool),
                });
            }
        }
        _ => {}
    }
    Ok(())
}

/// Lets the lines through by which another agent has resolved a conflict.
fn accept_resolutions(assessor: &Assessor, place: &Place, files: &mut [FileAtRisk]) -> Result<()> {
    let cx = assessor.context_of(&place.checkout)?;
    for file in files.iter_mut().filter(|file| file.has_protected_lines()) {
        if let OwnEntry::Unresolved =
            maestro_work::entry_without_others(cx, assessor.me, &file.dirty)?
        {
            file.other_authors.clear();
        }
    }
    Ok(())
}

/// Looks at the staging and committing that needed no look when it was met.
pub(super) fn replay_deferred(assessor: &mut Assessor) -> Result<()> {
    for (folder, operation) in std::mem::take(&mut assessor.earlier.deferred) {
        apply(assessor, &folder, &operation)?;
    }
    Ok(())
}

/// Returns the files that the operation takes, and remembers them for later steps.
fn apply(assessor: &mut Assessor, folder: &Path, operation: &GitOp) -> Result<Vec<FileAtRisk>> {
    match operation {
        GitOp::Add { paths, untracked } => {
            let is_staged = |dirty: &DirtyFile| dirty.unstaged || (*untracked && dirty.untracked);
            let files = assessor.scan_briefly(folder, paths, is_staged)?;
            assessor
                .earlier
                .staged
                .extend(files.iter().map(FileAtRisk::path));
            Ok(files)
        }
        GitOp::Commit { staging, .. } => apply_commit(assessor, folder, staging),
        _ => Ok(Vec::new()),
    }
}

fn apply_commit(
    assessor: &mut Assessor,
    folder: &Path,
    staging: &Staging,
) -> Result<Vec<FileAtRisk>> {
    let paths = match staging {
        Staging::Only(paths) => paths.as_slice(),
        Staging::Index | Staging::All => &[],
    };
    let is_taken_whole = |dirty: &DirtyFile| {
        let is_taken_from_disk = *staging != Staging::Index && !dirty.untracked;
        let is_fully_staged = dirty.staged && !dirty.unstaged;
        is_taken_from_disk || is_fully_staged || assessor.earlier.has_staged(dirty)
    };

    let files = assessor.scan_with(folder, paths, |cx, dirty| {
        let earlier = &assessor.earlier;
        if (*staging == Staging::Index && earlier.has_staged_object(dirty))
            || (earlier.has_untracked(dirty) && !earlier.has_staged(dirty))
        {
            return Ok(false);
        }
        if is_taken_whole(dirty) {
            return Ok(true);
        }
        dirty.narrow_to_index(cx)?;
        Ok(dirty.staged)
    })?;

    let whole_files = files.iter().filter(|file| is_taken_whole(&file.dirty));
    let committed: Vec<_> = whole_files.map(FileAtRisk::path).collect();
    assessor.earlier.stashed_or_committed.extend(committed);
    Ok(files)
}
