//! Linked checkouts that we create, each on a branch of its own.

pub(crate) mod conflicts;

mod contents;
mod creation;
mod removal;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use maestro_core::{Checkout, Context, Digest, Error, OnDuty, Workspace, fs, text};

pub use self::contents::{Inventory, commit_workspace, inventory};
pub use self::creation::{create_workspace, in_scratch_workspace};
use self::removal::clear_away;
pub use self::removal::remove_workspace;
use crate::Repository;

/// Git's own bookkeeping of checkouts does not bear two writers.
fn git_turn(cx: &Context) -> Result<OnDuty<'_>> {
    Ok(cx.store.await_duty("worktrees", Duration::from_secs(600))?)
}

fn duty(name: &str) -> String {
    format!("workspace {name}")
}

pub fn workspace_at(cx: &Context, root: &Path) -> Option<Workspace> {
    cx.store
        .load::<Workspace>(root.file_name()?.to_str()?)
        .ok()?
        .filter(|workspace| workspace.path == root)
}

/// The finished workspaces. What a killed `create` left is cleared away first.
pub fn workspaces(cx: &Context) -> Result<Vec<Workspace>> {
    let mut all = Vec::new();
    for workspace in cx.store.load_all::<Workspace>()? {
        if workspace.ready {
            // A repository that has moved has lost its link to the workspace.
            if workspace.path.exists()
                && Checkout::discover(&workspace.path).common_dir() != cx.checkout.common_dir()
            {
                Repository(&cx.checkout)
                    .git(["worktree", "repair"])
                    .args([&workspace.path])
                    .succeeds()?;
            }
            all.push(workspace);
        } else if !cx.store.is_dry()
            && let Some(_turn) = cx.store.try_duty(&duty(&workspace.name))?
            && cx
                .store
                .load::<Workspace>(&workspace.name)?
                .is_some_and(|now| !now.ready)
        {
            clear_away(cx, &workspace)?;
        }
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

pub fn workspace_path(cx: &Context, name: &str) -> Result<std::path::PathBuf> {
    let is_fit = name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    ensure!(
        is_fit && !name.contains("..") && !name.ends_with('.') && !name.ends_with(".lock"),
        "`{}` cannot name a workspace; use up to 64 letters, digits, `-`, `_` and single dots, starting with a letter or digit",
        text::plain(name)
    );
    let project = cx
        .checkout
        .project_root()
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let folder = format!(
        "{project}-{}",
        Digest::of(cx.checkout.project().as_os_str().as_encoded_bytes()).short()
    );
    Ok(fs::resolve(
        &cx.env
            .state_dir()
            .ok_or(Error::NoHome)?
            .join("workspaces")
            .join(folder),
    )
    .join(name))
}
