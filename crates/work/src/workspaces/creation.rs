//! Making a workspace, wholly or not at all.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use maestro_core::{Checkout, Context, Entry, Logged, Workspace, text};

use super::contents::{blob, uncommitted};
use super::removal::{clear_away, dismantle};
use super::{duty, git_turn, workspace_path, workspaces};
use crate::Git;

/// If `set_up` fails, nothing is left.
pub fn create_workspace(
    cx: &Context,
    name: &str,
    base: Option<&str>,
    set_up: impl FnOnce(&Checkout) -> Result<()>,
) -> Result<Workspace> {
    build(cx, name, base, |workspace| {
        set_up(&Checkout::discover(&workspace.path))
            .with_context(|| format!("the workspace `{name}` was not created"))?;
        let furniture = uncommitted(workspace)?
            .into_iter()
            .map(|path| (path.clone(), blob(cx, workspace, &path)))
            .collect();
        let workspace = Workspace {
            ready: true,
            furniture,
            ..workspace.clone()
        };
        cx.store.record(
            &Entry::new(Logged::Workspace, None)
                .detail(&format!("created {name} on {}", workspace.branch)),
        )?;
        cx.store.lock()?.save(name, &workspace)?;
        Ok(workspace)
    })
}

/// Runs `work` in a checkout that is gone afterwards, with its branch.
pub fn in_scratch_workspace<T>(
    cx: &Context,
    name: &str,
    base: &str,
    work: impl FnOnce(&Checkout) -> Result<T>,
) -> Result<T> {
    build(cx, name, Some(base), |workspace| {
        work(&Checkout::discover(&workspace.path))
    })
}

/// Makes the checkout, and takes it down again unless `finish` has saved it as ready.
fn build<T>(
    cx: &Context,
    name: &str,
    base: Option<&str>,
    finish: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<T> {
    let (path, root) = (workspace_path(cx, name)?, &cx.checkout.root);
    ensure!(
        cx.checkout.is_repository(),
        "{} is in no git repository",
        text::path(root)
    );
    let commit = Git::commit(root, base.unwrap_or("HEAD"))?.with_context(|| match base {
        Some(base) => format!("there is no commit `{}`; check --base", text::plain(base)),
        None => "this repository has no commit yet; make one first".to_owned(),
    })?;
    workspaces(cx)?;
    let _mine = cx
        .store
        .await_duty(&duty(name), Duration::from_secs(30))
        .with_context(|| format!("the workspace `{name}` is being made or removed just now"))?;
    cx.store
        .load::<Workspace>(name)?
        .filter(|left| !left.ready)
        .map_or(Ok(()), |left| clear_away(cx, &left))?;
    ensure!(
        cx.store.load::<Workspace>(name)?.is_none(),
        "the workspace `{name}` exists already; `maestro workspace list` shows it"
    );
    ensure!(
        path.symlink_metadata().is_err(),
        "{} is in the way; move it, or pick another name",
        text::path(&path)
    );
    // A branch may hold the saved work of an earlier workspace of this name.
    let mut branches = (1..).map(|number| {
        if number == 1 {
            format!("maestro/{name}")
        } else {
            format!("maestro/{name}-{number}")
        }
    });
    let branch = branches
        .find(|branch| {
            !Git::commit(root, &format!("refs/heads/{branch}")).is_ok_and(|found| found.is_some())
        })
        .unwrap_or_default();
    let base = base
        .filter(|base| !base.contains("HEAD"))
        .map(str::to_owned)
        .or_else(|| cx.checkout.branch())
        .unwrap_or_else(|| commit.clone());
    let workspace = Workspace {
        name: name.to_owned(),
        path,
        branch,
        base,
        ..Workspace::default()
    };
    cx.store.lock()?.save(name, &workspace)?;
    let add = || {
        let _turn = git_turn(cx)?;
        Git::new(root, ["worktree", "add", "-q", "-b", &workspace.branch])
            .args([workspace.path.as_os_str(), commit.as_ref()])
            .untimed()
            .bytes()
    };
    let result = add().and_then(|_| finish(&workspace));
    if !cx
        .store
        .load::<Workspace>(name)?
        .is_some_and(|saved| saved.ready)
    {
        dismantle(cx, &workspace, true)?;
    }
    result
}
