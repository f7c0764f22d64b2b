//! When a session or a subagent starts: clear up after the dead, and say who else is here.

mod briefing;
mod cleanup;

use std::time::Duration;

use anyhow::Result;
use maestro_commands::CommandList;
use maestro_core::Reporter;
use maestro_hosts::{EventKind, Hook, Source};
use maestro_protocol::chain::{Handler, Outcome, Request, Rule, always};
use maestro_protocol::reports::report;

/// The whole hook stays within half of the host's 5 s.
const REPORT_WAIT: Duration = Duration::from_secs(1);

pub struct SessionStart;

impl Handler for SessionStart {
    const HOOK: Hook = Hook::SessionStart;

    fn rules() -> Vec<Rule<Self>> {
        vec![
            Rule::new("agent_cleanup", 100, is_session, cleanup::clear_up),
            Rule::new("work_saving", 90, is_session, save_work).on_unless_disabled(),
            Rule::new("server_report", 85, is_session, report_start).on_unless_disabled(),
            Rule::new("briefing", 80, always, briefing::brief),
        ]
    }

    fn begin(_: &Request) -> Result<(Self, Outcome)> {
        Ok((Self, Outcome::pass()))
    }

    fn commands(request: &Request) -> CommandList {
        CommandList::with_amux_file(request.cx)
    }
}

/// Whether a session starts, and not a subagent.
fn is_session(request: &Request) -> bool {
    request.agent.parent.is_none()
}

/// Saves what is uncommitted now, a person's own work too, before the agent can harm it.
fn save_work(request: &Request) -> Result<Outcome> {
    maestro_work::sweep_soon(request.cx)?;
    Ok(Outcome::pass())
}

fn report_start(request: &Request) -> Result<Outcome> {
    Reporter::retry(request.cx)?;
    if matches!(
        request.event.kind,
        EventKind::SessionStart(Source::Startup | Source::Resume)
    ) {
        report(
            request,
            |reporter| reporter.start(request.agent.role),
            REPORT_WAIT,
        )?;
    }
    Ok(Outcome::pass())
}
