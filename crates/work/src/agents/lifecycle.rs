//! What happens to an agent's work when the agent goes.

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Checkout, Context, ProcessId, RepoFile, State, Timestamp, process,
};

use super::calls::{CallEnd, end_calls};
use super::visits;
use crate::protection::holdings::transfer_lines;
use crate::tracking::repositories::existing_context_of;
use crate::view::folder::has_view;
use crate::view::own_branch::transfer_branches;

/// Makes all of one agent's work another's, with its lost work and its branch.
pub fn transfer(cx: &Context, from: &AgentId, to: &AgentId) -> Result<Vec<RepoFile>> {
    let files = transfer_lines(cx, from, to)?;
    transfer_branches(cx, from, to)?;
    Ok(files)
}

/// Ends an agent and its subagents. A subagent's work passes to its parent.
pub fn end_agent(cx: &Context, agent: &Agent, state: State) -> Result<()> {
    for other in cx.store.present()? {
        // The second test keeps a record that names itself as its parent from looping.
        if other.is_child_of(agent) && other.parent != agent.parent {
            end_agent(cx, &other, state)?;
        }
    }

    end_calls(cx, agent, &agent.calls, CallEnd::Unknown)?;
    end_visits(cx, agent, state)?;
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
    drop(locked);

    // Removing what was built there takes longer than a hook may.
    if has_view(cx, agent) && !cx.store.is_dry() && cx.checkout.root.exists() {
        process::detach(&cx.checkout.root, &["tidy"], &[])?;
    }
    Ok(())
}

/// Ends the agent in the other repositories in which it has worked.
fn end_visits(cx: &Context, agent: &Agent, state: State) -> Result<()> {
    for root in &agent.visited {
        if let Some(their_cx) = existing_context_of(cx, &Checkout::discover(root))?
            && their_cx.store.dir() != cx.store.dir()
            && let Some(mut visitor) = their_cx.store.load::<Agent>(&agent.id)?
        {
            for parent in cx.store.load_many::<Agent>(&agent.parent)? {
                visits::introduce(their_cx, &parent)?;
            }
            visitor.visited.clear();
            end_agent(their_cx, &visitor, state)?;
        }
    }
    Ok(())
}

/// Notes that a silent agent's host still runs, for a command in a sandbox, which cannot see that.
fn note_still_running(cx: &Context, agent: &Agent) -> Result<()> {
    if agent
        .last_sign_of_life()
        .is_recent(agent.silence_timeout() / 2)
        || !agent.process.is_some_and(ProcessId::is_seen_running)
    {
        return Ok(());
    }

    let locked = cx.store.lock()?;
    if let Some(mut current) = locked.load::<Agent>(&agent.id)? {
        current.seen_running = Timestamp::now();
        locked.save(&agent.id, &current)?;
    }
    Ok(())
}

/// Ends the agents whose hosts have died, and returns the living ones.
pub fn reap(cx: &Context) -> Result<Vec<Agent>> {
    let mut living = Vec::new();
    for agent in cx.store.present()? {
        if agent.is_alive() {
            note_still_running(cx, &agent)?;
            living.push(agent);
        } else {
            end_agent(cx, &agent, State::Dead)?;
        }
    }
    Ok(living)
}
