//! `resource_release`: ends the calls that the event is about.

use anyhow::Result;
use maestro_core::{Call, CallKind, Mark};
use maestro_hosts::{Action, EventKind, ToolCall};
use maestro_protocol::calls::{end_calls, end_calls_where};
use maestro_protocol::chain::{Outcome, Request};
use maestro_work::CallEnd;

pub(crate) fn release(request: &Request) -> Result<Outcome> {
    match &request.event.kind {
        EventKind::Batch(ids) => {
            let is_over = |call: &Call| {
                !call.is_background() && call.id().is_some_and(|id| ids.contains(&id))
            };
            Ok(end_calls_where(request, is_over, CallEnd::Unknown))
        }
        EventKind::PostTool {
            call,
            failed,
            outlives,
        } => {
            // A command that fails may still have written; an edit that fails has not.
            let has_run = !failed || matches!(call.action, Action::Shell(_));
            let ending = if has_run {
                CallEnd::Reported
            } else {
                CallEnd::Unknown
            };
            let mut outcome = end_calls(request, recorded_calls(request, call), ending);

            let recorded = request
                .agent
                .calls
                .iter()
                .find(|recorded| recorded.id() == call.id);
            if has_run
                && let Some(recorded) = recorded
                && (*outlives || recorded.marks.contains(&Mark::Outlives))
                && let Some(background) = as_background_call(recorded)
            {
                outcome.update_agent(|agent| agent.calls.push(background));
            }
            Ok(outcome)
        }
        _ => Ok(Outcome::pass()),
    }
}

/// Returns what the agent's record has on this tool call.
fn recorded_calls(request: &Request, tool_call: &ToolCall) -> Vec<Call> {
    let mut calls = request.agent.calls.clone();
    calls.retain(|call| call.id() == tool_call.id);

    // An edit that `pre-tool` missed, or has given up on, is still this agent's.
    let edits = request.event.edits();
    if calls.is_empty() && !edits.is_empty() {
        let mut call = Call::new(tool_call.id.as_ref(), CallKind::Edit);
        call.files = edits.iter().map(|edit| edit.path.clone()).collect();
        calls.push(call);
    }

    calls.retain(|call| !call.is_background());
    calls
}

/// Returns the record for a command that goes on after its call, if it may write anything or
/// runs `maestro`, which must find its caller.
fn as_background_call(call: &Call) -> Option<Call> {
    let mut background = call.clone();
    background.kind = CallKind::Background;
    background
        .marks
        .retain(|mark| matches!(mark, Mark::Passes(_)));

    // What it writes from here on is found by sweeps, so it locks no file.
    background.files.clear();
    if !call.files.is_empty() || call.marks.contains(&Mark::Opaque) {
        background.marks.push(Mark::Opaque);
    }

    if background.marks.is_empty() {
        return None;
    }
    Some(background)
}
