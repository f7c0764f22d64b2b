//! Waking an idle agent for a message. The host runs `stop --wake` in the background, and starts a
//! turn if it exits with 2.

use std::time::Duration;

use anyhow::Result;
use maestro_core::process::poll_until;
use maestro_core::{Agent, Context, State, Var};

use crate::Event;

pub(crate) const LIMIT: Duration = Duration::from_secs(86_400);
/// Two agents that answer each other must not keep each other awake for ever.
const WAKES_BETWEEN_PROMPTS: u32 = 6;

/// Whether a message has come while the agent is idle.
pub(crate) fn await_message(cx: &Context, event: &Event) -> Result<bool> {
    // Under `-p` the host would wait for us.
    let host = cx
        .store
        .load::<Agent>(event.agent())?
        .and_then(|agent| agent.process);
    if cx.env.get(Var::ClaudeEntrypoint) != Some("cli")
        || host.is_none_or(|host| host.has_argument("-p") || host.has_argument("--print"))
    {
        return Ok(false);
    }
    let Some(_duty) = cx.store.try_duty(&format!("wake {}", event.agent()))? else {
        return Ok(false);
    };
    let look = || -> Result<Option<bool>> {
        let Some(agent) = cx
            .store
            .load::<Agent>(event.agent())?
            .filter(Agent::is_alive)
        else {
            return Ok(Some(false));
        };
        Ok((agent.state == State::Idle
            && agent.stops_held < WAKES_BETWEEN_PROMPTS
            && cx.store.has_messages(&agent)?)
        .then_some(true))
    };
    let woken = poll_until(LIMIT, Duration::from_millis(500), || look().transpose())
        .unwrap_or(Ok(false))?;
    if woken {
        cx.store
            .update(event.agent(), |agent: &mut Agent| agent.stops_held += 1)?;
    }
    Ok(woken)
}
