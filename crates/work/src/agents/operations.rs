//! Who started the merge, rebase or cherry-pick that is under way in a checkout.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Call, Checkout, Context, OperationOwner};

use super::visits;
use crate::tracking::repositories::existing_context_of;

/// Returns the agent that was seen to start the operation, if one is under way.
pub fn find_operation_owner(cx: &Context, checkout: &Checkout) -> Result<Option<Agent>> {
    let Some(began) = checkout.operation_began() else {
        return Ok(None);
    };
    match cx.store.load::<OperationOwner>(checkout.checkout_id())? {
        Some(owner) if owner.began == began => Ok(cx.store.load(&owner.agent)?),
        _ => Ok(None),
    }
}

/// Records the agent as the owner of an operation that began during its call.
pub(super) fn note_operation_owner(
    cx: &Context,
    agent: &Agent,
    call: &Call,
    root: &Path,
) -> Result<()> {
    let checkout = Checkout::discover(root);
    let Some(cx) = existing_context_of(cx, &checkout)? else {
        return Ok(());
    };
    let Some(began) = checkout.operation_began() else {
        return Ok(());
    };
    if !call.ran_at_file_time(began) || find_operation_owner(cx, &checkout)?.is_some() {
        return Ok(());
    }

    visits::introduce(cx, agent)?;
    let owner = OperationOwner {
        agent: agent.id.clone(),
        began,
    };
    Ok(cx.store.lock()?.save(checkout.checkout_id(), &owner)?)
}
