//! Which agent a `maestro` command acts for.

use anyhow::Result;
use maestro_core::{Agent, Context, Timestamp, Var};
use maestro_hosts::{Adapter, adapters};

use crate::tracking::locks::is_running;

/// Finds the agent that is running `maestro SUBCOMMAND`. `None` is a person in a terminal.
///
/// It is the agent that is `named`, or that `MAESTRO_AGENT` names; or else the one whose tool call
/// has this subcommand in it; or else the session whose id the host has put in the environment.
pub fn identify_caller(
    cx: &Context,
    named: Option<&str>,
    subcommand: &str,
) -> Result<Option<Agent>> {
    if let Some(name) = named.or(cx.env.get(Var::Agent)) {
        return Ok(Some(cx.store.find_agent(name)?));
    }

    let session_variables = adapters().filter_map(|adapter| adapter.abilities().session_variable);
    let session_ids: Vec<&str> = session_variables
        .filter_map(|var| cx.env.get(var))
        .collect();
    if let Some(agent) = find_by_tool_call(cx, &session_ids, subcommand)? {
        return Ok(Some(agent));
    }

    // Where one host runs inside another, both variables are set, and the inner session is younger.
    let sessions: Vec<Agent> = cx.store.load_many(&session_ids)?;
    Ok(sessions.into_iter().max_by_key(|agent| agent.started))
}

/// Finds the agent that `pre-tool` last saw issue this subcommand. Only this tells a subagent from
/// its parent, since their environments are equal.
fn find_by_tool_call(
    cx: &Context,
    session_ids: &[&str],
    subcommand: &str,
) -> Result<Option<Agent>> {
    let mut candidates = Vec::new();
    for agent in cx.store.living()? {
        let is_in_session = session_ids.contains(&agent.session().as_str())
            || session_ids.contains(&agent.id.as_str());
        if !session_ids.is_empty() && !is_in_session {
            continue;
        }
        if let Some(started) = latest_call_with(cx, &agent, subcommand) {
            candidates.push((started, agent));
        }
    }

    let latest = candidates.into_iter().max_by_key(|(started, _)| *started);
    Ok(latest.map(|(_, agent)| agent))
}

/// Returns the start of the agent's latest running call that has this subcommand in it.
fn latest_call_with(cx: &Context, agent: &Agent, subcommand: &str) -> Option<Timestamp> {
    let mut latest = None;
    for call in &agent.calls {
        let has_subcommand = call
            .marks
            .iter()
            .any(|mark| mark.subcommand() == Some(subcommand));
        if has_subcommand && is_running(agent, call, &cx.config.settings) {
            latest = latest.max(Some(call.started));
        }
    }
    latest
}
