//! What a command's git operations put at risk.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Checkout, Mark, fs, text};

use maestro_git::refs::{self, BranchChange};
use maestro_git::status::{self, Files};
use maestro_hosts::Change;
use maestro_shell::GitOp;
use maestro_work::DirtyFile;

use super::ignored::{self, Ignored};
use super::{Assessor, commits, discarding, removal, staging, stash};
use crate::places;
use crate::risk::{Loss, Risk, Scope};

/// Where a git command runs.
pub(super) struct Place<'a> {
    pub(super) checkout: Checkout,
    pub(super) folder: &'a Path,
}

impl Place<'_> {
    /// Returns how much of the checkout the pathspecs take in. That is `at_least` if they are
    /// plain files.
    pub(super) fn scope_of(&self, pathspecs: &[String], at_least: Scope) -> Scope {
        let mut scope = at_least;
        for pathspec in pathspecs {
            let path = match pathspec.strip_prefix(":/") {
                Some(from_root) => self.checkout.root.join(from_root),
                None => fs::resolve(&self.folder.join(pathspec.trim_end_matches('*'))),
            };
            if path == self.checkout.root {
                return Scope::WholeCheckout;
            }
            if pathspec.contains(['*', '?', '[']) || pathspec.starts_with(':') || path.is_dir() {
                scope = Scope::Many;
            }
        }
        scope
    }
}

pub(super) fn assess(assessor: &mut Assessor, folder: &Path, operation: &GitOp) -> Result<()> {
    if !folder.is_dir() || places::is_disposable(assessor.cx, folder) {
        return Ok(());
    }
    let Some(checkout) = Checkout::around(folder) else {
        return Ok(());
    };

    assessor.assessment.changes_repository = true;
    assess_in(assessor, &Place { checkout, folder }, operation)
}

fn assess_in(assessor: &mut Assessor, place: &Place, operation: &GitOp) -> Result<()> {
    match operation {
        GitOp::Discard { paths, source } => {
            discarding::discard(assessor, place, paths, source.as_deref())
        }
        GitOp::DiscardStaged => discarding::discard_staged(assessor, place),
        // Without force, git itself refuses to lose anything.
        GitOp::Remove {
            paths,
            force: false,
        } if has_changes(assessor, place, paths)? => Ok(()),
        GitOp::Remove { paths, .. } => remove(assessor, place, paths),
        GitOp::Untrack { paths } => untrack(assessor, place, paths),
        GitOp::StageObject { path } => {
            let path = place.checkout.root.join(path);
            assessor.earlier.staged_objects.insert(path);
            Ok(())
        }
        GitOp::Clean { .. } | GitOp::CleanIgnored { .. } | GitOp::CleanCheckouts { .. } => {
            clean(assessor, place, operation)
        }
        GitOp::RebaseOnto { onto, upstream } => {
            commits::rebase_onto(assessor, &place.checkout, onto, upstream)
        }
        GitOp::EditCommits { upstream } => {
            commits::edit(assessor, &place.checkout, upstream.as_deref())
        }
        GitOp::DropCommits { branch, to } => {
            move_branch(assessor, &place.checkout, branch.as_deref(), to.as_deref())
        }
        GitOp::Switch { target, at_head } if *at_head => branch_at_head(assessor, place, target),
        GitOp::Switch { target, .. } => switch(assessor, &place.checkout, target),
        GitOp::Stash { paths, untracked } => stash::push(assessor, place, paths, |dirty| {
            *untracked || !dirty.untracked
        }),
        GitOp::StashStaged => stash::push(assessor, place, &[], |dirty| dirty.staged),
        GitOp::Autostash { setting } => stash::autostash(assessor, place, *setting),
        GitOp::Unstash {
            entry,
            applies,
            drops,
        } => {
            let unstash = stash::Unstash {
                entry: *entry,
                applies: *applies,
                drops: *drops,
            };
            stash::unstash(assessor, &place.checkout, &unstash)
        }
        GitOp::Add { .. } | GitOp::Commit { .. } => staging::assess(assessor, place, operation),
        GitOp::ForcePush {
            remote,
            branches,
            deletes,
        } => {
            let remote = remote.as_deref().unwrap_or("origin");
            let verb = if *deletes { "delete" } else { "overwrite" };
            force_push(assessor, &place.checkout, remote, branches, verb)
        }
        GitOp::RemoveCheckout { path, force } => {
            let Some(removed) = find_linked_checkout(&place.checkout, path) else {
                return Ok(());
            };
            removal::note_agents_under(assessor, &removed.root)?;
            if *force {
                return removal::remove_checkout(assessor, &removed);
            }
            // Without force git keeps uncommitted work, but not ignored files.
            ignored::remove_under(assessor, &removed, &[&removed.root], &[])
        }
    }
}

fn has_changes(assessor: &Assessor, place: &Place, paths: &[String]) -> Result<bool> {
    let is_changed = |dirty: &DirtyFile| !dirty.untracked && !dirty.deleted && !dirty.unmerged;
    Ok(!assessor.scan(place.folder, paths, is_changed)?.is_empty())
}

/// Assesses `git rm`.
fn remove(assessor: &mut Assessor, place: &Place, paths: &[String]) -> Result<()> {
    let files = assessor.scan(place.folder, paths, |dirty| {
        !dirty.untracked && !dirty.unmerged
    })?;
    let scope = place.scope_of(paths, assessor.step_scope);
    assessor.add_risk(Risk::Lose {
        files,
        scope,
        how: Loss::Remove,
    });

    for name in status::list_files(place.folder, paths, Files::Tracked)? {
        assessor.add_change(&place.checkout.root.join(name), Change::Remove);
    }
    Ok(())
}

fn untrack(assessor: &mut Assessor, place: &Place, paths: &[String]) -> Result<()> {
    let root = &place.checkout.root;
    let files = status::list_files(place.folder, paths, Files::Tracked)?;
    assessor
        .earlier
        .untracked
        .extend(files.iter().map(|name| root.join(name)));
    assessor.add_mark(Mark::Untracks(root.clone(), files));
    Ok(())
}

fn clean(assessor: &mut Assessor, place: &Place, operation: &GitOp) -> Result<()> {
    match operation {
        GitOp::Clean {
            paths,
            folders,
            except,
        } => {
            let mut options = Vec::from_iter(except.iter().map(|glob| format!("--exclude={glob}")));
            if !folders {
                options.push("--directory".to_owned());
            }
            discarding::clean(assessor, place, paths, &options)
        }
        GitOp::CleanIgnored {
            paths,
            folders,
            except,
        } => ignored::clean(assessor, place, paths, except, |path| {
            *folders || !path.is_dir()
        }),
        GitOp::CleanCheckouts {
            paths,
            ignored,
            unignored,
        } => ignored::clean_checkouts(assessor, place, paths, |kind| match kind {
            Ignored::Yes => *ignored,
            Ignored::No => *unignored,
        }),
        _ => Ok(()),
    }
}

/// Moves a branch, or the current one, to `to`. Without `to` it is deleted.
fn move_branch(
    assessor: &mut Assessor,
    checkout: &Checkout,
    branch: Option<&str>,
    to: Option<&str>,
) -> Result<()> {
    let head = assessor.earlier.heads.of(checkout);
    let foreseen = to.map(|revision| head.translate(revision));
    let to = if head.is_own_commit() {
        foreseen.as_deref()
    } else {
        to
    };
    let branch = branch.map(str::to_owned).or(head.switched_to);
    let change = BranchChange {
        branch: branch.as_deref(),
        to,
        also_deleted: &assessor.earlier.deleted_branches,
    };
    let stranded = refs::count_stranded(checkout, &change)?;

    let name = match branch {
        Some(branch) => branch,
        None => refs::current_branch(checkout)?.unwrap_or_else(|| "HEAD".to_owned()),
    };
    if stranded > 0
        && let Some(tip) = refs::resolve_user_input(&checkout.root, &name)?
        && !assessor.earlier.backups.has_commit(checkout, &tip)?
    {
        let target = match to {
            Some(revision) => refs::resolve_user_input(&checkout.root, revision)?,
            None => None,
        };
        commits::note_dropped(assessor, checkout, Some(&name), &tip, target.as_ref())?;

        let commits = text::count(stranded, "commit");
        assessor.add_risk(Risk::Irreversible(format!(
            "leave {commits} of {name} on no branch and no remote"
        )));
    }
    if to.is_none() {
        assessor.earlier.deleted_branches.push(name);
    }
    Ok(())
}

/// Notes a switch to `target`, and returns whether it can matter to another agent.
fn note_switch(assessor: &mut Assessor, checkout: &Checkout, target: &str) -> Result<bool> {
    assessor.earlier.heads.note_switch(checkout, target);
    let current = refs::current_branch(checkout)?;
    if current.as_deref() == Some(target) || !assessor.has_had_other_agents(checkout)? {
        return Ok(false);
    }

    if *checkout == assessor.cx.checkout {
        assessor.add_mark(Mark::leaving(current.as_deref()));
    }
    Ok(true)
}

/// Assesses a switch. Even one to a new branch at HEAD takes everyone's commits there.
fn switch(assessor: &mut Assessor, checkout: &Checkout, target: &str) -> Result<()> {
    if target != "HEAD" && note_switch(assessor, checkout, target)? {
        // A switch to a start point and on to a new branch is one risk.
        let assessment = &mut assessor.assessment;
        if assessment.risk_steps.last() == Some(&(assessment.programs.len() - 1))
            && let Some(Risk::Switch { target: start, .. }) = assessment.risks.last_mut()
        {
            target.clone_into(start);
            return Ok(());
        }

        let files = assessor.scan(&checkout.root, &[], |_| true)?;
        assessor.add_risk(Risk::Switch {
            target: target.to_owned(),
            files,
        });
    }
    Ok(())
}

fn branch_at_head(assessor: &mut Assessor, place: &Place, name: &str) -> Result<()> {
    let checkout = &place.checkout;
    let start = assessor.earlier.heads.of(checkout).switched_to;
    switch(assessor, checkout, name)?;

    let current = refs::current_branch(checkout)?;
    let words = assessor.current_words();
    let only_renames =
        words.iter().any(|word| word == "branch") || current.as_deref() == Some(name);
    if !only_renames && (start.is_none() || start == current) {
        commits::note_carried(assessor, checkout)?;
    }
    Ok(())
}

fn force_push(
    assessor: &mut Assessor,
    checkout: &Checkout,
    remote: &str,
    branches: &[String],
    verb: &str,
) -> Result<()> {
    let mut branches = branches.to_vec();
    if branches.is_empty() {
        branches.extend(assessor.branch_by_then(checkout)?);
    }

    for branch in branches {
        if branch == "*" || refs::is_main_branch(checkout, remote, &branch)? {
            let branch = branch.replace('*', "every branch");
            let loss =
                format!("{verb} {branch} on {remote}, with commits that others may have pushed");
            assessor.add_risk(Risk::Irreversible(loss));
        }
    }
    Ok(())
}

/// Finds the checkout that `git worktree remove PATH` means.
fn find_linked_checkout(here: &Checkout, path: &Path) -> Option<Checkout> {
    let siblings = here.siblings();
    let by_path = siblings
        .iter()
        .chain([here])
        .find(|checkout| checkout.root == path);
    // Git also takes the last part of a checkout's path as its name.
    let by_name = || {
        let name = path.file_name()?;
        siblings
            .iter()
            .find(|checkout| checkout.root.file_name() == Some(name))
    };
    by_path
        .or_else(by_name)
        .filter(|checkout| checkout.is_linked())
        .cloned()
}
