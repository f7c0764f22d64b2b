//! The work in a workspace, apart from what its set-up wrote.

use anyhow::{Result, bail, ensure};
use maestro_core::{Agent, Blob, Checkout, Context, Workspace, text};
use maestro_git::{Git, index, merge, refs, status};

use crate::tracking::content::Content;

/// What is in a workspace.
#[derive(Default)]
pub struct Inventory {
    pub agents: Vec<Agent>,
    pub uncommitted: Vec<String>,
    /// How many commits it has that its base lacks.
    pub ahead: usize,
    /// How many commits its base has that it lacks.
    pub behind: usize,
}

pub(super) fn version_of(cx: &Context, workspace: &Workspace, path: &str) -> Result<Option<Blob>> {
    let content = Content::read(
        &workspace.path.join(path),
        cx.config.settings.skip_over_bytes,
    )?;
    Ok(content.map(|content| content.blob))
}

/// Whether the file is exactly as the set-up left it. One that cannot be read counts as work.
fn is_setup_file(cx: &Context, workspace: &Workspace, path: &str) -> bool {
    let Some(after_setup) = workspace.setup_files().get(path) else {
        return false;
    };
    version_of(cx, workspace, path).is_ok_and(|version| version == *after_setup)
}

pub fn inventory(cx: &Context, workspace: &Workspace) -> Result<Inventory> {
    let mut inventory = Inventory {
        agents: cx.store.living()?,
        ..Inventory::default()
    };
    inventory
        .agents
        .retain(|agent| agent.checkout.starts_with(&workspace.path));
    if !workspace.path.exists() {
        return Ok(inventory);
    }

    inventory.uncommitted = status::uncommitted_paths(&workspace.path)?;
    inventory
        .uncommitted
        .retain(|path| !is_setup_file(cx, workspace, path));

    // Its base may be a branch that has been deleted since.
    if let Some(base) = refs::resolve_user_input(&workspace.path, &workspace.base)? {
        (inventory.ahead, inventory.behind) = refs::ahead_and_behind(&workspace.path, &base)?;
    }
    Ok(inventory)
}

/// Commits the work in a workspace, and leaves it on the workspace's own branch, wherever HEAD has
/// gone.
pub fn commit_work(cx: &Context, workspace: &Workspace, message: &str) -> Result<()> {
    let checkout = Checkout::discover(&workspace.path);
    let mut setup_files = status::uncommitted_paths(&workspace.path)?;
    setup_files.retain(|path| is_setup_file(cx, workspace, path));

    let unmerged = index::unmerged(&checkout)?;
    ensure!(
        unmerged.is_empty(),
        "{} has unresolved conflicts in {}; resolve them, or abort",
        text::path(&workspace.path),
        text::list(unmerged, 8)
    );

    if refs::current_branch(&checkout)?.as_ref() == Some(&workspace.branch) {
        return merge::commit_all(&checkout, message, &setup_files);
    }

    // HEAD is detached first, because the branch that it is on may be one of the user's.
    Git::new(&checkout.root, ["update-ref", "--no-deref", "HEAD", "HEAD"]).run()?;
    merge::commit_all(&checkout, message, &setup_files)?;
    return_to_branch(&checkout, workspace, message)
}

/// Merges the workspace's branch into a detached HEAD, and moves the branch there.
fn return_to_branch(checkout: &Checkout, workspace: &Workspace, message: &str) -> Result<()> {
    if let Some(head) = refs::head(checkout)?
        && let Some(tip) = refs::branch_tip(&checkout.root, &workspace.branch)?
        && !maestro_git::history::contains(checkout, &head, &tip)?
    {
        let conflicts = merge::merge(checkout, &workspace.branch, message)?;
        if !conflicts.is_empty() {
            bail!(
                "the work at {} conflicts with the branch {} in {}; resolve that in {}",
                head.short(),
                workspace.branch,
                text::list(conflicts, 8),
                text::path(&workspace.path)
            );
        }
    }
    Git::new(&checkout.root, ["checkout", "-qB", &workspace.branch]).run()
}
