//! Records a change that no tool call announced.

use anyhow::Result;
use maestro_core::{Author, SyncedHead, Work};
use maestro_git::{refs, status, trees};
use maestro_lines::has_conflict_markers;

use super::attribution::likely_author;
use super::change::record_change;
use super::committed::version_in_commit;
use super::content::is_too_large;
use super::file::TrackedFile;

/// Saves what is on disk, and records any change since the record last saw the file.
///
/// A file that is seen for the first time counts as unchanged.
pub fn sync_with_disk(tracked: &mut TrackedFile) -> Result<()> {
    if !tracked.has_baseline {
        tracked.record.work = Work::unchanged(tracked.version());
        tracked.has_baseline = true;

        // If git fails, HEAD is unknown, which must not keep the file from being saved.
        if tracked.content.is_some() && tracked.file.checkout.is_repository() {
            tracked.record.work.first_head = refs::head(&tracked.file.checkout).unwrap_or_default();
            take_large_file_as_committed(tracked)?;
        }
    }
    if !tracked.has_unrecorded_change() {
        return tracked.save_content();
    }

    let mut author = likely_author(tracked)?;
    // What git wrote is no agent's work, whoever ran git.
    let is_merging = tracked.file.checkout.has_operation_in_progress();
    if author.is_inferred() && (is_merging || has_followed_head(tracked)?) {
        author = Author::Outside;
    }
    record_change(tracked, &author)?;

    // Nobody needs to be told when an abort takes away what git has written.
    if is_merging
        && let Some(index) = tracked.record.work.claim_index(&Author::Outside)
        && (has_conflict_markers(tracked.bytes()) || !status::is_unstaged(&tracked.file)?)
    {
        tracked.record.work.claims[index].released = true;
    }
    Ok(())
}

/// Only now can git tell whether a file that is too large to read starts as HEAD has it.
fn take_large_file_as_committed(tracked: &mut TrackedFile) -> Result<()> {
    let work = &mut tracked.record.work;
    if is_too_large(tracked.content.as_ref())
        && let Some(commit) = &work.first_head
        && let Some(entry) = trees::entry(&tracked.file, Some(commit))?
        && status::matches_commit(&tracked.file, commit)?
    {
        let commit = work.first_head.take();
        work.set_synced_head(Some(SyncedHead {
            commit,
            entry: Some(entry.to_string()),
        }));
    }
    Ok(())
}

/// Whether the file changed because HEAD moved, as it does in a pull or a switch of branch.
fn has_followed_head(tracked: &TrackedFile) -> Result<bool> {
    let checkout = &tracked.file.checkout;
    if !checkout.is_repository() || !tracked.is_known() {
        return Ok(false);
    }
    let head = refs::head(checkout)?;
    if tracked.record.work.is_synced_with(head.as_ref()) {
        return Ok(false);
    }

    let committed = version_in_commit(
        tracked.cx,
        &tracked.file,
        head.as_ref(),
        tracked.content.as_ref(),
    )?;
    Ok(committed == tracked.content)
}
