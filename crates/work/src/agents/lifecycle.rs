//! What happens to an agent's work when the agent goes.

use anyhow::Result;
use maestro_core::{Agent, Context, State};

use super::calls::{CallEnd, end_calls};
use crate::protection::holdings::transfer;

/// Ends an agent and its subagents. A subagent's work passes to its parent.
pub fn end_agent(cx: &Context, agent: &Agent, state: State) -> Result<()> {
    for other in cx.store.present()? {
        // The second test keeps a record that names itself as its parent from looping.
        if other.is_child_of(agent) && other.parent != agent.parent {
            end_agent(cx, &other, state)?;
        }
    }

    end_calls(cx, agent, &agent.calls, CallEnd::Unknown)?;
    if let Some(parent) = &agent.parent {
        transfer(cx, &agent.id, parent)?;
    }

    // A session that was resumed meanwhile has another process, and goes on.
    let locked = cx.store.lock()?;
    if let Some(mut current) = locked.load::<Agent>(&agent.id)?
        && !current.has_finished()
        && current.process == agent.process
    {
        locked.retire(&mut current, state)?;
    }
    Ok(())
}

/// Ends the agents whose hosts have died, and returns the living ones.
pub fn reap(cx: &Context) -> Result<Vec<Agent>> {
    let mut living = Vec::new();
    for agent in cx.store.present()? {
        if agent.is_alive() {
            living.push(agent);
        } else {
            end_agent(cx, &agent, State::Dead)?;
        }
    }
    Ok(living)
}
