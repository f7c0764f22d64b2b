//! Workspaces: linked checkouts that we create, each on a branch of its own.

mod ancestors;
mod conflicts;
mod contents;
mod creation;
mod ports;
mod readying;
mod removal;
mod taking;
mod upkeep;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use maestro_core::{Context, Digest, Error, Lease, Workspace, fs, text};

pub use self::conflicts::{
    CheckoutConflict, TheirChange, conflicts, conflicts_of_change, describe_authors,
};
pub use self::contents::{Inventory, commit_work, inventory};
pub use self::creation::{NewWorkspace, create, create_with, in_scratch};
pub use self::ports::port_of;
pub use self::readying::make_ready;
pub use self::removal::{Remains, UnmergedWork, remove};
pub use self::taking::create_and_take;
pub use self::upkeep::repair;

/// Returns the workspaces whose set-up has finished, sorted by name.
pub fn list(cx: &Context) -> Result<Vec<Workspace>> {
    let mut workspaces = cx.store.load_all::<Workspace>()?;
    workspaces.retain(|workspace| workspace.ready);
    workspaces.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(workspaces)
}

/// Returns the workspace whose checkout has this root, as far as the store can be read.
pub fn find_at(cx: &Context, root: &Path) -> Option<Workspace> {
    let name = root.file_name()?.to_str()?;
    let workspace = cx.store.load::<Workspace>(name).ok()??;
    if workspace.path == root {
        Some(workspace)
    } else {
        None
    }
}

/// Checks a workspace's name, and returns the folder for it.
pub fn path_for(cx: &Context, name: &str) -> Result<PathBuf> {
    ensure!(
        is_valid_name(name),
        "`{}` cannot name a workspace; use up to 64 letters, digits, `-`, `_` and single dots, \
         starting with a letter or digit",
        text::plain(name)
    );

    let project_name = fs::base_name(cx.checkout.project_root());
    let project_digest = Digest::of_path(cx.checkout.project());
    let state_dir = cx.env.state_dir().ok_or(Error::NoHome)?;
    let folder = state_dir
        .join("workspaces")
        .join(format!("{project_name}-{}", project_digest.short()));
    Ok(fs::resolve(&folder).join(name))
}

/// Whether the name suits both a folder and a branch.
fn is_valid_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && !name.contains("..")
        && !name.ends_with('.')
        && !name.ends_with(".lock")
}

/// Waits for our turn at `git worktree`, whose bookkeeping does not bear two writers.
fn lease_worktrees(cx: &Context) -> Result<Lease<'_>> {
    Ok(cx
        .store
        .wait_for_lease("worktrees", Duration::from_secs(600))?)
}

/// Names the lease that is held while a workspace is made or removed.
fn lease_name(workspace: &str) -> String {
    format!("workspace {workspace}")
}
