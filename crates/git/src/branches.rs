//! Branches, and what they follow on remotes.

use anyhow::Result;
use maestro_core::{Checkout, CommitId};

use crate::command::Git;
use crate::{config, history, refs};

/// Whether git would take the name for a new branch.
pub fn is_valid_name(checkout: &Checkout, name: &str) -> Result<bool> {
    if name.starts_with('-') || name == "HEAD" || name == "@" {
        return Ok(false);
    }
    Git::new(
        &checkout.root,
        ["check-ref-format", &format!("refs/heads/{name}")],
    )
    .false_on_exit_1()
}

/// Moves a branch that is not checked out, if it is still at `old`. Without `old`, creates it.
pub fn update(
    checkout: &Checkout,
    name: &str,
    old: Option<&CommitId>,
    new: &CommitId,
    reflog_message: &str,
) -> Result<()> {
    Git::new(&checkout.root, ["update-ref", "-m", reflog_message])
        .args([
            format!("refs/heads/{name}").as_str(),
            new.as_str(),
            old.map_or("", CommitId::as_str),
        ])
        .run()
}

/// The full name of the ref that a branch is set up to pull from.
pub fn upstream(checkout: &Checkout, branch: &str) -> Result<Option<String>> {
    let listing = Git::new(
        &checkout.root,
        ["for-each-ref", "--format=%(refname) %(upstream)"],
    )
    .args([format!("refs/heads/{branch}")])
    .text()?;
    let prefix = format!("refs/heads/{branch} ");
    let upstream = listing.lines().find_map(|line| line.strip_prefix(&prefix));
    Ok(upstream.filter(|name| !name.is_empty()).map(str::to_owned))
}

/// Has a branch pull from, and push to, the branch of its name on a remote.
pub fn track(checkout: &Checkout, branch: &str, remote: &str) -> Result<()> {
    Git::new(
        &checkout.root,
        [
            "branch",
            "-q",
            &format!("--set-upstream-to={remote}/{branch}"),
            branch,
        ],
    )
    .run()
}

pub fn remotes(checkout: &Checkout) -> Result<Vec<String>> {
    let names = Git::new(&checkout.root, ["remote"]).text()?;
    Ok(names.lines().map(str::to_owned).collect())
}

/// The remote that a branch pulls from, or else the only one, or else `origin`.
pub fn remote_for(checkout: &Checkout, branch: &str) -> Result<Option<String>> {
    let remotes = remotes(checkout)?;
    let configured = config::text(checkout, &format!("branch.{branch}.remote"))?;
    if let Some(remote) = configured.filter(|remote| remotes.contains(remote)) {
        return Ok(Some(remote));
    }
    let is_only = remotes.len() == 1;
    Ok(remotes
        .into_iter()
        .find(|remote| is_only || remote == "origin"))
}

/// Where the branch of this name was on its remote at the last fetch or push.
pub fn pushed_tip(checkout: &Checkout, branch: &str) -> Result<Option<CommitId>> {
    match remote_for(checkout, branch)? {
        Some(remote) => refs::resolve(&checkout.root, &format!("refs/remotes/{remote}/{branch}")),
        None => Ok(None),
    }
}

pub fn fetch(checkout: &Checkout, remote: &str) -> Result<()> {
    Git::new(&checkout.root, ["fetch", "-q", "--", remote])
        .untimed()
        .run()
}

/// Lists the branches in a folder of refs, such as `refs/heads`, by their names in it.
pub fn list(checkout: &Checkout, folder: &str) -> Result<Vec<String>> {
    let names = Git::new(
        &checkout.root,
        ["for-each-ref", "--format=%(refname)", folder],
    )
    .text()?;
    let prefix = format!("{folder}/");
    Ok(names
        .lines()
        .filter_map(|name| name.strip_prefix(&prefix))
        .map(str::to_owned)
        .collect())
}

/// Lists HEAD's unpushed commits, the oldest first. On the main branch, those that were pushed only
/// to another branch count too, because they are still under review.
pub fn unmerged(checkout: &Checkout, head: &CommitId) -> Result<Vec<CommitId>> {
    if let Some(current) = refs::current_branch(checkout)?
        && refs::is_main_branch(checkout, "origin", &current)?
        && let Some(pushed) = pushed_tip(checkout, &current)?
    {
        return history::since(checkout, Some(&pushed), head);
    }
    history::unpushed(checkout, head)
}
