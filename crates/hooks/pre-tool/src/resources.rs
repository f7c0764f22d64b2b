//! `resource_allocation`: limits on size, time and the number of calls at once.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Call, Mark, text};
use maestro_protocol::{Action, Invocation, Verdict};

use crate::PreTool;

pub(crate) fn allocate(call: &mut PreTool, invocation: &mut Invocation) -> Result<Verdict> {
    let settings = &invocation.cx.config.settings;
    for write in &mut call.writes {
        let name = text::plain(&write.file.name_from(&invocation.agent.checkout));
        let opened = write.open(invocation.cx)?;
        let size = opened.result.as_ref().map_or(0, Vec::len);
        // A file that is too large already may still be made smaller.
        if size as u64 > settings.max_file_bytes && size > opened.tracked.bytes().len() {
            let limit = settings.max_file_bytes;
            return Ok(Verdict::Deny(format!(
                "{name} would have {size} bytes, and security.max_file_bytes is {limit}. Write less, or split it."
            )));
        }
    }
    // A subagent's own calls need the slots.
    if !matches!(invocation.event.action(), Some(Action::Delegate(_))) {
        if let Some(holders) = slot_holders(invocation)? {
            return Ok(Verdict::Deny(format!(
                "Every slot that security.max_concurrent_operations allows is in use, by {}. Try again in a moment.",
                text::list(holders, 6)
            )));
        }
        call.takes_slot = true;
    }
    let limited = settings
        .command_timeout_seconds
        .and_then(|limit| invocation.event.with_time_limit(Duration::from_secs(limit)));
    Ok(limited.map_or(Verdict::Pass, Verdict::Modify))
}

/// Who holds the slots, if none is free. They are counted from the calls that run, so none can leak.
pub(crate) fn slot_holders(invocation: &Invocation) -> Result<Option<Vec<String>>> {
    let (cx, me) = (invocation.cx, &invocation.agent);
    let Some(limit) = cx
        .config
        .settings
        .max_concurrent_operations
        .filter(|limit| *limit > 0)
    else {
        return Ok(None);
    };
    let mut holders = Vec::new();
    for agent in cx.store.living()? {
        // An agent's own earlier write is over, or the host would not have begun this call.
        let is_over = |call: &Call| {
            agent.id == me.id
                && (!call.files.is_empty()
                    || invocation
                        .event
                        .call()
                        .is_some_and(|this| this.id == call.id))
        };
        let runs = |call: &&Call| {
            !is_over(call)
                && !call.marks.contains(&Mark::Asking)
                && maestro_work::is_running(&agent, call, &cx.config.settings)
        };
        holders.extend(agent.calls.iter().filter(runs).map(|_| agent.name.clone()));
    }
    Ok((holders.len() as u64 >= limit).then_some(holders))
}
