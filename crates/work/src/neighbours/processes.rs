//! Which agent a process belongs to.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, Checkout, Context, Process, ProcessId, fs, text};
use maestro_hosts::{Adapter, adapters};

use crate::agents::caller::start_order;
use crate::tracking::repositories::existing_context_of;

/// A process of a living agent's.
#[derive(Clone, Debug)]
pub struct OwnedProcess {
    pub process: Process,
    pub owner: Agent,
    /// It is the agent's host, and not something that the agent has started.
    pub is_host: bool,
}

impl OwnedProcess {
    /// Whether it belongs to the agent's session, in which subagents cannot be told apart.
    pub fn is_of(&self, agent: &Agent) -> bool {
        self.owner.session() == agent.session()
    }
}

/// Names a process for a reader, as in `pid 412 (node server.js)`.
pub fn describe_process(process: &Process) -> String {
    let mut words = process.arguments();
    match words.first_mut() {
        Some(program) => *program = fs::base_name(Path::new(program)),
        None => words.push(process.name.clone()),
    }
    format!(
        "pid {} ({})",
        process.id.pid,
        text::excerpt(&words.join(" "), 60)
    )
}

/// Finds the living agents that own a process. There are several only for a host that they share.
///
/// An agent of another repository is found if the process works there.
pub fn owners_of(cx: &Context, process: &Process) -> Result<Vec<OwnedProcess>> {
    let mut agents = cx.store.living()?;
    if let Some(checkout) = process.folder().as_deref().and_then(Checkout::around)
        && !checkout.shares_store_with(&cx.checkout)
        && let Ok(Some(their_cx)) = existing_context_of(cx, &checkout)
    {
        agents.extend(their_cx.store.living()?);
    }
    Ok(find_owners(&agents, process))
}

pub(crate) fn find_owners(agents: &[Agent], process: &Process) -> Vec<OwnedProcess> {
    let owned_by = |owner: &Agent, is_host| OwnedProcess {
        process: process.clone(),
        owner: owner.clone(),
        is_host,
    };

    let hosted = sessions_in(agents, process.id);
    if !hosted.is_empty() {
        return hosted
            .into_iter()
            .map(|agent| owned_by(agent, true))
            .collect();
    }
    Vec::from_iter(find_starter(agents, process).map(|agent| owned_by(agent, false)))
}

fn sessions_in(agents: &[Agent], host: ProcessId) -> Vec<&Agent> {
    agents
        .iter()
        .filter(|agent| agent.parent.is_none() && agent.process == Some(host))
        .collect()
}

fn find_starter<'a>(agents: &'a [Agent], process: &Process) -> Option<&'a Agent> {
    // A host gives each command its session's id, which even a daemon keeps. Under a host that
    // another has started there are two, of which the younger counts.
    let variables: Vec<&str> = adapters()
        .filter_map(|adapter| Some(adapter.abilities().session_variable?.name()))
        .collect();
    let ids = process.variables(&variables);
    let named = agents
        .iter()
        .filter(|agent| ids.iter().any(|id| id == agent.id.as_str()));
    let named = named.max_by_key(|agent| start_order(agent));

    // The inner host may set no such variable.
    let nearest = find_nearest_host(agents, process);
    match (named, nearest) {
        (Some(named), Some(nearest)) if named.process == nearest.process => Some(named),
        _ => named
            .into_iter()
            .chain(nearest)
            .max_by_key(|agent| start_order(agent)),
    }
}

/// Finds the session whose host is the nearest among the process's ancestors, if that has only one.
fn find_nearest_host<'a>(agents: &'a [Agent], process: &Process) -> Option<&'a Agent> {
    let mut ancestor = Process::find(process.parent)?;
    loop {
        match sessions_in(agents, ancestor.id)[..] {
            [] => ancestor = Process::find(ancestor.parent)?,
            [agent] => return Some(agent),
            _ => return None,
        }
    }
}

/// Lists the processes that work at or under a folder, but for ours and those that have started us.
pub(crate) fn processes_in(folder: &Path) -> Vec<Process> {
    let mut processes = Process::all();
    processes.retain(|process| {
        process.folder().is_some_and(|own| own.starts_with(folder))
            && process.name != "maestro"
            && !process.id.is_ancestor()
    });
    processes
}
