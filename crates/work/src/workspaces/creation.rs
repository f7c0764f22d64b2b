//! Makes a workspace, wholly or not at all.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{Checkout, CommitId, Context, Entry, EntryKind, Workspace, fs, text};
use maestro_git::{Git, branches, refs, status};

use super::contents::version_of;
use super::ports::save_with_ports;
use super::upkeep::{Branch, delete, remove_if_unfinished, repair};
use super::{lease_name, lease_worktrees, path_for};

#[derive(Clone, Copy)]
pub struct NewWorkspace<'a> {
    pub name: &'a str,
    /// Where it starts, if not at HEAD.
    pub base: Option<&'a str>,
    /// Its branch, if that is not to be named after it.
    pub branch: Option<&'a str>,
}

/// Like [`create_with`], on a branch that is named after the workspace.
pub fn create(
    cx: &Context,
    name: &str,
    base: Option<&str>,
    set_up: impl FnOnce(&Checkout) -> Result<()>,
) -> Result<Workspace> {
    create_with(
        cx,
        &NewWorkspace {
            name,
            base,
            branch: None,
        },
        set_up,
    )
}

/// Creates a workspace. If `set_up` fails, nothing is left.
pub fn create_with(
    cx: &Context,
    new: &NewWorkspace,
    set_up: impl FnOnce(&Checkout) -> Result<()>,
) -> Result<Workspace> {
    let name = new.name;
    with_new_checkout(cx, new, |mut workspace| {
        set_up(&Checkout::discover(&workspace.path))
            .with_context(|| format!("the workspace `{name}` was not created"))?;

        let mut setup_files = BTreeMap::new();
        for path in status::uncommitted_paths(&workspace.path)? {
            let version = version_of(cx, &workspace, &path)?;
            setup_files.insert(path, version);
        }
        workspace.finish_setup(setup_files);

        let detail = format!("created {name} on {}", workspace.branch);
        cx.store
            .record(&Entry::new(EntryKind::Workspace, None).detail(&detail))?;
        cx.store.lock()?.save(name, &workspace)?;
        Ok(workspace)
    })
}

/// Runs `work` in a checkout that is gone afterwards, with its branch.
pub fn in_scratch<T>(
    cx: &Context,
    name: &str,
    base: &str,
    work: impl FnOnce(&Checkout) -> Result<T>,
) -> Result<T> {
    let new = NewWorkspace {
        name,
        base: Some(base),
        branch: None,
    };
    with_new_checkout(cx, &new, |workspace| {
        work(&Checkout::discover(&workspace.path))
    })
}

/// Makes the checkout, runs `work`, and deletes the checkout unless `work` has saved it as ready.
fn with_new_checkout<T>(
    cx: &Context,
    new: &NewWorkspace,
    work: impl FnOnce(Workspace) -> Result<T>,
) -> Result<T> {
    let NewWorkspace { name, base, .. } = *new;
    let path = path_for(cx, name)?;
    ensure!(
        cx.checkout.is_repository(),
        "{} is in no git repository",
        text::path(&cx.checkout.root)
    );
    let commit = resolve_base(cx, base)?;

    repair(cx)?;
    let _lease = cx
        .store
        .wait_for_lease(&lease_name(name), Duration::from_secs(30))
        .with_context(|| format!("the workspace `{name}` is being made or removed just now"))?;
    remove_if_unfinished(cx, name)?;
    ensure!(
        cx.store.load::<Workspace>(name)?.is_none(),
        "the workspace `{name}` exists already; `maestro workspace list` shows it"
    );
    ensure!(
        !fs::is_present(&path),
        "{} is in the way; move it, or pick another name",
        text::path(&path)
    );

    let base = match base {
        // A name with HEAD in it would mean something else inside the workspace.
        Some(base) if !base.contains("HEAD") => base.to_owned(),
        _ => refs::current_branch(&cx.checkout)?.unwrap_or_else(|| commit.clone().into()),
    };

    // The record comes first, so that what a killed process leaves can be found.
    let mut workspace = Workspace {
        name: name.to_owned(),
        path,
        branch: unused_branch(cx, new)?,
        base,
        ..Workspace::default()
    };
    save_with_ports(cx, &mut workspace)?;

    let result = add_worktree(cx, &workspace, &commit).and_then(|()| work(workspace.clone()));

    let is_ready = cx
        .store
        .load::<Workspace>(name)?
        .is_some_and(|saved| saved.ready);
    if !is_ready {
        delete(cx, &workspace, Branch::Delete)?;
    }
    result
}

pub(super) fn resolve_base(cx: &Context, base: Option<&str>) -> Result<CommitId> {
    if let Some(commit) = refs::resolve_user_input(&cx.checkout.root, base.unwrap_or("HEAD"))? {
        return Ok(commit);
    }
    match base {
        Some(base) => bail!("there is no commit `{}`; check --base", text::plain(base)),
        None => bail!("this repository has no commit yet; make one first"),
    }
}

/// Picks a branch name. The usual one may hold the saved work of an earlier workspace.
fn unused_branch(cx: &Context, new: &NewWorkspace) -> Result<String> {
    if let Some(branch) = new.branch {
        ensure!(
            branches::is_valid_name(&cx.checkout, branch)?
                && refs::branch_tip(&cx.checkout.root, branch)?.is_none(),
            "`{}` exists already, or cannot name a branch; give --branch another name",
            text::plain(branch)
        );
        return Ok(branch.to_owned());
    }

    let name = new.name;
    let mut branch = format!("maestro/{name}");
    let mut number = 1;
    while refs::branch_tip(&cx.checkout.root, &branch)?.is_some() {
        number += 1;
        branch = format!("maestro/{name}-{number}");
    }
    Ok(branch)
}

fn add_worktree(cx: &Context, workspace: &Workspace, commit: &CommitId) -> Result<()> {
    let _lease = lease_worktrees(cx)?;
    Git::new(
        &cx.checkout.root,
        ["worktree", "add", "-q", "-b", &workspace.branch],
    )
    .args([&workspace.path])
    .args([commit.as_str()])
    .untimed()
    .run()
}
