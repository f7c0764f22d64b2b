//! After a tool call: save what it wrote, free what it locked, and keep the audit trail.

mod failures;
mod messages;
mod release;
mod runs;

use anyhow::Result;
use maestro_core::{Entry, EntryKind};
use maestro_hosts::{Action, EventKind, Hook};
use maestro_protocol::chain::{Handler, Outcome, Request, Rule, always};
use maestro_protocol::{calls, context_use};

pub struct PostTool;

impl Handler for PostTool {
    const HOOK: Hook = Hook::PostTool;

    fn rules() -> Vec<Rule<Self>> {
        vec![
            Rule::new("progress_update", 100, has_call, count_step),
            Rule::new("message_sending", 95, messages::applies, messages::send)
                .on_unless_disabled(),
            Rule::new(
                "failure_explanation",
                92,
                failures::applies,
                failures::explain,
            )
            .on_unless_disabled(),
            Rule::new(
                "port_explanation",
                91,
                mentions_taken_port,
                explain_taken_port,
            )
            .on_unless_disabled(),
            Rule::new("resource_release", 90, always, release::release),
            Rule::new("vanished_work", 85, has_call, watch_own_files).on_unless_disabled(),
            Rule::new("state_synchronization", 80, has_call, note_read),
            Rule::new("audit_logging", 70, has_call, add_to_journal),
            Rule::new("run_status", 60, runs::applies, runs::show_changes).on_unless_disabled(),
            context_use::rule(),
        ]
    }

    fn begin(request: &Request) -> Result<(Self, Outcome)> {
        calls::sweep_after_background_calls(request)?;
        let mut outcome = Outcome::pass();
        outcome.mark_working(&request.agent);
        Ok((Self, outcome))
    }
}

fn has_call(request: &Request) -> bool {
    request.event.call().is_some()
}

fn summarise_call(request: &Request) -> String {
    let call = request.event.call();
    call.map(|call| call.summary(&request.agent.checkout))
        .unwrap_or_default()
}

fn count_step(request: &Request) -> Result<Outcome> {
    let activity = summarise_call(request);
    let mut outcome = Outcome::pass();
    outcome.update_agent(|agent| {
        agent.steps += 1;
        agent.activity = activity;
    });
    Ok(outcome)
}

fn mentions_taken_port(request: &Request) -> bool {
    let signs = [" in use", "ADDRINUSE", "AddrInUse", "already allocated"];
    request.event.command().is_some()
        && signs
            .iter()
            .any(|sign| request.event.payload.contains(sign))
}

fn explain_taken_port(request: &Request) -> Result<Outcome> {
    let Request {
        cx, agent, event, ..
    } = request;
    let command = event.command().unwrap_or_default();

    let mut outcome = Outcome::pass();
    if let Some(notice) =
        maestro_work::explain_taken_port(cx, agent, command, &event.command_output())?
    {
        outcome.tell_once(notice.topic, notice.text);
    }
    Ok(outcome)
}

/// Looks whether the agent's latest lines are still there. If not, that leaves it a notice.
fn watch_own_files(request: &Request) -> Result<Outcome> {
    let changed = maestro_work::check_written_files(request.cx, &request.agent)?;
    let mut outcome = Outcome::pass();
    outcome.update_agent(move |agent| maestro_work::watch_files(agent, &changed));
    Ok(outcome)
}

/// Records a read, so that the agent is told when somebody else changes that file.
fn note_read(request: &Request) -> Result<Outcome> {
    let cx = request.cx;
    if let EventKind::PostTool {
        call,
        failed: false,
        ..
    } = &request.event.kind
        && let Action::Read(path, lines) = &call.action
        && let Some(file) = cx.checkout.locate(path)
    {
        maestro_work::note_read(&cx.store.lock()?, &file, &request.agent.id, *lines)?;
    }
    Ok(Outcome::pass())
}

fn add_to_journal(request: &Request) -> Result<Outcome> {
    let mut detail = summarise_call(request);
    if matches!(request.event.kind, EventKind::PostTool { failed: true, .. }) {
        detail.push_str(Entry::FAILED_SUFFIX);
    }
    request
        .cx
        .store
        .record(&request.entry(EntryKind::Tool).detail(&detail))?;
    Ok(Outcome::pass())
}
