//! Commands that would rewrite, drop or publish another agent's commit.

use anyhow::Result;
use maestro_core::{Checkout, CommitId};
use maestro_git::{branches, history, refs};
use maestro_shell::{GitCall, Step};
use maestro_work::CommitOfAnother;

use super::{Assessor, revision_of_reset, source_of};
use crate::risk::{Risk, Undoing};

pub(super) fn assess(assessor: &mut Assessor, step: &Step) -> Result<()> {
    let Some(call) = GitCall::of(step) else {
        return Ok(());
    };
    let subcommand = call.subcommand.as_str();
    if !matches!(subcommand, "commit" | "push" | "reset") || call.args.has("help dry-run") {
        return Ok(());
    }
    let Some(checkout) = Checkout::around(&call.folder) else {
        return Ok(());
    };
    if !assessor.has_had_other_agents(&checkout)? {
        return Ok(());
    }

    match subcommand {
        "push" => push(assessor, &checkout, &call),
        "commit" if call.args.has("amend") => amend(assessor, &checkout),
        "reset" => reset(assessor, &checkout, &call),
        _ => Ok(()),
    }
}

fn amend(assessor: &mut Assessor, checkout: &Checkout) -> Result<()> {
    let foreseen = assessor.earlier.heads.of(checkout);
    if foreseen.is_own_commit() {
        return Ok(());
    }
    let Some(head) = foreseen.resolve(checkout, "HEAD")? else {
        return Ok(());
    };

    // A pull moves on from a commit that has been pushed.
    if foreseen.is_unknown() && history::unpushed(checkout, &head)?.is_empty() {
        return Ok(());
    }
    note_undone(assessor, checkout, &[head], Undoing::Amend)
}

/// Assesses `git rebase --onto`, which leaves behind the commits up to `upstream`.
pub(super) fn rebase_onto(
    assessor: &mut Assessor,
    checkout: &Checkout,
    onto: &str,
    upstream: &str,
) -> Result<()> {
    let head = assessor.earlier.heads.of(checkout);
    let (Some(onto), Some(upstream)) = (
        head.resolve(checkout, onto)?,
        head.resolve(checkout, upstream)?,
    ) else {
        return Ok(());
    };
    let branch = refs::current_branch(checkout)?;
    note_dropped(
        assessor,
        checkout,
        branch.as_deref(),
        &upstream,
        Some(&onto),
    )
}

/// Assesses an interactive rebase whose editor may do anything to the commits after `upstream`.
pub(super) fn edit(
    assessor: &mut Assessor,
    checkout: &Checkout,
    upstream: Option<&str>,
) -> Result<()> {
    let head = assessor.earlier.heads.of(checkout);
    let Some(tip) = head.resolve(checkout, "HEAD")? else {
        return Ok(());
    };
    let base = head.resolve(checkout, upstream.unwrap_or("@{upstream}"))?;

    let mut commits = history::since(checkout, base.as_ref(), &tip)?;
    let only_here =
        history::only_on_branch(checkout, refs::current_branch(checkout)?.as_deref(), &tip)?;
    commits.retain(|commit| only_here.contains(commit));
    note_undone(assessor, checkout, &commits, Undoing::Edit)
}

fn reset(assessor: &mut Assessor, checkout: &Checkout, call: &GitCall) -> Result<()> {
    let Some(revision) = revision_of_reset(call) else {
        return Ok(());
    };
    let foreseen = assessor.earlier.heads.of(checkout);
    let (Some(head), Some(target)) = (
        foreseen.resolve(checkout, "HEAD")?,
        foreseen.resolve(checkout, revision)?,
    ) else {
        return Ok(());
    };
    let branch = assessor.branch_by_then(checkout)?;
    note_dropped(assessor, checkout, branch.as_deref(), &head, Some(&target))?;

    // The index stays as it was, so the next commit takes back all that HEAD lacked.
    if call.args.has("soft") && !history::has_changes_of(checkout, &head, &target)? {
        let skipped = history::since(checkout, Some(&head), &target)?;
        note_undone(assessor, checkout, &skipped, Undoing::Squash)?;
    }
    Ok(())
}

/// Notes the commits that only `branch` has, and that it loses by moving from `tip` to `target`.
pub(super) fn note_dropped(
    assessor: &mut Assessor,
    checkout: &Checkout,
    branch: Option<&str>,
    tip: &CommitId,
    target: Option<&CommitId>,
) -> Result<()> {
    let mut dropped = history::only_on_branch(checkout, branch, tip)?;
    if let Some(target) = target
        && !dropped.is_empty()
    {
        let left_behind = history::left_behind(checkout, tip, target)?;
        dropped.retain(|commit| left_behind.contains(commit));
    }
    note_undone(assessor, checkout, &dropped, Undoing::Drop)
}

fn push(assessor: &mut Assessor, checkout: &Checkout, call: &GitCall) -> Result<()> {
    if call.args.has("n") {
        return Ok(());
    }
    let remote = call.args.operands.first().map_or("origin", String::as_str);
    let mut refspecs = call.args.operands_from(1).to_vec();
    if call.args.has("all branches mirror") {
        refspecs = branches::list(checkout, "refs/heads")?;
        if call.args.has("mirror") {
            let pushed = branches::list(checkout, &format!("refs/remotes/{remote}"))?;
            let deleted: Vec<String> = pushed
                .iter()
                .filter(|name| !refspecs.contains(name))
                .map(|name| format!(":{name}"))
                .collect();
            refspecs.extend(deleted);
        }
    } else if refspecs.is_empty() && !call.args.has("tags") {
        refspecs.push("HEAD".to_owned());
    }

    let current = refs::current_branch(checkout)?;
    let foreseen = assessor.earlier.heads.of(checkout);
    for refspec in &refspecs {
        if call.args.has("d delete") || refspec.starts_with(':') {
            delete_remote_branch(assessor, checkout, remote, refspec.trim_start_matches(':'))?;
            continue;
        }

        let source = source_of(refspec);
        let is_head = source == "HEAD" || source == "@";
        let Some(tip) = refs::resolve_user_input(&checkout.root, source)? else {
            continue;
        };
        if is_head && foreseen.switched_to.is_some() {
            continue;
        }

        let unpushed = history::unpushed(checkout, &tip)?;
        if let Some(commit) = find_commit_of_another(assessor, checkout, &unpushed)? {
            assessor.add_risk(Risk::Publish(Box::new(commit)));
        }

        let is_forced =
            refspec.starts_with('+') || call.args.has("f force force-with-lease mirror");
        let branch = match refspec.split_once(':') {
            Some((_, destination)) => Some(destination),
            None if is_head => current.as_deref(),
            None => Some(source),
        };
        if is_forced
            && !foreseen.is_unknown()
            && let Some(branch) = branch
            && let Some(pushed) = remote_tip(checkout, remote, branch)?
        {
            let overwritten = history::left_behind(checkout, &pushed, &tip)?;
            note_undone(assessor, checkout, &overwritten, Undoing::Overwrite)?;
        }
    }
    Ok(())
}

/// Notes another agent's unpushed commit, which a new branch at HEAD would take along.
pub(super) fn note_carried(assessor: &mut Assessor, checkout: &Checkout) -> Result<()> {
    if assessor.has_had_other_agents(checkout)?
        && let Some(head) = refs::head(checkout)?
        && !branches::remotes(checkout)?.is_empty()
        && let Some(commit) =
            find_commit_of_another(assessor, checkout, &branches::unmerged(checkout, &head)?)?
    {
        assessor.add_risk(Risk::CarryCommit(Box::new(commit)));
    }
    Ok(())
}

fn remote_tip(checkout: &Checkout, remote: &str, branch: &str) -> Result<Option<CommitId>> {
    let name = format!(
        "refs/remotes/{remote}/{}",
        branch.trim_start_matches("refs/heads/")
    );
    refs::resolve_user_input(&checkout.root, &name)
}

/// Notes a remote branch's commits, unless HEAD or the remote's main branch has their changes.
fn delete_remote_branch(
    assessor: &mut Assessor,
    checkout: &Checkout,
    remote: &str,
    branch: &str,
) -> Result<()> {
    let (Some(pushed), Some(head)) = (remote_tip(checkout, remote, branch)?, refs::head(checkout)?)
    else {
        return Ok(());
    };
    let commits = history::left_behind(checkout, &pushed, &head)?;
    let main_tip = remote_tip(checkout, remote, "HEAD")?.or(remote_tip(checkout, remote, "main")?);
    if let Some(main_tip) = main_tip
        && history::has_changes_of(checkout, &main_tip, &pushed)?
    {
        return Ok(());
    }
    note_undone(assessor, checkout, &commits, Undoing::Overwrite)
}

fn find_commit_of_another(
    assessor: &Assessor,
    checkout: &Checkout,
    commits: &[CommitId],
) -> Result<Option<CommitOfAnother>> {
    maestro_work::find_commit_of_another(
        assessor.context_of(checkout)?,
        assessor.me,
        checkout,
        commits,
    )
}

fn note_undone(
    assessor: &mut Assessor,
    checkout: &Checkout,
    commits: &[CommitId],
    how: Undoing,
) -> Result<()> {
    if let Some(commit) = find_commit_of_another(assessor, checkout, commits)? {
        assessor.add_risk(Risk::UndoCommit {
            commit: Box::new(commit),
            how,
        });
    }
    Ok(())
}
