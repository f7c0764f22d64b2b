//! Removes a workspace without losing what is in it.

use std::time::Duration;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use maestro_core::{Agent, Checkout, Context, Entry, EntryKind, Process, Workspace, fs, text};
use maestro_git::refs::{self, BranchChange};
use maestro_git::status;

use super::contents::{Inventory, commit_work, inventory};
use super::upkeep::{Branch, delete, repair};
use super::{lease_name, list};
use crate::neighbours::processes::processes_in;
use crate::tracking::content::Content;
use crate::tracking::ignored::save_ignored;
use crate::tracking::sweep::sweep;
use crate::view::folder::remove_old_views;

/// What to do if a workspace holds work that exists nowhere else.
#[derive(Clone, Copy, PartialEq)]
pub enum UnmergedWork {
    Refuse,
    /// Commits it to the workspace's branch, which is then kept.
    KeepOnBranch,
}

/// What is left of a workspace.
pub struct Remains {
    /// Its branch, if that is kept because it holds work.
    pub branch: Option<String>,
    /// Its ignored files that have no other copy, and are now saved versions.
    pub saved: Vec<String>,
    /// The processes that worked in it, and still run.
    pub processes: Vec<Process>,
}

/// Removes a workspace.
///
/// `tear_down` runs last before the checkout goes.
pub fn remove(
    cx: &Context,
    name: &str,
    unmerged_work: UnmergedWork,
    tear_down: impl FnOnce(&Checkout) -> Result<()>,
) -> Result<Remains> {
    repair(cx)?;
    let Some(workspace) = list(cx)?
        .into_iter()
        .find(|workspace| workspace.name == name)
    else {
        bail!(
            "there is no workspace `{}`; `maestro workspace list` shows them",
            text::plain(name)
        );
    };
    let _lease = cx
        .store
        .wait_for_lease(&lease_name(name), Duration::from_secs(5))?;

    let contents = inventory(cx, &workspace)?;
    ensure!(
        contents.agents.is_empty(),
        "{} still works in `{name}`; end it first",
        text::list(contents.agents.iter().map(Agent::label), 4)
    );

    // Its folder may have been deleted by hand.
    let checkout =
        Checkout::around(&workspace.path).filter(|checkout| checkout.root == workspace.path);
    let main_checkout = Checkout::discover(cx.checkout.project_root());
    let mut detached_commits = 0;
    if let Some(checkout) = &checkout {
        if refs::current_branch(checkout)?.is_none() {
            detached_commits = refs::count_only_at_head(checkout)?;
        }
        ensure_no_nested_work(checkout, name, &contents)?;
    }
    if unmerged_work == UnmergedWork::Refuse {
        let commits = count_unmerged_commits(&main_checkout, &workspace)? + detached_commits;
        ensure_no_work(name, &contents, commits)?;
    }

    let mut saved = Vec::new();
    if let Some(checkout) = checkout {
        save_ignored_files(cx, &checkout, name, unmerged_work)?;

        let workspace_cx = cx.at(&checkout.root)?;
        if !contents.uncommitted.is_empty() || detached_commits > 0 {
            sweep(&workspace_cx)?;
            commit_work(
                cx,
                &workspace,
                &format!("Save the uncommitted work of the workspace {name}"),
            )?;
            sweep(&workspace_cx)?;
        }
        tear_down(&checkout)?;
        save_changes_since_tear_down(&workspace_cx, &workspace)?;
        saved = save_ignored_files(cx, &checkout, name, unmerged_work)?;
    }

    let branch = if count_unmerged_commits(&main_checkout, &workspace)? > 0 {
        Branch::Keep
    } else {
        Branch::Delete
    };
    let processes = processes_in(&workspace.path);
    delete(cx, &workspace, branch)?;
    remove_old_views(cx)?;
    cx.store
        .record(&Entry::new(EntryKind::Workspace, None).detail(&format!("removed {name}")))?;
    let branch = match branch {
        Branch::Keep => Some(workspace.branch),
        Branch::Delete => None,
    };
    Ok(Remains {
        branch,
        saved,
        processes,
    })
}

/// Saves what has been written during the tear-down, which may have taken long.
fn save_changes_since_tear_down(cx: &Context, workspace: &Workspace) -> Result<()> {
    let contents = inventory(cx, workspace)?;
    ensure!(
        contents.agents.is_empty(),
        "an agent has started in `{}` meanwhile; end it first",
        workspace.name
    );
    if !contents.uncommitted.is_empty() {
        sweep(cx)?;
    }
    Ok(())
}

/// Saves the ignored files that no build makes, and names those that the main checkout lacks.
fn save_ignored_files(
    cx: &Context,
    checkout: &Checkout,
    name: &str,
    unmerged_work: UnmergedWork,
) -> Result<Vec<String>> {
    let root = &checkout.root;
    let ignored = save_ignored(
        cx,
        checkout,
        &status::untracked(checkout, root, &[])?.ignored,
    )?;

    let limit = cx.config.settings.skip_over_bytes;
    let is_copy = |name: &String| {
        // What cannot be read counts as no copy, so it is reported.
        let read = |folder: &Path| Content::read(&folder.join(name), limit).ok().flatten();
        let own = read(root);
        let of_main = read(cx.checkout.project_root());
        own.is_some() && own == of_main
    };

    let nested = ignored.checkouts.iter().map(|nested| &nested.root);
    let mut unsaved: Vec<String> = ignored
        .too_large
        .iter()
        .chain(nested)
        .map(|path| fs::name_from(root, path))
        .collect();
    unsaved.retain(|name| !is_copy(name));
    ensure!(
        unsaved.is_empty() || unmerged_work == UnmergedWork::KeepOnBranch,
        "`{name}` has ignored files that are too large to save: {}; move them, or pass --force to \
         remove them for good",
        text::list(unsaved, 8)
    );

    let names = ignored.saved.into_iter().map(|dirty| dirty.file.path);
    Ok(names.filter(|name| !is_copy(name)).collect())
}

/// Counts the commits that only the workspace's branch has.
fn count_unmerged_commits(main_checkout: &Checkout, workspace: &Workspace) -> Result<usize> {
    let deletion = BranchChange {
        branch: Some(&workspace.branch),
        to: None,
        also_deleted: &[],
    };
    refs::count_stranded(main_checkout, &deletion)
}

fn ensure_no_work(name: &str, contents: &Inventory, unmerged_commits: usize) -> Result<()> {
    let remedy = "merge that, or pass --force to keep it on its branch and remove the checkout";
    ensure!(
        contents.uncommitted.is_empty(),
        "`{name}` has uncommitted work in {}; commit and {remedy}",
        text::list(&contents.uncommitted, 8)
    );
    ensure!(
        unmerged_commits == 0,
        "`{name}` has {} that no other branch has; {remedy}",
        text::count(unmerged_commits, "unmerged commit")
    );
    Ok(())
}

/// Refuses if work lies in a repository inside the workspace, where a commit cannot save it.
fn ensure_no_nested_work(checkout: &Checkout, name: &str, contents: &Inventory) -> Result<()> {
    for path in &contents.uncommitted {
        ensure!(
            !checkout.root.join(path).join(".git").exists(),
            "{} in `{name}` is a repository of its own with changes, which cannot be saved; \
             push or move it first",
            text::plain(path)
        );
    }

    let unpushed = refs::unpushed_submodules(checkout)?;
    ensure!(
        unpushed.is_empty(),
        "the submodule {} in `{name}` has commits that exist only there; push them first",
        text::list(unpushed, 4)
    );
    Ok(())
}
