//! Moves HEAD, the index and the files without uncommitted work to another commit.

use anyhow::Result;
use maestro_core::{CommitId, Context};
use maestro_git::{TreeChange, index, refs, trees};
use serde::{Deserialize, Serialize};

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

    // With HEAD locked, no commit can be made from an index that is halfway.
    refs::move_head(checkout, Some(from), to, reason, || {
        let staged_entries = index::entries(checkout, &[])?;
        let mut original = index::Update::new(Some(to));
        let mut ahead = index::Update::new(Some(to));
        let mut with_staged = index::Update::new(Some(to));

        for TreeChange { path, old, new } in trees::changes(checkout, Some(from), to)? {
            if !own_paths.contains(&path.as_str()) {
                continue;
            }
            let staged = staged_entries.get(&path);
            original.set(&path, staged);
            ahead.set(&path, new.as_ref());
            if staged != old.as_ref()
                && let Some(staged) = staged
                && let Some(new) = &new
            {
                with_staged.set(
                    &path,
                    Some(&merge_staged(
                        &checkout.file(&path),
                        None,
                        staged,
                        old.as_ref(),
                        new,
                    )?),
                );
            }
        }

        // Git passes over a file whose entry is the new one already.
        ahead.apply(checkout)?;
        if let Err(error) = trees::switch(checkout, from, to) {
            original.apply(checkout)?;
            return Err(error);
        }

        // The files have moved, so nothing below may stop the rest. Only what was staged is at
        // stake.
        let _ = with_staged.apply(checkout);
        write_those();
        Ok(())
    })
}
