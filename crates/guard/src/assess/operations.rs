//! A merge, rebase or cherry-pick that is under way. Only its starter ends it, and always can.

use anyhow::Result;
use maestro_core::{Checkout, Mark};
use maestro_shell::{GitCall, GitOp, Staging, Step};

use super::git::Place;
use super::{Assessor, revision_of_reset, staging};
use crate::risk::{FileAtRisk, Risk, Taking, WayOut};

/// The subcommands that can stop halfway.
const OPERATIONS: [&str; 6] = ["am", "cherry-pick", "merge", "pull", "rebase", "revert"];

pub(super) fn assess(assessor: &mut Assessor, step: &Step) -> Result<()> {
    assessor.is_step_abort = false;
    let Some(call) = GitCall::of(step) else {
        return Ok(());
    };

    let is_operation = OPERATIONS.contains(&call.subcommand.as_str());
    let ends_operation = match call.subcommand.as_str() {
        "commit" => !call.args.has("dry-run help"),
        "reset" => {
            call.args.operands.iter().all(|word| word == "HEAD")
                || revision_of_reset(&call).is_some()
        }
        _ => is_operation && call.args.has("abort continue quit skip"),
    };
    if !is_operation && !ends_operation {
        return Ok(());
    }

    let Some(checkout) = Checkout::around(&call.folder) else {
        return Ok(());
    };
    assessor.is_step_abort = is_operation && call.args.has("abort skip");
    let Some(cx) = maestro_work::existing_context_of(assessor.cx, &checkout)? else {
        return Ok(());
    };

    if is_operation {
        assessor.add_mark(Mark::Integrates(checkout.root.clone()));
    }
    if matches!(call.subcommand.as_str(), "am" | "cherry-pick" | "revert") {
        assessor.note_committing(&checkout)?;
    }
    if !ends_operation || !checkout.has_operation_in_progress() {
        return Ok(());
    }

    if let Some(owner) = maestro_work::find_operation_owner(cx, &checkout)?
        && !owner.is_self_parent_or_child(assessor.me)
        && owner.is_alive()
    {
        assessor.add_risk(Risk::EndOperation(Box::new(owner)));
    } else if is_operation && call.args.has("continue") {
        assess_continue(assessor, checkout, &call)?;
    } else if assessor.is_step_abort {
        forgive_staging(assessor);
    }
    Ok(())
}

/// Assesses `--continue`, which commits the index.
fn assess_continue(assessor: &mut Assessor, checkout: Checkout, call: &GitCall) -> Result<()> {
    let place = Place {
        checkout,
        folder: &call.folder,
    };

    if call.subcommand == "rebase" {
        let files = assessor.scan(place.folder, &[], |dirty| {
            let is_clean_by_then = assessor.earlier.has_staged(dirty) || assessor.is_reset(dirty);
            (dirty.unstaged || assessor.earlier.has_staged_object(dirty))
                && !is_clean_by_then
                && !dirty.untracked
        })?;
        note_obstacles(assessor, files, WayOut::Continue);
    }

    let commit = GitOp::Commit {
        staging: Staging::Index,
        runs_hooks: false,
    };
    staging::assess(assessor, &place, &commit)
}

/// Notes the files over which git would refuse, if others have lines there. The caller could not
/// clear those away in any of the usual ways.
pub(super) fn note_obstacles(assessor: &mut Assessor, mut files: Vec<FileAtRisk>, way_out: WayOut) {
    files.retain(FileAtRisk::has_protected_lines);
    if !files.is_empty() {
        assessor.add_risk(Risk::BlockedOperation { files, way_out });
    }
}

/// Whether the current step may reset others' lines, because they will be put back.
pub(super) fn puts_lines_back(assessor: &Assessor, checkout: &Checkout) -> Result<bool> {
    if !checkout.has_operation_in_progress() {
        return Ok(false);
    }
    if assessor.is_step_abort {
        return Ok(true);
    }

    let owner = maestro_work::find_operation_owner(assessor.context_of(checkout)?, checkout)?;
    Ok(owner.is_some_and(|owner| owner.is_self_parent_or_child(assessor.me)))
}

/// Withdraws the objections to what the line has staged, if an abort follows with no commit
/// between.
fn forgive_staging(assessor: &mut Assessor) {
    let is_commit = |risk: &Risk| {
        matches!(
            risk,
            Risk::Take {
                how: Taking::Commit,
                ..
            }
        )
    };
    if assessor.assessment.risks.iter().any(is_commit) {
        return;
    }
    for risk in &mut assessor.assessment.risks {
        if let Risk::Take {
            files,
            how: Taking::Stage,
            ..
        } = risk
        {
            files.retain(|file| !file.dirty.staged);
        }
    }
}
