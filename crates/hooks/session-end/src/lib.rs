//! When a session ends: its protection ends, and its work is remembered.

use std::time::Duration;

use anyhow::Result;
use maestro_commands::CommandList;
use maestro_core::{ReportKind, State};
use maestro_hosts::{EventKind, Hook};
use maestro_protocol::chain::{Handler, Outcome, Request, Rule, always};
use maestro_protocol::reports::report;

const CLEARED_SESSIONS_KEPT: usize = 8;

/// A host may cancel this hook after 1.5 s, whatever its timeout says.
const REPORT_WAIT: Duration = Duration::from_millis(900);

pub struct SessionEnd;

impl Handler for SessionEnd {
    const HOOK: Hook = Hook::SessionEnd;

    fn rules() -> Vec<Rule<Self>> {
        vec![
            Rule::new("agent_cleanup", 100, always, end_agent),
            Rule::new("server_report", 90, is_final_end, report_end).on_unless_disabled(),
        ]
    }

    fn begin(_: &Request) -> Result<(Self, Outcome)> {
        Ok((Self, Outcome::pass()))
    }

    fn commands(request: &Request) -> CommandList {
        CommandList::with_amux_file(request.cx)
    }
}

fn end_agent(request: &Request) -> Result<Outcome> {
    // This comes first, so that a supervisor that finds its conductor ended knows that a successor
    // is coming.
    if matches!(
        request.event.kind,
        EventKind::SessionEnd { cleared: true, .. }
    ) || request.may_be_hidden_clear()
    {
        request.cx.store.lock()?.update_roster(|roster| {
            roster.cleared.insert(0, request.agent.id.clone());
            roster.cleared.truncate(CLEARED_SESSIONS_KEPT);
        })?;
    }

    maestro_work::end_agent(request.cx, &request.agent, State::Ended)?;
    Ok(Outcome::pass())
}

fn is_final_end(request: &Request) -> bool {
    matches!(
        request.event.kind,
        EventKind::SessionEnd { goes_on: false, .. }
    )
}

fn report_end(request: &Request) -> Result<Outcome> {
    report(
        request,
        |_| ReportKind::End {
            failed: false,
            code: 0,
        },
        REPORT_WAIT,
    )?;
    Ok(Outcome::pass())
}
