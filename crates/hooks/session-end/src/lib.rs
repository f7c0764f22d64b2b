//! When a session ends: its protection ends, and its work is remembered.

use anyhow::Result;
use maestro_core::{Roster, State};
use maestro_protocol::{Handler, Hook, Invocation, Kind, Rule, Verdict};

pub struct SessionEnd;

impl Handler for SessionEnd {
    const HOOK: Hook = Hook::SessionEnd;
    const RULES: &[Rule<Self>] = &[Rule::standard("agent_cleanup", 100, |_| true, end)];

    fn begin(_: &mut Invocation) -> Result<Self> {
        Ok(Self)
    }
}

fn end(_: &mut SessionEnd, invocation: &mut Invocation) -> Result<Verdict> {
    let (cx, agent) = (invocation.cx, &invocation.agent);
    maestro_work::end_agent(cx, agent, State::Ended)?;
    if invocation.event.kind == (Kind::SessionEnd { cleared: true }) {
        cx.store.update(Roster::KEY, |roster: &mut Roster| {
            roster.cleared.insert(0, agent.id.clone());
            roster.cleared.truncate(8);
        })?;
    }
    Ok(Verdict::Pass)
}
