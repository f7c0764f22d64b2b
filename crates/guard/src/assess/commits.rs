//! Commands that would rewrite, drop or publish another agent's commit.

use anyhow::Result;
use maestro_core::{Checkout, CommitId};
use maestro_git::{history, refs};
use maestro_shell::{GitCall, Step};

use super::{Assessor, source_of};
use crate::risk::{Risk, Undoing};

/// After one of these, a later command of the line no longer finds HEAD where it is now.
const MOVES_HEAD: [&str; 7] = [
    "am",
    "cherry-pick",
    "commit",
    "merge",
    "pull",
    "rebase",
    "revert",
];

pub(super) fn assess(assessor: &mut Assessor, step: &Step) -> Result<()> {
    let Some(call) = GitCall::of(step) else {
        return Ok(());
    };
    let subcommand = call.subcommand.as_str();
    if !matches!(subcommand, "commit" | "push" | "reset")
        || call.args.has("help dry-run")
        || !assessor.has_had_other_agents()?
    {
        return Ok(());
    }
    let Some(checkout) = Checkout::around(&call.folder) else {
        return Ok(());
    };
    if !checkout.shares_store_with(&assessor.cx.checkout) {
        return Ok(());
    }
    let Some(head) = refs::head(&checkout)? else {
        return Ok(());
    };

    match subcommand {
        "push" => push(assessor, &checkout, &call),
        _ if assessor.earlier.is_head_unknown() => Ok(()),
        "commit" if call.args.has("amend") => {
            note_undone(assessor, &checkout, &[head], Undoing::Amend)
        }
        "reset" => reset(assessor, &checkout, &call, &head),
        _ => Ok(()),
    }
}

/// Remembers a step that moves HEAD. Call it after the step has been assessed.
pub(super) fn note_head_move(assessor: &mut Assessor, step: &Step) {
    let moves_head = match GitCall::of(step) {
        // A reset of files has no revision, or more than that.
        Some(call) if call.subcommand == "reset" => revision_of_reset(&call).is_some(),
        Some(call) => MOVES_HEAD.contains(&call.subcommand.as_str()),
        None => {
            matches!(&step.words[..], [program, verb, ..] if program == "maestro" && (verb == "commit" || verb == "sync"))
        }
    };
    assessor.earlier.has_moved_head |= moves_head;

    let integrates =
        |word: &String| ["cherry-pick", "merge", "pull", "rebase", "sync"].contains(&word.as_str());
    assessor.earlier.has_integrated |= moves_head && step.words.iter().any(integrates);
}

/// The revision to which `git reset` moves the branch.
pub(crate) fn revision_of_reset(call: &GitCall) -> Option<&str> {
    match &call.args.operands[..] {
        [word]
            if word != "HEAD" && !call.folder.join(word).exists() && !call.args.has("p patch") =>
        {
            Some(word)
        }
        _ => None,
    }
}

fn reset(
    assessor: &mut Assessor,
    checkout: &Checkout,
    call: &GitCall,
    head: &CommitId,
) -> Result<()> {
    let Some(revision) = revision_of_reset(call) else {
        return Ok(());
    };
    let Some(target) = refs::resolve_user_input(&checkout.root, revision)? else {
        return Ok(());
    };

    let branch = refs::current_branch(checkout)?;
    note_dropped(assessor, checkout, branch.as_deref(), head, Some(&target))?;

    // The index stays as it was, so the next commit takes back all that HEAD lacked.
    if call.args.has("soft") && !history::has_changes_of(checkout, head, &target)? {
        let skipped = history::since(checkout, Some(head), &target)?;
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
    if call.args.has("n d delete") {
        return Ok(());
    }
    let remote = call.args.operands.first().map_or("origin", String::as_str);
    let mut refspecs = call.args.operands_from(1).to_vec();
    if refspecs.is_empty() && !call.args.has("all branches mirror tags") {
        refspecs.push("HEAD".to_owned());
    }

    let current = refs::current_branch(checkout)?;
    for refspec in &refspecs {
        let source = source_of(refspec);
        let is_head = source == "HEAD" || source == "@";
        let Some(tip) = refs::resolve_user_input(&checkout.root, source)? else {
            continue;
        };
        if is_head && assessor.earlier.switched_to.is_some() {
            continue;
        }

        let unpushed = history::unpushed(checkout, &tip)?;
        if let Some(commit) =
            maestro_work::find_commit_of_another(assessor.cx, assessor.me, checkout, &unpushed)?
        {
            assessor.add_risk(Risk::Publish(Box::new(commit)));
        }

        let is_forced = refspec.starts_with('+') || call.args.has("f force force-with-lease");
        let branch = match refspec.split_once(':') {
            Some((_, destination)) => Some(destination),
            None if is_head => current.as_deref(),
            None => Some(source),
        };
        if is_forced
            && !assessor.earlier.has_integrated
            && let Some(branch) = branch
        {
            let name = format!(
                "refs/remotes/{remote}/{}",
                branch.trim_start_matches("refs/heads/")
            );
            if let Some(pushed) = refs::resolve_user_input(&checkout.root, &name)? {
                let overwritten = history::left_behind(checkout, &pushed, &tip)?;
                note_undone(assessor, checkout, &overwritten, Undoing::Overwrite)?;
            }
        }
    }
    Ok(())
}

fn note_undone(
    assessor: &mut Assessor,
    checkout: &Checkout,
    commits: &[CommitId],
    how: Undoing,
) -> Result<()> {
    if let Some(commit) =
        maestro_work::find_commit_of_another(assessor.cx, assessor.me, checkout, commits)?
    {
        assessor.add_risk(Risk::UndoCommit {
            commit: Box::new(commit),
            how,
        });
    }
    Ok(())
}
