//! Files that an agent has taken out of the index, and left in the working tree.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Checkout, Context, Mark, StagedRemovals};
use maestro_git::index;

/// Records the agent as the owner of the staged removals among `pathspecs` that have none yet.
pub(super) fn note_removals(
    cx: &Context,
    agent: &Agent,
    folder: &Path,
    pathspecs: &[String],
) -> Result<()> {
    let checkout = Checkout::discover(folder);
    if !checkout.shares_store_with(&cx.checkout) {
        return Ok(());
    }
    let staged = index::staged_removals(&checkout.root, &[])?;
    let named = index::staged_removals(folder, pathspecs)?;

    cx.store
        .update(checkout.checkout_id(), |removals: &mut StagedRemovals| {
            removals.owners.retain(|path, _| staged.contains(path));
            for path in named {
                removals
                    .owners
                    .entry(path)
                    .or_insert_with(|| agent.id.clone());
            }
        })?;
    Ok(())
}

/// Lists the files of this checkout whose removal the agent has staged, and that are still staged.
pub(crate) fn own_removals(cx: &Context, agent: &Agent) -> Result<Vec<String>> {
    // As in `git rm --cached FILE && maestro commit`, the call may not have ended yet.
    for mark in agent.calls.iter().flat_map(|call| &call.marks) {
        if let Mark::Untracks(folder, pathspecs) = mark {
            note_removals(cx, agent, folder, pathspecs)?;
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

    let staged = index::staged_removals(&cx.checkout.root, &[])?;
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
