//! Removing a workspace without losing what is in it.

use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{Agent, Checkout, Context, Entry, IoContext, Logged, Workspace, fs, text};

use super::{commit_workspace, duty, git_turn, inventory, workspaces};
use crate::{Git, Repository};

/// Returns the branch that is kept because it holds work. `tear_down` runs last before the checkout goes.
pub fn remove_workspace(
    cx: &Context,
    name: &str,
    force: bool,
    tear_down: impl FnOnce(&Checkout) -> Result<()>,
) -> Result<Option<String>> {
    let workspace = workspaces(cx)?
        .into_iter()
        .find(|workspace| workspace.name == name);
    let workspace = workspace.with_context(|| {
        format!(
            "there is no workspace `{}`; `maestro workspace list` shows them",
            text::plain(name)
        )
    })?;
    let _mine = cx.store.await_duty(&duty(name), Duration::from_secs(5))?;
    let (found, main) = (
        inventory(cx, &workspace)?,
        Checkout::discover(cx.checkout.project_root()),
    );
    ensure!(
        found.agents.is_empty(),
        "{} still works in `{name}`; end it first",
        text::list(found.agents.iter().map(Agent::label), 4)
    );
    let unmerged = || Repository(&main).stranded(Some(&workspace.branch), None, &[]);
    let checkout =
        Checkout::around(&workspace.path).filter(|checkout| checkout.root == workspace.path);
    let loose = checkout
        .as_ref()
        .filter(|checkout| checkout.branch().is_none())
        .map_or(Ok(0), |checkout| {
            Repository(checkout).stranded(None, Some(&workspace.branch), &[])
        })?;
    let remedy = "merge that, or pass --force to keep it on its branch and remove the checkout";
    match (found.uncommitted.len(), unmerged()? + loose) {
        _ if force => {}
        (0, 0) => {}
        (0, commits) => bail!(
            "`{name}` has {} that no other branch has; {remedy}",
            text::count(commits, "unmerged commit")
        ),
        _ => bail!(
            "`{name}` has uncommitted work in {}; commit and {remedy}",
            text::list(&found.uncommitted, 8)
        ),
    }
    if let Some(checkout) = checkout {
        let nested = found
            .uncommitted
            .iter()
            .find(|path| workspace.path.join(path).join(".git").exists());
        ensure!(
            nested.is_none(),
            "{} in `{name}` is a repository of its own with changes, which cannot be saved; push or move it first",
            text::list(nested, 1)
        );
        let unpushed = Git::new(
            &checkout.root,
            [
                "submodule",
                "--quiet",
                "foreach",
                "--recursive",
                "test -z \"$(git rev-list -n1 HEAD --branches --not --remotes --tags)\" || echo \"$displaypath\"",
            ],
        );
        let unpushed = checkout
            .git_dir()
            .is_some_and(|dir| dir.join("modules").exists())
            .then(|| unpushed.text())
            .transpose()?
            .unwrap_or_default();
        ensure!(
            unpushed.is_empty(),
            "the submodule {} in `{name}` has commits that exist only there; push them first",
            text::list(unpushed.lines(), 4)
        );
        if !found.uncommitted.is_empty() || loose > 0 {
            let there = cx.at(&checkout.root)?;
            crate::sweep(&there)?;
            commit_workspace(
                cx,
                &workspace,
                &format!("Save the uncommitted work of the workspace {name}"),
            )?;
            crate::sweep(&there)?;
        }
        tear_down(&checkout)?;
        // That may have taken long.
        let late = inventory(cx, &workspace)?;
        ensure!(
            late.agents.is_empty(),
            "an agent has started in `{name}` meanwhile; end it first"
        );
        if !late.uncommitted.is_empty() {
            crate::sweep(&cx.at(&checkout.root)?)?;
        }
    }
    let is_needed = unmerged()? > 0;
    dismantle(cx, &workspace, !is_needed)?;
    cx.store
        .record(&Entry::new(Logged::Workspace, None).detail(&format!("removed {name}")))?;
    Ok(is_needed.then_some(workspace.branch))
}

/// Takes down a workspace whose maker was killed, with the set-up that may still run in it.
pub(super) fn clear_away(cx: &Context, workspace: &Workspace) -> Result<()> {
    maestro_core::process::kill_marked("MAESTRO_WORKSPACE_PATH", &workspace.path);
    dismantle(cx, workspace, true)
}

pub(super) fn dismantle(cx: &Context, workspace: &Workspace, with_branch: bool) -> Result<()> {
    let _turn = git_turn(cx)?;
    // From the repository's own folder: this checkout may be the one that goes.
    let home = cx.checkout.common_dir().unwrap_or(&cx.checkout.root);
    fs::optional(std::fs::remove_dir_all(&workspace.path)).at("remove", &workspace.path)?;
    // Each fails only if git never had it.
    Git::new(home, ["worktree", "remove", "-f", "-f"])
        .args([&workspace.path])
        .succeeds()?;
    if with_branch {
        Git::new(home, ["branch", "-D", &workspace.branch]).succeeds()?;
    }
    Ok(cx.store.lock()?.remove::<Workspace>(&workspace.name)?)
}
