//! Finds or registers the agent behind an event.
//!
//! Any event can be an agent's first, since a plugin may be loaded in mid-session. With both
//! plugins loaded every event comes twice, and the two hooks must act as one.

use anyhow::Result;
use maestro_core::{
    Agent, AgentId, Checkout, Context, Digest, Entry, EntryKind, Locked, ProcessId, Role, State,
    Timestamp, Var, fs, text,
};
use maestro_hosts::{Adapter, Event, EventKind, Hook, adapter};

pub(super) struct Arrival {
    pub(super) agent: Agent,
    /// The worker plugin's hook got here first with the same event.
    pub(super) is_repeat: bool,
    /// The store had no record of the agent.
    pub(super) is_new: bool,
}

impl Arrival {
    fn of_known(agent: Agent) -> Self {
        Self {
            agent,
            is_repeat: false,
            is_new: false,
        }
    }
}

/// Returns the event's agent. `None` if this hook has nothing to do for it: the orchestrator's hook
/// sees to it, or it has already ended.
pub(super) fn arrive(
    cx: &Context,
    hook: Hook,
    event: &Event,
    role: Role,
) -> Result<Option<Arrival>> {
    let known: Option<Agent> = match event.agent() {
        Some(id) => cx.store.load(id)?,
        None => None,
    };

    // `track-file` runs beside `post-tool`, which does the registering.
    let session = match &event.session {
        Some(session) if hook != Hook::TrackFile => session,
        _ => {
            let unregistered = || Agent {
                id: event.agent().cloned().unwrap_or_default(),
                role,
                ..Agent::default()
            };
            return Ok(Some(Arrival::of_known(known.unwrap_or_else(unregistered))));
        }
    };

    // The usual case needs neither the lock nor a look at any process.
    let pid = stated_pid(cx, event);
    if let Some(agent) = known {
        let is_end = matches!(
            event.kind,
            EventKind::SessionEnd { .. } | EventKind::SubagentStop
        );
        let is_current = is_record_current(&agent, event, pid);
        if (is_end && agent.has_finished()) || (is_current && is_left_to_orchestrator(&agent, role))
        {
            return Ok(None);
        }
        if is_current && agent.role == role && !has_changed_checkout(cx, event, &agent) {
            return Ok(Some(Arrival::of_known(agent)));
        }
    }

    let registration = Registration {
        cx,
        event,
        role,
        process: pid.map_or_else(ProcessId::caller, ProcessId::of),
        payload: event.payload.digest(),
    };
    let locked = cx.store.lock()?;
    let Some(of_session) = registration.register(&locked, session, None)? else {
        return Ok(None);
    };
    match &event.subagent {
        Some(subagent) => registration.register(&locked, &subagent.id, Some(of_session.agent)),
        None => Ok(Some(of_session)),
    }
}

/// Returns the host's pid, if the environment states it.
fn stated_pid(cx: &Context, event: &Event) -> Option<u32> {
    // Another host's variable would be inherited from some outer session.
    let own_variable = adapter(event.host).abilities().pid_variable;
    let pid = cx
        .env
        .get(Var::HostPid)
        .or_else(|| cx.env.get(own_variable?))?;
    pid.parse().ok()
}

/// Whether the agent's record is of the session that sent this event, and not of an earlier run of
/// it.
fn is_record_current(agent: &Agent, event: &Event, pid: Option<u32>) -> bool {
    let is_same_process =
        pid.is_none_or(|pid| agent.process.is_some_and(|process| process.pid == pid));
    is_same_process && !agent.has_finished() && !matches!(event.kind, EventKind::SessionStart(_))
}

fn is_left_to_orchestrator(agent: &Agent, hook_role: Role) -> bool {
    agent.role == Role::Orchestrator && hook_role == Role::Worker
}

/// Whether the agent now lives in the checkout where this event happens.
///
/// A command's working folder can be anywhere, so only entering a linked checkout counts as moving
/// there, and only a prompt as moving back.
fn has_changed_checkout(cx: &Context, event: &Event, agent: &Agent) -> bool {
    let here = &cx.checkout;
    if here.root == agent.checkout || !here.is_repository() {
        return false;
    }
    if !Checkout::discover(&agent.checkout).shares_store_with(here) {
        return true;
    }

    let counts_as_move = here.is_linked() || matches!(event.kind, EventKind::Prompt { .. });
    counts_as_move
        && here
            .siblings()
            .iter()
            .any(|other| other.root == agent.checkout)
}

struct Registration<'a> {
    cx: &'a Context,
    event: &'a Event,
    role: Role,
    process: ProcessId,
    payload: Digest,
}

impl Registration<'_> {
    fn register(
        &self,
        locked: &Locked,
        id: &AgentId,
        parent: Option<Agent>,
    ) -> Result<Option<Arrival>> {
        let mut agent = match locked.load::<Agent>(id)? {
            Some(agent) if !agent.has_finished() && agent.process == Some(self.process) => agent,
            Some(earlier) => {
                return Ok(Some(Arrival::of_known(
                    self.start(locked, earlier, parent)?,
                )));
            }
            None => {
                let blank = Agent {
                    id: id.clone(),
                    started: Timestamp::now(),
                    ..Agent::default()
                };
                let agent = self.start(locked, blank, parent)?;
                return Ok(Some(Arrival {
                    agent,
                    is_repeat: false,
                    is_new: true,
                }));
            }
        };
        if is_left_to_orchestrator(&agent, self.role) {
            return Ok(None);
        }

        let is_repeat = agent.role != self.role && agent.arrival.as_ref() == Some(&self.payload);
        agent.role = self.role;
        if Some(id) == self.event.agent() && has_changed_checkout(self.cx, self.event, &agent) {
            agent.checkout = self.cx.checkout.root.clone();
        }
        locked.enrol(&mut agent)?;
        Ok(Some(Arrival {
            agent,
            is_repeat,
            is_new: false,
        }))
    }

    /// Starts a new agent, or one that is resumed.
    fn start(&self, locked: &Locked, mut agent: Agent, parent: Option<Agent>) -> Result<Agent> {
        agent.host = self.event.host;
        agent.role = self.role;
        agent.state = if parent.is_some() {
            State::Working
        } else {
            State::Idle
        };
        agent.parent = parent.as_ref().map(|parent| parent.id.clone());
        agent.process = Some(self.process);
        agent.silence_limit = Some(self.cx.config.settings.lock_timeout_seconds);
        agent.checkout = self.cx.checkout.root.clone();
        agent.folder = fs::resolve(&self.event.cwd);
        agent.transcript = self.event.transcript.clone();
        agent.seen = Timestamp::now();
        agent.arrival = Some(self.payload.clone());

        self.pick_name(locked, &mut agent)?;
        if let Some(parent) = parent
            && agent.task.is_empty()
        {
            agent.task = self.take_delegated_task(locked, parent)?;
        }
        locked.enrol(&mut agent)?;

        let kind = if agent.parent.is_some() {
            "subagent"
        } else {
            "session"
        };
        let entry = Entry::new(EntryKind::Start, Some(&agent.id));
        locked.record(&entry.detail(&format!("{} {kind}", agent.host)))?;
        Ok(agent)
    }

    /// Names a run's worker after its task. An agent without a name gets the next free one later.
    fn pick_name(&self, locked: &Locked, agent: &mut Agent) -> Result<()> {
        if !agent.has_name()
            && agent.parent.is_none()
            && let Some(worker) = self.cx.env.get(Var::Worker)
        {
            agent.name = text::excerpt(worker, 32);
        }

        // Its successor after `/clear`, or another run's worker, may go by that name.
        let has_same_name = |other: &Agent| other.name == agent.name && other.id != agent.id;
        if agent.has_name() && locked.present()?.iter().any(has_same_name) {
            agent.name.clear();
        }
        Ok(())
    }

    /// Returns the oldest task that the parent has handed out, or else the subagent's type.
    fn take_delegated_task(&self, locked: &Locked, mut parent: Agent) -> Result<String> {
        let task = if parent.delegated.is_empty() {
            let kind = self
                .event
                .subagent
                .as_ref()
                .and_then(|subagent| subagent.kind.as_deref());
            text::excerpt(kind.unwrap_or_default(), 80)
        } else {
            parent.delegated.remove(0)
        };

        parent.has_delegated = true;
        locked.save(&parent.id, &parent)?;
        Ok(task)
    }
}
