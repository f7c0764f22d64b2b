//! `resource_allocation`: limits on size, on time, and on the number of calls at once.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Mark, text};
use maestro_hosts::{Action, Adapter, Decision};
use maestro_protocol::chain::{Outcome, Request};

use crate::state::PreTool;

pub(crate) fn allocate(state: &mut PreTool, request: &Request) -> Result<Outcome> {
    let Some(tool_call) = request.event.call() else {
        return Ok(Outcome::pass());
    };
    let settings = &request.cx.config.settings;

    for write in &mut state.writes {
        let (planned, file) = write.open(request)?;
        let current = file.tracked.bytes();
        let size = match &file.result {
            Some(result) => result.len() as u64,
            None => planned.change.excessive_size(current).unwrap_or(0),
        };
        let limit = settings.max_file_bytes;
        // A file that is too large already may still be made smaller.
        if size > limit && size > current.len() as u64 {
            let name = text::plain(&planned.file.name_from(&request.agent.checkout));
            return Ok(Outcome::deny(format!(
                "{name} would have {size} bytes, and security.max_file_bytes is {limit}. \
                 Write less, or split it."
            )));
        }
    }

    // Starting a subagent takes no slot, because its own calls need them.
    if !matches!(tool_call.action, Action::Delegate(_)) {
        if let Some(holders) = holders_if_full(request)? {
            return Ok(Outcome::deny(format!(
                "Every slot that security.max_concurrent_operations allows is in use, by {}. \
                 Try again in a moment.",
                text::list(holders, 6)
            )));
        }
        state.takes_slot = true;
    }

    if let Action::Shell(_) = tool_call.action
        && let Some(seconds) = settings.command_timeout_seconds
        && let Some(input) = request
            .host()
            .with_time_limit(tool_call, Duration::from_secs(seconds))
    {
        return Ok(Outcome::decide(Decision::Modify(input)));
    }
    Ok(Outcome::pass())
}

/// Returns the name of each slot's holder, if no slot is free.
///
/// Slots are counted from the calls that are running, so none can leak.
pub(crate) fn holders_if_full(request: &Request) -> Result<Option<Vec<String>>> {
    let settings = &request.cx.config.settings;
    let Some(limit @ 1..) = settings.max_concurrent_operations else {
        return Ok(None);
    };
    let this_id = request.event.call().and_then(|call| call.id.clone());

    let mut holders = Vec::new();
    for agent in request.cx.store.living()? {
        for call in &agent.calls {
            // An agent's own earlier write is over, or its host would not have begun this call.
            let is_mine = agent.id == request.agent.id;
            let is_over = is_mine && (!call.files.is_empty() || call.id() == this_id);
            let awaits_user = call.marks.contains(&Mark::Asking);
            if !is_over && !awaits_user && maestro_work::is_running(&agent, call, settings) {
                holders.push(agent.name.clone());
            }
        }
    }

    if (holders.len() as u64) < limit {
        Ok(None)
    } else {
        Ok(Some(holders))
    }
}
