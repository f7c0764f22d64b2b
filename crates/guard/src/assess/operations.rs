//! Commands that would end a merge, rebase or cherry-pick that another agent has started.

use anyhow::Result;
use maestro_core::{Checkout, Mark};
use maestro_shell::{GitCall, Step};

use super::{Assessor, revision_of_reset};
use crate::risk::Risk;

/// The subcommands that can stop halfway.
const OPERATIONS: [&str; 6] = ["am", "cherry-pick", "merge", "pull", "rebase", "revert"];

pub(super) fn assess(assessor: &mut Assessor, step: &Step) -> Result<()> {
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
    if !checkout.shares_store_with(&assessor.cx.checkout) {
        return Ok(());
    }

    if is_operation {
        assessor.add_mark(Mark::Integrates(checkout.root.clone()));
    }
    if ends_operation
        && let Some(owner) = maestro_work::find_operation_owner(assessor.cx, &checkout)?
        && !owner.is_self_parent_or_child(assessor.me)
        && owner.is_alive()
    {
        assessor.add_risk(Risk::EndOperation(Box::new(owner)));
    }
    Ok(())
}
