//! When a session ends: its protection ends, and its work is remembered.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{News, Problem, Roster, State, UserCommand};
use maestro_protocol::{Handler, Hook, Invocation, Kind, Rule, Verdict};

pub struct SessionEnd;

impl Handler for SessionEnd {
    const HOOK: Hook = Hook::SessionEnd;
    const RULES: &[Rule<Self>] = &[
        Rule::standard("agent_cleanup", 100, |_| true, end),
        Rule::standard(
            "server_report",
            90,
            |invocation| {
                matches!(
                    invocation.event.kind,
                    Kind::SessionEnd { goes_on: false, .. }
                )
            },
            report,
        )
        .always(),
    ];

    fn commands(invocation: &Invocation) -> (Vec<UserCommand>, Vec<Problem>) {
        maestro_commands::declared(invocation.cx)
    }

    fn begin(_: &mut Invocation) -> Result<Self> {
        Ok(Self)
    }
}

fn end(_: &mut SessionEnd, invocation: &mut Invocation) -> Result<Verdict> {
    let (cx, agent) = (invocation.cx, &invocation.agent);
    // First, so that a supervisor that finds its conductor ended knows that a successor is coming.
    if matches!(
        invocation.event.kind,
        Kind::SessionEnd { cleared: true, .. }
    ) {
        cx.store.update(Roster::KEY, |roster: &mut Roster| {
            roster.cleared.insert(0, agent.id.clone());
            roster.cleared.truncate(8);
        })?;
    }
    maestro_work::end_agent(cx, agent, State::Ended)?;
    Ok(Verdict::Pass)
}

fn report(_: &mut SessionEnd, invocation: &mut Invocation) -> Result<Verdict> {
    // Claude Code cancels this hook after 1.5 s, whatever its timeout says.
    invocation.report(
        |_| News::End {
            failed: false,
            code: 0,
        },
        Duration::from_millis(900),
    )?;
    Ok(Verdict::Pass)
}
