//! In a session that our `init` has started, lets the server's own rules have their say. The
//! request is made by a `maestro` process, since a hook has no HTTP code.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use maestro_core::process::{self, Limits};
use maestro_core::{
    DISPATCH_WAIT, DISPATCHED_EVENTS, DispatchMode, DispatchReply, Dispatcher, Reporter, text,
};
use maestro_hosts::{Adapter, Answer, EventKind, Hook, Verdict};
use serde_json::Value;

use crate::chain::Request;

/// A host may cancel the hook of a session's end after 1.5 s.
const WAIT_AT_END: Duration = Duration::from_millis(700);
const SHORTEST_WAIT: Duration = Duration::from_millis(300);

/// Dispatches the event, and adds what the server says to the answer.
pub(super) fn consult_server(request: &Request, hook: Hook, answer: &mut Answer) -> Result<()> {
    let cx = request.cx;
    let event = request
        .event
        .payload
        .text("hook_event_name")
        .unwrap_or_default();
    if hook == Hook::TrackFile || request.is_repeat || !DISPATCHED_EVENTS.contains(&event) {
        return Ok(());
    }
    let Ok(reporter) = Reporter::open(cx)? else {
        return Ok(());
    };
    if !reporter.is_dispatched_by_hooks(&request.agent)? {
        return Ok(());
    }

    let input = request.event.payload.source();
    match reporter.admit_dispatch(&serde_json::from_str(input)?, Dispatcher::OurHook)? {
        DispatchMode::Skip => {}
        DispatchMode::InBackground => {
            process::detach(&cx.checkout.root, &["dispatch", event], input.as_bytes())?;
        }
        DispatchMode::Wait => add_reply(request, ask(request, hook, event, input)?, answer),
    }
    Ok(())
}

fn ask(request: &Request, hook: Hook, event: &str, input: &str) -> Result<DispatchReply> {
    let wait = if hook == Hook::SessionEnd {
        WAIT_AT_END
    } else if let Some(seconds) = hook.timeout_seconds() {
        // The whole hook stays within half of its host's timeout.
        let budget = Duration::from_secs(seconds) * 2 / 5;
        budget.saturating_sub(request.started.elapsed())
    } else {
        DISPATCH_WAIT
    };
    let wait = wait.max(SHORTEST_WAIT);

    let mut command = Command::new(process::maestro_path()?);
    command.args([
        "job",
        "dispatch",
        event,
        "--wait-ms",
        &wait.as_millis().to_string(),
    ]);
    command.current_dir(&request.cx.checkout.root);
    let limits = Limits {
        timeout: Some(wait + Duration::from_secs(1)),
        output: 4 << 20,
    };
    let output = process::run(&mut command, input.as_bytes(), limits)?;

    // It prints nothing if the server has failed.
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_default())
}

/// Adds the reply's context and its block, where the event can take them.
fn add_reply(request: &Request, reply: DispatchReply, answer: &mut Answer) {
    let (context, block) = read_stdout(&reply.stdout);
    let room = request.host().abilities().max_context_bytes / 2;
    let kind = &request.event.kind;

    if let Some(reason) = reply.block.or(block) {
        let reason = text::cut(&reason, room);
        match (kind, &mut answer.verdict) {
            // Ours stays last, since it may end with a line to run.
            (_, Some(Verdict::Deny(ours))) => *ours = format!("{reason}\n{ours}"),
            (
                EventKind::PreTool(_)
                | EventKind::Prompt { .. }
                | EventKind::Stop { .. }
                | EventKind::SubagentStop,
                _,
            ) => {
                answer.verdict = Some(Verdict::Deny(reason));
            }
            (EventKind::PostTool { .. }, _) => answer.for_agent.push(reason),
            _ => answer.for_user.push(reason),
        }
    }

    let takes_context = match kind {
        EventKind::SessionStart(_) | EventKind::Prompt { .. } | EventKind::PostTool { .. } => true,
        EventKind::PreTool(_) => request.host().takes_context(&request.event),
        _ => answer.verdict.is_some(),
    };
    if takes_context && !context.trim().is_empty() {
        answer.for_agent.push(text::cut(&context, room));
    }
}

/// Returns the context in a hook's output, and its reason to block. The output is text, or the JSON
/// that hosts take.
fn read_stdout(stdout: &str) -> (String, Option<String>) {
    let Ok(json @ Value::Object(_)) = serde_json::from_str(stdout) else {
        return (stdout.to_owned(), None);
    };

    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let specific = &json["hookSpecificOutput"];
    let block = if specific["permissionDecision"] == "deny" {
        Some(text(&specific["permissionDecisionReason"]))
    } else if json["decision"] == "block" {
        Some(text(&json["reason"]))
    } else {
        None
    };
    (text(&specific["additionalContext"]), block)
}
