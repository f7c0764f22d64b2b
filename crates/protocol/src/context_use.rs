//! `context_warning`: an agent is told once at 80% of its context window, and once at 90%.

use anyhow::Result;
use maestro_core::{Notice, On, fs};
use serde_json::json;

use crate::{Handler, Invocation, Kind, Rule, Verdict, wire};

const TAIL: u64 = 256 * 1024;
/// During a turn the transcript is read on one call in so many, unless it has grown by much.
const EVERY: u64 = 4;
const GROWTH: u64 = 64 * 1024;

pub const fn context_warning<H: Handler>() -> Rule<H> {
    Rule::standard("context_warning", 40, is_due, |_, invocation| {
        warn(invocation)
    })
    .always()
}

fn is_due(invocation: &Invocation) -> bool {
    invocation.agent.parent.is_none()
        && matches!(
            invocation.event.kind,
            Kind::PostTool { .. } | Kind::Prompt { .. } | Kind::Stop { .. }
        )
}

/// The level to remember. It falls only after a compaction has made real room.
fn level(percent: u64, warned: u64) -> u64 {
    match percent {
        90.. => 90,
        80.. => warned.max(80),
        60.. => warned,
        _ => 0,
    }
}

fn warn(invocation: &mut Invocation) -> Result<Verdict> {
    let Some(transcript) = &invocation.event.transcript else {
        return Ok(Verdict::Pass);
    };
    let (size, (read_at, warned)) = (
        transcript.metadata().map_or(0, |meta| meta.len()),
        invocation.agent.context,
    );
    let is_midturn =
        invocation.event.call().is_some() && !invocation.agent.steps.is_multiple_of(EVERY);
    if size == read_at || size == 0 || is_midturn && size.abs_diff(read_at) < GROWTH {
        return Ok(Verdict::Pass);
    }
    let Some((used, window)) = wire::context_use(
        &fs::read_tail(transcript, TAIL)?,
        invocation.event.context_window,
    ) else {
        return Ok(Verdict::Pass);
    };
    let percent = used.saturating_mul(100) / window.max(1);
    let level = level(percent, warned);
    invocation.update(move |agent| agent.context = (size, level));
    let (cx, agent) = (invocation.cx, invocation.agent.id.clone());
    // Keyed, because parallel hooks of one agent can each find the same level reached.
    if level > warned
        && cx
            .store
            .lock()?
            .first_telling(&agent, &format!("context {level} {read_at}"))?
    {
        let text = format!(
            "Your context window is {percent}% full. Finish or note down what you are doing before it is compacted."
        );
        cx.store.notify(&agent, &Notice::Text { text })?;
        let occasion = invocation
            .occasion(On::ContextWarning)
            .about(Vec::new())
            .with_variable("MAESTRO_CONTEXT_PERCENT", &percent.to_string());
        let occasion = occasion.with(
            "context",
            json!({ "threshold": level, "percent": percent, "tokens": used, "window": window }),
        );
        let commands = cx.config.commands_on(On::ContextWarning);
        if !commands.is_empty() {
            let waits = commands
                .iter()
                .filter(|command| command.is_async != Some(true))
                .map(|command| command.timeout)
                .sum();
            maestro_commands::start_detached(cx, commands, occasion, waits)?;
        }
    }
    Ok(Verdict::Pass)
}
