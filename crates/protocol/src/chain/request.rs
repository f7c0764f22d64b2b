//! What a rule is given.

use std::time::Instant;

use maestro_core::{Agent, Context, Entry, EntryKind, HostProcess};
use maestro_hosts::{Adapter, AnyAdapter, Event, EventKind, adapter};

/// How often a turn may be held open, or an idle agent woken, between two prompts.
pub(crate) const MAX_HOLDS: u32 = 6;

/// One event, with the agent that it is about.
pub struct Request {
    pub cx: &'static Context,
    pub event: Event,
    /// The agent as it was last loaded or saved. A rule changes it through its outcome.
    pub agent: Agent,
    /// Both plugins are loaded, and the worker plugin's hook has had this event already. Only the
    /// orchestrator's own rules are left to run.
    pub is_repeat: bool,
    /// When the hook got the payload.
    pub(crate) started: Instant,
}

impl Request {
    pub(crate) fn new(cx: &'static Context, event: Event, agent: Agent) -> Self {
        Self {
            cx,
            event,
            agent,
            is_repeat: false,
            started: Instant::now(),
        }
    }

    /// Returns the adapter of the host that sent the event.
    pub fn host(&self) -> AnyAdapter {
        adapter(self.event.host)
    }

    /// Starts a journal entry about this agent.
    pub fn entry(&self, kind: EntryKind) -> Entry {
        Entry::new(kind, self.agent.known_id())
    }

    /// Whether any session's end or start in this process may be that of a `/clear`.
    pub fn may_be_hidden_clear(&self) -> bool {
        let host = self.host();
        let serves_one_terminal =
            |process| host.classify_process(process) == HostProcess::OneSession;
        host.abilities().hides_clear && self.agent.process.is_some_and(serves_one_terminal)
    }

    /// Whether this is the end of a turn that we may still hold open. The hosts set no limit that
    /// we could rely on.
    pub fn may_hold_turn(&self) -> bool {
        let ends_turn = matches!(
            self.event.kind,
            EventKind::Stop { .. } | EventKind::SubagentStop
        );
        ends_turn && self.agent.stops_held < MAX_HOLDS && self.host().can_hold_turn(&self.event)
    }
}
