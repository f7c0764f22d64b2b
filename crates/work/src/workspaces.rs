//! Linked checkouts that we create, each on a branch of its own.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{
    Agent, Blob, Checkout, Context, Digest, Entry, Error, IoContext, Logged, OnDuty, Workspace, fs, text,
};

use crate::content::Content;
use crate::{Git, Repository};

/// Git's own bookkeeping of checkouts does not bear two writers.
fn git_turn(cx: &Context) -> Result<OnDuty<'_>> {
    Ok(cx.store.await_duty("worktrees", Duration::from_secs(600))?)
}

fn duty(name: &str) -> String {
    format!("workspace {name}")
}

pub fn workspace_at(cx: &Context, root: &Path) -> Option<Workspace> {
    cx.store.load::<Workspace>(root.file_name()?.to_str()?).ok()?.filter(|workspace| workspace.path == root)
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
                Repository(&cx.checkout).git(["worktree", "repair"]).args([&workspace.path]).succeeds()?;
            }
            all.push(workspace);
        } else if !cx.store.is_dry()
            && let Some(_turn) = cx.store.try_duty(&duty(&workspace.name))?
            && cx.store.load::<Workspace>(&workspace.name)?.is_some_and(|now| !now.ready)
        {
            clear_away(cx, &workspace)?;
        }
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

/// Takes down a workspace whose maker was killed, with the set-up that may still run in it.
fn clear_away(cx: &Context, workspace: &Workspace) -> Result<()> {
    maestro_core::process::kill_marked("MAESTRO_WORKSPACE_PATH", &workspace.path);
    dismantle(cx, workspace, true)
}

fn uncommitted(workspace: &Workspace) -> Result<Vec<String>> {
    // A name that is not UTF-8 counts too.
    let status =
        Git::new(&workspace.path, ["status", "--porcelain", "-z", "-uall", "--no-renames"]).bytes()?;
    Ok(String::from_utf8_lossy(&status)
        .split('\0')
        .filter_map(|line| line.get(3..))
        .map(str::to_owned)
        .collect())
}

fn blob(cx: &Context, workspace: &Workspace, path: &str) -> Option<Blob> {
    Some(Content::at(&workspace.path.join(path), cx.config.settings.skip_over_bytes).ok()??.blob)
}

fn is_furniture(cx: &Context, workspace: &Workspace, path: &str) -> bool {
    workspace.furniture.get(path).is_some_and(|made| *made == blob(cx, workspace, path))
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
        repository.git(["update-ref", "--no-deref", "HEAD", "HEAD"]).bytes()?;
    }
    repository.commit_all(message, &furniture)?;
    if has_strayed {
        let strayed = crate::settle::head(&checkout)?;
        let is_behind =
            repository.git(["merge-base", "--is-ancestor", &workspace.branch, "HEAD"]).succeeds()?;
        let exists = Git::commit(&checkout.root, &workspace.branch)?.is_some();
        let clashes =
            if exists && !is_behind { repository.merge(&workspace.branch, message)? } else { Vec::new() };
        ensure!(
            clashes.is_empty(),
            "the work at {strayed:.8} conflicts with the branch {} in {}; resolve that in {}",
            workspace.branch,
            text::list(clashes, 8),
            text::path(&workspace.path)
        );
        repository.git(["checkout", "-qB", &workspace.branch]).bytes()?;
    }
    Ok(())
}

pub fn workspace_path(cx: &Context, name: &str) -> Result<std::path::PathBuf> {
    let is_fit = name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    ensure!(
        is_fit && !name.contains("..") && !name.ends_with('.') && !name.ends_with(".lock"),
        "`{}` cannot name a workspace; use up to 64 letters, digits, `-`, `_` and single dots, starting with a letter or digit",
        text::plain(name)
    );
    let project = cx.checkout.project_root().file_name().unwrap_or_default().to_string_lossy();
    let folder =
        format!("{project}-{}", Digest::of(cx.checkout.project().as_os_str().as_encoded_bytes()).short());
    Ok(fs::resolve(&cx.env.state_dir().ok_or(Error::NoHome)?.join("workspaces").join(folder)).join(name))
}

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
        let workspace = Workspace { ready: true, furniture, ..workspace.clone() };
        cx.store.record(
            &Entry::new(Logged::Workspace, None).detail(&format!("created {name} on {}", workspace.branch)),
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
    build(cx, name, Some(base), |workspace| work(&Checkout::discover(&workspace.path)))
}

/// Makes the checkout, and takes it down again unless `finish` has saved it as ready.
fn build<T>(
    cx: &Context,
    name: &str,
    base: Option<&str>,
    finish: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<T> {
    let (path, root) = (workspace_path(cx, name)?, &cx.checkout.root);
    ensure!(cx.checkout.is_repository(), "{} is in no git repository", text::path(root));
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
    let mut branches =
        (1..).map(
            |number| if number == 1 { format!("maestro/{name}") } else { format!("maestro/{name}-{number}") },
        );
    let branch = branches
        .find(|branch| !Git::commit(root, &format!("refs/heads/{branch}")).is_ok_and(|found| found.is_some()))
        .unwrap_or_default();
    let base = base
        .filter(|base| !base.contains("HEAD"))
        .map(str::to_owned)
        .or_else(|| cx.checkout.branch())
        .unwrap_or_else(|| commit.clone());
    let workspace = Workspace { name: name.to_owned(), path, branch, base, ..Workspace::default() };
    cx.store.lock()?.save(name, &workspace)?;
    let add = || {
        let _turn = git_turn(cx)?;
        Git::new(root, ["worktree", "add", "-q", "-b", &workspace.branch])
            .args([workspace.path.as_os_str(), commit.as_ref()])
            .untimed()
            .bytes()
    };
    let result = add().and_then(|_| finish(&workspace));
    if !cx.store.load::<Workspace>(name)?.is_some_and(|saved| saved.ready) {
        dismantle(cx, &workspace, true)?;
    }
    result
}

fn dismantle(cx: &Context, workspace: &Workspace, with_branch: bool) -> Result<()> {
    let _turn = git_turn(cx)?;
    // From the repository's own folder: this checkout may be the one that goes.
    let home = cx.checkout.common_dir().unwrap_or(&cx.checkout.root);
    fs::optional(std::fs::remove_dir_all(&workspace.path)).at("remove", &workspace.path)?;
    // Each fails only if git never had it.
    Git::new(home, ["worktree", "remove", "-f", "-f"]).args([&workspace.path]).succeeds()?;
    if with_branch {
        Git::new(home, ["branch", "-D", &workspace.branch]).succeeds()?;
    }
    Ok(cx.store.lock()?.remove::<Workspace>(&workspace.name)?)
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
    let agents =
        cx.store.living()?.into_iter().filter(|agent| agent.checkout.starts_with(&workspace.path)).collect();
    if !workspace.path.exists() {
        return Ok(Inventory { agents, uncommitted: Vec::new(), ahead: 0, behind: 0 });
    }
    let counts = Git::new(
        &workspace.path,
        ["rev-list", "--left-right", "--count", &format!("HEAD...{}", workspace.base), "--"],
    )
    .answer()?
    .unwrap_or_default();
    let mut counts = counts.split_whitespace().map(|count| count.parse().unwrap_or(0));
    let uncommitted =
        uncommitted(workspace)?.into_iter().filter(|path| !is_furniture(cx, workspace, path)).collect();
    Ok(Inventory {
        agents,
        uncommitted,
        ahead: counts.next().unwrap_or(0),
        behind: counts.next().unwrap_or(0),
    })
}

/// Returns the branch that is kept because it holds work. `tear_down` runs last before the checkout goes.
pub fn remove_workspace(
    cx: &Context,
    name: &str,
    force: bool,
    tear_down: impl FnOnce(&Checkout) -> Result<()>,
) -> Result<Option<String>> {
    let workspace = workspaces(cx)?.into_iter().find(|workspace| workspace.name == name);
    let workspace = workspace.with_context(|| {
        format!("there is no workspace `{}`; `maestro workspace list` shows them", text::plain(name))
    })?;
    let _mine = cx.store.await_duty(&duty(name), Duration::from_secs(5))?;
    let (found, main) = (inventory(cx, &workspace)?, Checkout::discover(cx.checkout.project_root()));
    ensure!(
        found.agents.is_empty(),
        "{} still works in `{name}`; end it first",
        text::list(found.agents.iter().map(Agent::label), 4)
    );
    let unmerged = || Repository(&main).stranded(Some(&workspace.branch), None, &[]);
    let checkout = Checkout::around(&workspace.path).filter(|checkout| checkout.root == workspace.path);
    let loose = checkout
        .as_ref()
        .filter(|checkout| checkout.branch().is_none())
        .map_or(Ok(0), |checkout| Repository(checkout).stranded(None, Some(&workspace.branch), &[]))?;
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
        let nested = found.uncommitted.iter().find(|path| workspace.path.join(path).join(".git").exists());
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
            commit_workspace(cx, &workspace, &format!("Save the uncommitted work of the workspace {name}"))?;
            crate::sweep(&there)?;
        }
        tear_down(&checkout)?;
        // That may have taken long.
        let late = inventory(cx, &workspace)?;
        ensure!(late.agents.is_empty(), "an agent has started in `{name}` meanwhile; end it first");
        if !late.uncommitted.is_empty() {
            crate::sweep(&cx.at(&checkout.root)?)?;
        }
    }
    let is_needed = unmerged()? > 0;
    dismantle(cx, &workspace, !is_needed)?;
    cx.store.record(&Entry::new(Logged::Workspace, None).detail(&format!("removed {name}")))?;
    Ok(is_needed.then_some(workspace.branch))
}
