//! Files that an agent has taken out of the index, and left in the working tree.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Checkout, Context, Mark, StagedRemovals};
use maestro_git::index;

/// Records the agent as the owner of those staged removals that are among `paths`.
pub(super) fn note_removals(
    cx: &Context,
    agent: &Agent,
    root: &Path,
    paths: &[String],
) -> Result<()> {
    let checkout = Checkout::discover(root);
    if !checkout.shares_store_with(&cx.checkout) {
        return Ok(());
    }
    let staged = index::staged_removals(&checkout.root)?;

    cx.store
        .update(checkout.checkout_id(), |removals: &mut StagedRemovals| {
            for path in paths {
                removals.owners.insert(path.clone(), agent.id.clone());
            }
            removals.owners.retain(|path, _| staged.contains(path));
        })?;
    Ok(())
}

/// Lists the files of this checkout whose removal the agent has staged, and that are still staged.
pub(crate) fn own_removals(cx: &Context, agent: &Agent) -> Result<Vec<String>> {
    // As in `git rm --cached FILE && maestro commit`, the call may not have ended yet.
    for mark in agent.calls.iter().flat_map(|call| &call.marks) {
        if let Mark::Untracks(root, paths) = mark {
            note_removals(cx, agent, root, paths)?;
        }
    }

    let mut removals: StagedRemovals = cx
        .store
        .load(cx.checkout.checkout_id())?
        .unwrap_or_default();
    removals.owners.retain(|_, owner| *owner == agent.id);
    if removals.owners.is_empty() {
        return Ok(Vec::new());
    }

    let staged = index::staged_removals(&cx.checkout.root)?;
    Ok(removals
        .owners
        .into_keys()
        .filter(|path| staged.contains(path))
        .collect())
}

/// Forgets the owners of removals that have been committed.
pub(crate) fn forget_removals(cx: &Context, paths: &[String]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    cx.store.update(
        cx.checkout.checkout_id(),
        |removals: &mut StagedRemovals| {
            for path in paths {
                removals.owners.remove(path);
            }
        },
    )?;
    Ok(())
}
