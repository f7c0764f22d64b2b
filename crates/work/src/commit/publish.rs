//! Moves HEAD and the real index together.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use maestro_core::{CommitId, Context};
use maestro_git::{FileMode, Git, TreeChange, index, is_lock_failure, merge, refs, trees};

use super::parts::Part;
use crate::tracking::staged::{ApplyChange, merge_staged};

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
        let update = plan_index_update(cx, parts, &changes)?;
        let Err(error) = refs::move_head(checkout, parent, commit, reflog_message, || {
            update.apply(checkout)
        }) else {
            break;
        };

        if is_lock_failure(&error) && start.elapsed() < GIT_LOCK_TIMEOUT {
            std::thread::sleep(RETRY_PAUSE);
        } else if refs::head(checkout)?.as_ref() == parent {
            bail!("nothing was committed: {error:#}");
        }
    }

    // This only keeps the new entries from looking modified to plumbing, so it may fail.
    let _ = Git::new(&checkout.root, ["update-index", "-q", "--refresh"]).run();
    let files = changes.into_iter().map(|change| change.path).collect();
    Ok(Published::Yes { files })
}

/// Unstages the files that are staged just as they have been committed to another branch.
///
/// They would be in the way of everybody's next `git commit`.
pub(super) fn unstage(cx: &Context, parts: &[Part]) -> Result<()> {
    let staged_entries = index::entries(&cx.checkout, &[])?;
    let head = refs::head(&cx.checkout)?;

    let mut update = index::Update::default();
    for part in parts
        .iter()
        .filter(|part| staged_entries.get(&part.file.path) == part.entry.as_ref())
    {
        update.set(
            &part.file.path,
            trees::entry(&part.file, head.as_ref())?.as_ref(),
        );
    }
    if update.is_empty() {
        Ok(())
    } else {
        update.apply(&cx.checkout)
    }
}

fn plan_index_update(
    cx: &Context,
    parts: &[Part],
    changes: &[TreeChange],
) -> Result<index::Update> {
    let staged_entries = index::entries(&cx.checkout, &[])?;

    let mut update = index::Update::default();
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

        // A submodule's commits cannot be merged, so a staged one stays.
        if staged.mode == FileMode::Submodule {
            continue;
        }

        let part = parts
            .iter()
            .find(|part| part.file.path == *path && part.entry.as_ref() == Some(new));
        let apply_part = part.map(|part| |bytes: &[u8]| part.apply_onto(bytes));
        let apply_change = apply_part.as_ref().map(|apply| apply as ApplyChange);
        let merged = merge_staged(
            &cx.checkout.file(path),
            apply_change,
            staged,
            old.as_ref(),
            new,
        )?;
        update.set(path, Some(&merged));
    }
    Ok(update)
}
