//! Moves HEAD, the index and the files without uncommitted work to another commit.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{CommitId, Context, process, text};
use maestro_git::{TreeChange, index, refs, trees};
use serde::{Deserialize, Serialize};

use super::scratch_index;
use crate::tracking::staged::merge_staged;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HeadMove {
    pub(crate) from: CommitId,
    pub(crate) to: CommitId,
    /// For git's reflog.
    pub(crate) reason: String,
}

/// Git leaves the files at `own_paths` alone. `write_those` is called for them just before HEAD
/// moves. If the index could not be updated for them, the result says so.
pub(super) fn move_head_and_index(
    cx: &Context,
    head_move: &HeadMove,
    own_paths: &[&str],
    write_those: impl FnOnce(),
) -> Result<Option<String>> {
    let checkout = &cx.checkout;
    let HeadMove { from, to, reason } = head_move;
    let mut own_changes = trees::changes(checkout, Some(from), to)?;
    own_changes.retain(|change| own_paths.contains(&change.path.as_str()));

    // Git passes over a file that is the same in both trees.
    let mut ahead = index::Update::default();
    for change in &own_changes {
        ahead.set(&change.path, change.new.as_ref());
    }
    let start = index::build_tree(checkout, Some(from), &ahead, &scratch_index(cx))?;

    let mut stale_index = None;
    // With HEAD locked, no commit can be made from an index that is halfway.
    refs::move_head(checkout, Some(from), to, reason, || {
        let own_entries = plan_entries(cx, &own_changes)?;
        trees::switch(checkout, &start, to)?;

        // The files have moved, so nothing below may stop the rest.
        let is_updated = || own_entries.apply(checkout).is_ok();
        if !process::wait_until(
            Duration::from_secs(15),
            Duration::from_millis(50),
            is_updated,
        ) {
            let paths = text::list(own_changes.iter().map(|change| &change.path), 4);
            stale_index = Some(format!("the locked index (`git reset` {paths})"));
        }
        write_those();
        Ok(())
    })?;
    Ok(stale_index)
}

/// Plans the index entries of files with uncommitted work. What is staged in them stays so.
fn plan_entries(cx: &Context, changes: &[TreeChange]) -> Result<index::Update> {
    let staged_entries = index::entries(&cx.checkout, &[])?;
    let mut update = index::Update::default();

    for TreeChange { path, old, new } in changes {
        match (staged_entries.get(path), new) {
            (None, _) if old.is_some() => {}
            (Some(staged), Some(new)) if Some(staged) != old.as_ref() => {
                let merged =
                    merge_staged(&cx.checkout.file(path), None, staged, old.as_ref(), new)?;
                update.set(path, Some(&merged));
            }
            _ => update.set(path, new.as_ref()),
        }
    }
    Ok(update)
}
