//! What hooks tell a Maestro server. Without a server, no report is queued.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, EntryKind, Queued, RepoFile, ReportKind, Reporter, State};
use maestro_hosts::{Adapter, EventKind, Pause, adapter};

use crate::chain::Request;

/// Queues a report, and gives the sender `max_wait` to deliver it.
pub fn report(
    request: &Request,
    make_report: impl FnOnce(&Reporter) -> ReportKind,
    max_wait: Duration,
) -> Result<()> {
    let Ok(reporter) = Reporter::open(request.cx)? else {
        return Ok(());
    };

    let host = adapter(request.agent.host);
    let queued = reporter.queue_for(make_report(&reporter), &request.agent, |process| {
        host.classify_process(process)
    })?;
    if matches!(queued, Queued::Yes) && !max_wait.is_zero() {
        // What is not delivered by then stays in the outbox.
        reporter.wait_until_sent(max_wait);
    }
    Ok(())
}

/// Records a changed file as the session's, and reports it.
pub fn track_file(request: &Request, file: &RepoFile) -> Result<()> {
    let path = file.absolute().to_string_lossy().into_owned();
    report(request, |_| ReportKind::File(path), Duration::ZERO)?;
    Ok(request
        .cx
        .store
        .record(&request.entry(EntryKind::Track).file(file))?)
}

/// Returns what the agent is waiting for from its user, if anything.
pub(crate) fn awaited_input(agent: &Agent) -> Option<String> {
    match &agent.needs_user {
        Some(need) => Some(need.clone()),
        None if agent.state == State::Idle => Some("waiting for the next prompt".to_owned()),
        None => None,
    }
}

/// Reports it if this event has made the agent wait for its user, or has ended such a wait.
pub(crate) fn report_waiting(request: &Request, awaited_before: Option<String>) -> Result<()> {
    let awaited_now = awaited_input(&request.agent);
    if awaited_now == awaited_before {
        return Ok(());
    }

    let source = match &request.event.kind {
        EventKind::Pause(Pause::Permission(_)) => "permission_request",
        EventKind::Pause(Pause::Notification { .. }) => "notification",
        _ => "stop",
    };
    let kind = match awaited_now {
        Some(message) => ReportKind::NeedsInput {
            message,
            source: source.to_owned(),
        },
        None => ReportKind::Working,
    };
    report(request, |_| kind, Duration::ZERO)
}
