//! What `git checkout --`, `git restore`, `git reset` and `git clean` throw away.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use maestro_core::fs;
use maestro_git::{Git, status};
use maestro_hosts::Change;
use maestro_work::DirtyFile;

use super::git::Place;
use super::{Assessor, operations, own_branch, staging};
use crate::risk::{FileAtRisk, Loss, Mistaken, Risk, Scope, WayOut};

/// Puts files back as they are in `source`, or in the index.
pub(super) fn discard(
    assessor: &mut Assessor,
    place: &Place,
    paths: &[String],
    source: Option<&str>,
) -> Result<()> {
    staging::replay_deferred(assessor)?;

    let is_lost = |dirty: &DirtyFile| {
        let is_staged_by_then = assessor.earlier.has_staged(dirty);
        match source {
            Some(_) => !dirty.untracked || dirty.staged || is_staged_by_then,
            None => {
                (dirty.unstaged || assessor.earlier.has_staged_object(dirty)) && !is_staged_by_then
            }
        }
    };
    let files = assessor.scan(place.folder, paths, is_lost)?;
    let files = note_resets(assessor, place, files)?;

    // A reset to another commit moves HEAD too, and is nobody's edit.
    let is_reset = paths == [":/"];
    if let Some(source) = source
        && source != "HEAD"
        && !is_reset
    {
        for name in status::differing_from(place.folder, source, paths)? {
            assessor.add_change(&place.checkout.root.join(name), Change::Overwrite);
        }
    }

    // With another source, the agent means to take its lines off its branch.
    if source.is_none_or(|source| source == "HEAD") {
        own_branch::note_going_back(assessor, place, paths, &files, Mistaken::Discard)?;
    }

    let scope = place.scope_of(paths, assessor.step_scope);
    assessor.add_risk(Risk::Lose {
        files,
        scope,
        how: Loss::Discard,
    });
    Ok(())
}

/// Assesses `git reset --merge`, by which git also aborts a merge or a cherry-pick.
pub(super) fn discard_staged(assessor: &mut Assessor, place: &Place) -> Result<()> {
    staging::replay_deferred(assessor)?;

    let earlier = &assessor.earlier;
    let staged = assessor.scan(place.folder, &[], |dirty| {
        dirty.staged || earlier.has_staged(dirty)
    })?;

    // Git refuses, and changes nothing, if a staged file has been changed again.
    let (changed_again, files): (Vec<_>, Vec<_>) = staged.into_iter().partition(|file| {
        file.dirty.unstaged && !file.dirty.unmerged && !earlier.has_staged(&file.dirty)
    });
    if !changed_again.is_empty() {
        if assessor.is_step_abort {
            operations::note_obstacles(assessor, changed_again, WayOut::Abort);
        }
        return Ok(());
    }

    let files = note_resets(assessor, place, files)?;
    assessor.add_risk(Risk::Lose {
        files,
        scope: Scope::WholeCheckout,
        how: Loss::Discard,
    });
    Ok(())
}

/// Locks the files that git resets, and returns those whose work would be lost by that.
fn note_resets(
    assessor: &mut Assessor,
    place: &Place,
    files: Vec<FileAtRisk>,
) -> Result<Vec<FileAtRisk>> {
    let is_merging = place.checkout.has_operation_in_progress();
    if assessor.is_step_abort && !is_merging {
        return Ok(Vec::new());
    }
    let puts_lines_back = operations::puts_lines_back(assessor, &place.checkout)?;

    let mut lost = Vec::new();
    for file in files {
        let dirty = &file.dirty;
        let has_persons_lines = !dirty.staged && dirty.has_outside_work();
        let has_others_lines = !file.other_authors.is_empty();

        // What a merge itself has brought in goes when the merge is given up.
        let is_from_merge = dirty.unmerged || (is_merging && !dirty.unstaged);

        if puts_lines_back && (has_others_lines || (has_persons_lines && assessor.is_step_abort)) {
            assessor.add_change(&file.path(), Change::Reset);
        } else if has_others_lines || !(is_from_merge || assessor.is_step_abort) {
            assessor.add_change(&file.path(), Change::Overwrite);
            lost.push(file);
        }
    }
    Ok(lost)
}

/// Assesses `git clean`.
///
/// `listing_options` make `git ls-files` leave out what this `git clean` leaves alone.
pub(super) fn clean(
    assessor: &mut Assessor,
    place: &Place,
    paths: &[String],
    listing_options: &[String],
) -> Result<()> {
    staging::replay_deferred(assessor)?;

    let listing = Git::new(place.folder, ["ls-files", "-zo", "--exclude-standard"]);
    let mut cleaned: HashSet<PathBuf> = HashSet::new();
    for name in listing.args(listing_options).pathspecs(paths).fields()? {
        if !name.ends_with('/') {
            cleaned.insert(fs::resolve_parent(&place.folder.join(name)));
        }
    }

    let files = assessor.scan(place.folder, paths, |dirty| {
        cleaned.contains(&dirty.file.absolute_as_text()) && !assessor.earlier.has_staged(dirty)
    })?;
    for file in &files {
        assessor.add_change(&file.path(), Change::Remove);
    }

    let scope = place.scope_of(paths, assessor.step_scope);
    assessor.add_risk(Risk::Lose {
        files,
        scope,
        how: Loss::Remove,
    });
    Ok(())
}
