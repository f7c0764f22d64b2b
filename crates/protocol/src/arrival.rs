//! Knowing the agent behind every event, even if the plugin was loaded in mid-session, and making
//! two plugins' hooks act as one.

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Context, Digest, Entry, Host, Locked, Logged, ProcessId, Role, State,
    Timestamp, Var, fs, text,
};

use crate::{Event, Kind};

pub(crate) enum Arrival {
    First(Agent),
    /// The worker plugin's hook got here first with the same event.
    Second(Agent),
    /// The orchestrator's hook sees to this agent, or it has already ended.
    Nothing,
}

fn stated_pid(cx: &Context, event: &Event) -> Option<u32> {
    // Under another host, Claude's variable is inherited from some outer session.
    let own = (event.host == Host::Claude)
        .then(|| cx.env.get(Var::ClaudePid))
        .flatten();
    cx.env.get(Var::HostPid).or(own)?.parse().ok()
}

pub(crate) fn arrive(cx: &Context, event: &Event, role: Role, payload: &str) -> Result<Arrival> {
    let pid = stated_pid(cx, event);
    if let Some(agent) = cx.store.load::<Agent>(event.agent())? {
        let ends = matches!(event.kind, Kind::SessionEnd { .. } | Kind::SubagentStop);
        let same_process =
            pid.is_none_or(|pid| agent.process.is_some_and(|process| process.pid == pid));
        let settled =
            same_process && !agent.has_finished() && !matches!(event.kind, Kind::SessionStart(_));
        if ends && agent.has_finished()
            || settled && (agent.role, role) == (Role::Orchestrator, Role::Worker)
        {
            return Ok(Arrival::Nothing);
        }
        if settled && agent.role == role && !has_moved(cx, event, &agent) {
            return Ok(Arrival::First(agent));
        }
    }
    let newcomer = Newcomer {
        cx,
        event,
        role,
        process: pid.map_or_else(ProcessId::caller, ProcessId::of),
        payload: Digest::of(payload.as_bytes()),
    };
    let locked = cx.store.lock()?;
    match (
        newcomer.register(&locked, &event.session, None)?,
        &event.subagent,
    ) {
        (Arrival::First(parent) | Arrival::Second(parent), Some((id, _))) => {
            newcomer.register(&locked, id, Some(parent))
        }
        (arrival, _) => Ok(arrival),
    }
}

/// A command's working folder can be anywhere, so only entering a linked checkout counts as moving
/// there, and only a prompt as moving back.
fn has_moved(cx: &Context, event: &Event, agent: &Agent) -> bool {
    let here = &cx.checkout;
    here.root != agent.checkout
        && here.is_repository()
        && (!maestro_core::Checkout::discover(&agent.checkout).shares_store_with(here)
            || (here.is_linked() || matches!(event.kind, Kind::Prompt { .. }))
                && here
                    .siblings()
                    .iter()
                    .any(|other| other.root == agent.checkout))
}

struct Newcomer<'a> {
    cx: &'a Context,
    event: &'a Event,
    role: Role,
    process: ProcessId,
    payload: Digest,
}

impl Newcomer<'_> {
    fn register(&self, locked: &Locked, id: &AgentId, parent: Option<Agent>) -> Result<Arrival> {
        let known: Option<Agent> = locked.load(id)?;
        let is_subject = id == self.event.agent();
        let Some(mut agent) = known
            .clone()
            .filter(|agent| !agent.has_finished() && agent.process == Some(self.process))
        else {
            return self.enrol(locked, id, known, parent).map(Arrival::First);
        };
        if (agent.role, self.role) == (Role::Orchestrator, Role::Worker) {
            return Ok(Arrival::Nothing);
        }
        let second = agent.role != self.role && agent.arrival.as_ref() == Some(&self.payload);
        agent.role = self.role;
        if is_subject && has_moved(self.cx, self.event, &agent) {
            agent.checkout = self.cx.checkout.root.clone();
        }
        locked.enrol(&mut agent)?;
        Ok(if second {
            Arrival::Second(agent)
        } else {
            Arrival::First(agent)
        })
    }

    fn enrol(
        &self,
        locked: &Locked,
        id: &AgentId,
        known: Option<Agent>,
        parent: Option<Agent>,
    ) -> Result<Agent> {
        let now = Timestamp::now();
        let mut agent = Agent {
            id: id.clone(),
            host: self.event.host,
            role: self.role,
            state: if parent.is_some() {
                State::Working
            } else {
                State::Idle
            },
            parent: parent.as_ref().map(|parent| parent.id.clone()),
            process: Some(self.process),
            checkout: self.cx.checkout.root.clone(),
            folder: fs::resolve(&self.event.cwd),
            transcript: self.event.transcript.clone(),
            seen: now,
            arrival: Some(self.payload.clone()),
            ..known.unwrap_or_else(|| Agent {
                started: now,
                ..Agent::default()
            })
        };
        if let Some(worker) = self
            .cx
            .env
            .get(Var::Worker)
            .filter(|_| agent.name.is_empty() && parent.is_none())
        {
            agent.name = text::excerpt(worker, 32);
        }
        // Its successor after `/clear`, or another run's worker, may go by its name.
        if !agent.name.is_empty()
            && locked
                .present()?
                .iter()
                .any(|other| other.name == agent.name && other.id != *id)
        {
            agent.name.clear();
        }
        if let (Some(mut parent), Some((_, kind))) = (
            parent.filter(|_| agent.task.is_empty()),
            &self.event.subagent,
        ) {
            agent.task = if parent.delegated.is_empty() {
                text::excerpt(kind, 80)
            } else {
                parent.delegated.remove(0)
            };
            parent.has_delegated = true;
            locked.save(&parent.id, &parent)?;
        }
        locked.enrol(&mut agent)?;
        let kind = if agent.parent.is_some() {
            "subagent"
        } else {
            "session"
        };
        locked.record(
            &Entry::new(Logged::Start, Some(id)).detail(&format!("{} {kind}", agent.host)),
        )?;
        Ok(agent)
    }
}
