//! The work in a workspace, apart from what its set-up wrote.

use anyhow::{Result, ensure};
use maestro_core::{Agent, Blob, Checkout, Context, Workspace, text};

use crate::tracking::content::Content;
use crate::{Git, Repository};

pub(super) fn uncommitted(workspace: &Workspace) -> Result<Vec<String>> {
    // A name that is not UTF-8 counts too.
    let status = Git::new(
        &workspace.path,
        ["status", "--porcelain", "-z", "-uall", "--no-renames"],
    )
    .bytes()?;
    Ok(String::from_utf8_lossy(&status)
        .split('\0')
        .filter_map(|line| line.get(3..))
        .map(str::to_owned)
        .collect())
}

pub(super) fn blob(cx: &Context, workspace: &Workspace, path: &str) -> Option<Blob> {
    Some(
        Content::at(
            &workspace.path.join(path),
            cx.config.settings.skip_over_bytes,
        )
        .ok()??
        .blob,
    )
}

fn is_furniture(cx: &Context, workspace: &Workspace, path: &str) -> bool {
    workspace
        .furniture
        .get(path)
        .is_some_and(|made| *made == blob(cx, workspace, path))
}

/// What is in a workspace.
pub struct Inventory {
    pub agents: Vec<Agent>,
    pub uncommitted: Vec<String>,
    /// Commits, against its base.
    pub ahead: usize,
    pub behind: usize,
}

pub fn inventory(cx: &Context, workspace: &Workspace) -> Result<Inventory> {
    let agents = cx
        .store
        .living()?
        .into_iter()
        .filter(|agent| agent.checkout.starts_with(&workspace.path))
        .collect();
    if !workspace.path.exists() {
        return Ok(Inventory {
            agents,
            uncommitted: Vec::new(),
            ahead: 0,
            behind: 0,
        });
    }
    let counts = Git::new(
        &workspace.path,
        [
            "rev-list",
            "--left-right",
            "--count",
            &format!("HEAD...{}", workspace.base),
            "--",
        ],
    )
    .answer()?
    .unwrap_or_default();
    let mut counts = counts
        .split_whitespace()
        .map(|count| count.parse().unwrap_or(0));
    let uncommitted = uncommitted(workspace)?
        .into_iter()
        .filter(|path| !is_furniture(cx, workspace, path))
        .collect();
    Ok(Inventory {
        agents,
        uncommitted,
        ahead: counts.next().unwrap_or(0),
        behind: counts.next().unwrap_or(0),
    })
}

/// Commits the work in a workspace, and leaves it on the workspace's own branch, wherever HEAD has gone.
pub fn commit_workspace(cx: &Context, workspace: &Workspace, message: &str) -> Result<()> {
    let checkout = Checkout::discover(&workspace.path);
    let (repository, mut furniture) = (Repository(&checkout), uncommitted(workspace)?);
    furniture.retain(|path| is_furniture(cx, workspace, path));
    let unmerged = repository.unmerged()?;
    ensure!(
        unmerged.is_empty(),
        "{} has unresolved conflicts in {}; resolve them, or abort",
        text::path(&workspace.path),
        text::list(unmerged, 8)
    );
    let has_strayed = checkout.branch().as_ref() != Some(&workspace.branch);
    if has_strayed {
        // The branch that it is on may be one of the user's.
        repository
            .git(["update-ref", "--no-deref", "HEAD", "HEAD"])
            .bytes()?;
    }
    repository.commit_all(message, &furniture)?;
    if has_strayed {
        let strayed = crate::tracking::settle::head(&checkout)?;
        let is_behind = repository
            .git(["merge-base", "--is-ancestor", &workspace.branch, "HEAD"])
            .succeeds()?;
        let exists = Git::commit(&checkout.root, &workspace.branch)?.is_some();
        let clashes = if exists && !is_behind {
            repository.merge(&workspace.branch, message)?
        } else {
            Vec::new()
        };
        ensure!(
            clashes.is_empty(),
            "the work at {strayed:.8} conflicts with the branch {} in {}; resolve that in {}",
            workspace.branch,
            text::list(clashes, 8),
            text::path(&workspace.path)
        );
        repository
            .git(["checkout", "-qB", &workspace.branch])
            .bytes()?;
    }
    Ok(())
}
