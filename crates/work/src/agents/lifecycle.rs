//! What happens to an agent's work when the agent goes.

use anyhow::Result;
use maestro_core::{Agent, Context, State};

use crate::agents::calls::{Ending, end_calls};
use crate::protection::holdings::transfer;

/// Ends an agent and its subagents. A subagent's work passes to its parent.
pub fn end_agent(cx: &Context, agent: &Agent, state: State) -> Result<()> {
    for child in
        cx.store.present()?.iter().filter(|child| {
            child.parent.as_ref() == Some(&agent.id) && child.parent != agent.parent
        })
    {
        end_agent(cx, child, state)?;
    }
    end_calls(cx, agent, &agent.calls, Ending::Unknown)?;
    if let Some(parent) = &agent.parent {
        transfer(cx, &agent.id, parent)?;
    }
    let locked = cx.store.lock()?;
    // A session that was resumed meanwhile has another process, and goes on.
    match locked
        .load::<Agent>(&agent.id)?
        .filter(|now| !now.has_finished() && now.process == agent.process)
    {
        Some(mut agent) => Ok(locked.retire(&mut agent, state)?),
        None => Ok(()),
    }
}

/// Clears up after the agents whose hosts died, and returns the living ones.
pub fn reap(cx: &Context) -> Result<Vec<Agent>> {
    let (living, dead): (Vec<Agent>, Vec<Agent>) =
        cx.store.present()?.into_iter().partition(Agent::is_alive);
    dead.iter()
        .try_for_each(|agent| end_agent(cx, agent, State::Dead))?;
    Ok(living)
}
