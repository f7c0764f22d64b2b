//! Takes workspaces down, and repairs what a killed command or a moved repository has left.

use anyhow::Result;
use maestro_core::{Checkout, Context, Workspace, fs, process};
use maestro_git::Git;

use super::{lease_name, lease_worktrees};

/// What becomes of a workspace's branch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Branch {
    Keep,
    Delete,
}

/// Relinks the workspaces of a repository that has moved, and removes those whose creation was
/// killed.
pub fn repair(cx: &Context) -> Result<()> {
    for workspace in cx.store.load_all::<Workspace>()? {
        if workspace.ready {
            relink(cx, &workspace)?;
        } else if !cx.store.is_dry()
            && let Some(_lease) = cx.store.try_lease(&lease_name(&workspace.name))?
        {
            remove_if_unfinished(cx, &workspace.name)?;
        }
    }
    Ok(())
}

fn relink(cx: &Context, workspace: &Workspace) -> Result<()> {
    let is_unlinked = workspace.path.exists()
        && Checkout::discover(&workspace.path).common_dir() != cx.checkout.common_dir();
    if is_unlinked {
        // If git cannot repair it, the next command on that workspace says what is wrong.
        Git::new(&cx.checkout.root, ["worktree", "repair"])
            .args([&workspace.path])
            .false_on_any_refusal()?;
    }
    Ok(())
}

/// Removes a workspace whose set-up never finished. The caller holds its lease, so its creator is
/// dead.
pub(super) fn remove_if_unfinished(cx: &Context, name: &str) -> Result<()> {
    if let Some(workspace) = cx.store.load::<Workspace>(name)?
        && !workspace.ready
    {
        // Its set-up commands may still be running.
        process::kill_with_variable("MAESTRO_WORKSPACE_PATH", &workspace.path);
        delete(cx, &workspace, Branch::Delete)?;
    }
    Ok(())
}

/// Deletes a workspace's folder and record, whatever is in it.
pub(super) fn delete(cx: &Context, workspace: &Workspace, branch: Branch) -> Result<()> {
    let _lease = lease_worktrees(cx)?;
    fs::remove_folder(&workspace.path)?;

    // Git runs in the repository's own folder, because this checkout may be the one that has gone.
    // It refuses only what it never had.
    let folder = cx.checkout.common_dir().unwrap_or(&cx.checkout.root);
    Git::new(folder, ["worktree", "remove", "-f", "-f"])
        .args([&workspace.path])
        .false_on_any_refusal()?;
    if branch == Branch::Delete {
        Git::new(folder, ["branch", "-D", &workspace.branch]).false_on_any_refusal()?;
    }

    Ok(cx.store.lock()?.remove::<Workspace>(&workspace.name)?)
}
