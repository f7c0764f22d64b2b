//! Moves HEAD and the real index together.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use maestro_core::{CommitId, Context, RepoFile};
use maestro_git::{Git, TreeChange, TreeEntry, index, merge, refs, trees};
use maestro_lines::Neighbours;

use super::parts::Part;
use crate::tracking::committed::{read_entry, read_optional_entry, write_entry};
use crate::tracking::content::{Content, bytes_of};

/// How long another git command may hold the index or the branch.
const GIT_LOCK_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(50);

pub(super) enum Published {
    Yes {
        /// The files that the commit changes.
        files: Vec<String>,
    },
    HeadMoved,
}

/// Moves HEAD from `parent` to `commit`, and keeps what others have staged.
pub(super) fn publish(
    cx: &Context,
    parts: &[Part],
    parent: Option<&CommitId>,
    commit: &CommitId,
    reflog_message: &str,
) -> Result<Published> {
    let checkout = &cx.checkout;
    let changes = trees::changes(checkout, parent, commit)?;

    let start = Instant::now();
    loop {
        if refs::head(checkout)?.as_ref() != parent {
            return Ok(Published::HeadMoved);
        }
        merge::ensure_no_operation_in_progress(checkout)?;

        // The index changes while HEAD is locked. A plain `git commit` thus never meets the new
        // HEAD with the old index, which would revert our commit.
        let update = plan_index_update(cx, parts, &changes, commit)?;
        let Err(error) = refs::move_head(checkout, parent, commit, reflog_message, || {
            update.apply(checkout)
        }) else {
            break;
        };

        // Git names the lock's file in every language.
        let cause = format!("{error:#}");
        if cause.contains(".lock") && start.elapsed() < GIT_LOCK_TIMEOUT {
            std::thread::sleep(RETRY_PAUSE);
        } else if refs::head(checkout)?.as_ref() == parent {
            bail!("nothing was committed: {cause}");
        }
    }

    // This only keeps the new entries from looking modified to plumbing, so it may fail.
    let _ = Git::new(&checkout.root, ["update-index", "-q", "--refresh"]).run();
    let files = changes.into_iter().map(|change| change.path).collect();
    Ok(Published::Yes { files })
}

fn plan_index_update(
    cx: &Context,
    parts: &[Part],
    changes: &[TreeChange],
    commit: &CommitId,
) -> Result<index::Update> {
    let staged_entries = index::entries(&cx.checkout, &[])?;

    let mut update = index::Update::new(Some(commit));
    for TreeChange { path, old, new } in changes {
        let staged = staged_entries.get(path);
        if staged == old.as_ref() {
            update.set(path, new.as_ref());
            continue;
        }

        // If the file's removal is staged, it stays so.
        let Some(staged) = staged else { continue };
        let Some(new) = new else {
            update.set(path, None);
            continue;
        };

        let part = parts
            .iter()
            .find(|part| part.file.path == *path && part.entry.as_ref() == Some(new));
        let merged = merge_staged(&cx.checkout.file(path), part, staged, old.as_ref(), new)?;
        update.set(path, Some(&merged));
    }
    Ok(update)
}

/// Returns an index entry with both what was `staged` and the change from `old` to `new`.
///
/// `part` says line by line what that change is, if it is known.
pub(super) fn merge_staged(
    file: &RepoFile,
    part: Option<&Part>,
    staged: &TreeEntry,
    old: Option<&TreeEntry>,
    new: &TreeEntry,
) -> Result<TreeEntry> {
    let staged_content = read_entry(file, staged, None)?;
    let new_content = read_entry(file, new, None)?;

    let merged = match part {
        Some(part) => part.apply_onto(&staged_content.bytes),
        None => {
            let old_content = read_optional_entry(file, old, None)?;
            maestro_lines::merge(
                bytes_of(old_content.as_ref()),
                &staged_content.bytes,
                &new_content.bytes,
                Neighbours::Merge,
            )
        }
    };
    // What conflicts is an older state of the same change.
    let Ok(bytes) = merged else {
        return Ok(new.clone());
    };

    let keeps_mode = old.is_some_and(|old| old.mode == new.mode);
    let mode = if keeps_mode {
        staged_content.blob.mode
    } else {
        new_content.blob.mode
    };
    write_entry(file, &Content::new(bytes, mode))
}
