//! Wakes an idle agent for a message. The host runs `stop --wake` in the background, and starts a
//! turn if that exits with 2.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, AgentId, Context, State, process};
use maestro_hosts::{Adapter, Event, WAKE_TIMEOUT, adapter};

use crate::chain::MAX_HOLDS;

/// Waits, and returns whether a message has come while the agent is idle.
pub(super) fn wait_for_message(cx: &Context, event: &Event) -> Result<bool> {
    let Some(id) = event.agent() else {
        return Ok(false);
    };
    let Some(process) = cx.store.load::<Agent>(id)?.and_then(|agent| agent.process) else {
        return Ok(false);
    };
    if !adapter(event.host).is_wakeable(&cx.env, process) {
        return Ok(false);
    }
    // One waiter is enough, however many turns have ended.
    let Some(_lease) = cx.store.try_lease(&format!("wake {id}"))? else {
        return Ok(false);
    };

    let interval = Duration::from_millis(500);
    let end = process::try_poll_until(WAKE_TIMEOUT, interval, || end_of_wait(cx, id))?;
    if end != Some(WaitEnd::Message) {
        return Ok(false);
    }
    cx.store
        .update(id, |agent: &mut Agent| agent.stops_held += 1)?;
    Ok(true)
}

#[derive(PartialEq)]
enum WaitEnd {
    Message,
    AgentGone,
}

/// Returns why the wait is over, if it is.
fn end_of_wait(cx: &Context, id: &AgentId) -> Result<Option<WaitEnd>> {
    let Some(agent) = cx.store.load::<Agent>(id)?.filter(Agent::is_alive) else {
        return Ok(Some(WaitEnd::AgentGone));
    };

    // Two agents that answer each other must not keep each other awake for ever.
    let may_wake = agent.state == State::Idle && agent.stops_held < MAX_HOLDS;
    if may_wake && cx.store.has_messages(&agent)? {
        return Ok(Some(WaitEnd::Message));
    }
    Ok(None)
}
