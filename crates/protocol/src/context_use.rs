//! The rule `context_warning`: an agent is told once at 80% of its context window, and once at 90%.

use anyhow::Result;
use maestro_core::{Notice, On, fs};
use maestro_hosts::{Adapter, ContextUse, EventKind};
use serde_json::json;

use crate::chain::user_commands::command_event;
use crate::chain::{Outcome, Request, Rule};

const TRANSCRIPT_TAIL_BYTES: u64 = 256 * 1024;

/// During a turn the transcript is read on one call in so many, unless it has grown by much.
const CALLS_PER_READ: u64 = 4;
const LARGE_GROWTH_BYTES: u64 = 64 * 1024;

pub fn rule<H>() -> Rule<H> {
    Rule::new("context_warning", 40, applies, warn).on_unless_disabled()
}

pub(crate) fn applies(request: &Request) -> bool {
    let can_show_growth = matches!(
        request.event.kind,
        EventKind::PostTool { .. } | EventKind::Prompt { .. } | EventKind::Stop { .. }
    );
    can_show_growth && request.agent.parent.is_none()
}

pub(crate) fn warn(request: &Request) -> Result<Outcome> {
    let mut outcome = Outcome::pass();
    let Some(transcript) = &request.event.transcript else {
        return Ok(outcome);
    };
    let (size_at_last_read, warned_level) = request.agent.context;
    let size = fs::size(transcript);
    if !is_worth_reading(request, size, size_at_last_read) {
        return Ok(outcome);
    }

    let tail = fs::read_tail(transcript, TRANSCRIPT_TAIL_BYTES)?;
    let Some(usage) = request.host().context_use(&tail, &request.event) else {
        return Ok(outcome);
    };
    let percent = usage.used.saturating_mul(100) / usage.window.max(1);
    let level = next_level(percent, warned_level);
    outcome.update_agent(move |agent| agent.context = (size, level));

    // Parallel hooks of one agent can each find the same level reached.
    let store = &request.cx.store;
    let topic = format!("context {level} {size_at_last_read}");
    if level > warned_level && store.lock()?.mark_once(&request.agent.id, &topic)? {
        let text = format!(
            "Your context window is {percent}% full. \
             Finish or note down what you are doing before it is compacted."
        );
        store.notify(&request.agent.id, &Notice::Text { text })?;
        if let Err(error) = start_commands(request, &usage, percent, level) {
            outcome.add_fault("context_warning", error);
        }
    }
    Ok(outcome)
}

fn is_worth_reading(request: &Request, size: u64, size_at_last_read: u64) -> bool {
    if size == 0 || size == size_at_last_read {
        return false;
    }
    let is_due =
        request.event.call().is_none() || request.agent.steps.is_multiple_of(CALLS_PER_READ);
    is_due || size.abs_diff(size_at_last_read) >= LARGE_GROWTH_BYTES
}

/// Returns the level to remember. It falls only after a compaction has made real room.
fn next_level(percent: u64, warned_level: u64) -> u64 {
    match percent {
        90.. => 90,
        80.. => warned_level.max(80),
        60.. => warned_level,
        _ => 0,
    }
}

fn start_commands(request: &Request, usage: &ContextUse, percent: u64, level: u64) -> Result<()> {
    let commands = request.cx.config.commands_on(On::ContextWarning);
    if commands.is_empty() {
        return Ok(());
    }

    let context = json!({
        "threshold": level,
        "percent": percent,
        "tokens": usage.used,
        "window": usage.window,
    });
    let event = command_event(request, On::ContextWarning)
        .with_subjects(Vec::new())
        .with_variable("MAESTRO_CONTEXT_PERCENT", &percent.to_string())
        .with_field("context", context);

    let awaited = commands
        .iter()
        .filter(|command| command.is_async != Some(true));
    let max_wait = awaited.map(|command| command.timeout).sum();
    maestro_commands::start_detached(request.cx, commands, event, max_wait)
}
