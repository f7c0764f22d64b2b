//! Moves HEAD, the index and the files without uncommitted work to another commit.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{CommitId, Context, process};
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
/// moves.
pub(super) fn move_head_and_index(
    cx: &Context,
    head_move: &HeadMove,
    own_paths: &[&str],
    write_those: impl FnOnce(),
) -> Result<()> {
    let checkout = &cx.checkout;
    let HeadMove { from, to, reason } = head_move;
    let mut own_changes = trees::changes(checkout, Some(from), to)?;
    own_changes.retain(|change| own_paths.contains(&change.path.as_str()));

    // Git passes over a file that is the same in both trees.
    let mut ahead = index::Update::new(Some(to));
    for change in &own_changes {
        ahead.set(&change.path, change.new.as_ref());
    }
    let start = index::build_tree(checkout, Some(from), &ahead, &scratch_index(cx))?;

    // With HEAD locked, no commit can be made from an index that is halfway.
    refs::move_head(checkout, Some(from), to, reason, || {
        let own_entries = plan_entries(cx, &own_changes, to)?;
        trees::switch(checkout, &start, to)?;

        // The files have moved, so nothing below may stop the rest.
        process::wait_until(Duration::from_secs(15), Duration::from_millis(50), || {
            own_entries.apply(checkout).is_ok()
        });
        write_those();
        Ok(())
    })
}

/// Plans the index entries of files with uncommitted work. What is staged in them stays so.
fn plan_entries(cx: &Context, changes: &[TreeChange], to: &CommitId) -> Result<index::Update> {
    let staged_entries = index::entries(&cx.checkout, &[])?;
    let mut update = index::Update::new(Some(to));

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
