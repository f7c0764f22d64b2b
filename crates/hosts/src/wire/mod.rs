//! The hook format that Claude Code defined and other hosts have adopted.
//!
//! A host that speaks it calls these functions from its adapter, and handles its own deviations.

mod answer;
mod payload;

use serde_json::{Map, Value, json};

pub(crate) use self::answer::{render, usual_trigger};
pub(crate) use self::payload::parse_event;
use crate::answer::{Answer, SIGNATURE, Verdict};
use crate::event::{Event, EventKind};
use crate::hook::{Hook, Trigger};
use crate::plugin::{HookEntry, Program};

/// The tools after which `track-file` runs.
const EDIT_TOOLS: &str = "Write|Edit|MultiEdit|NotebookEdit";

pub(crate) fn event_name(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::SessionStart => "SessionStart",
        Trigger::SubagentStart => "SubagentStart",
        Trigger::Prompt => "UserPromptSubmit",
        Trigger::PreTool => "PreToolUse",
        Trigger::PostTool => "PostToolUse",
        Trigger::ToolFailure => "PostToolUseFailure",
        Trigger::ToolBatch => "PostToolBatch",
        Trigger::Stop => "Stop",
        Trigger::SubagentStop => "SubagentStop",
        Trigger::StopFailure => "StopFailure",
        Trigger::Notification => "Notification",
        Trigger::Interrupt => "Interrupt",
        Trigger::PermissionRequest => "PermissionRequest",
        Trigger::PreCompact => "PreCompact",
        Trigger::SessionEnd => "SessionEnd",
    }
}

/// The names of the events that a hook handles, the usual one first.
pub fn event_names(hook: Hook) -> Vec<&'static str> {
    hook.triggers().iter().copied().map(event_name).collect()
}

/// Generates a hook file. `handler` gives the fields that say how to start an entry's program.
pub(crate) fn hooks_file(
    entries: &[HookEntry],
    handler: impl Fn(&HookEntry, String) -> Value,
) -> Value {
    hook_groups(entries, event_name, EDIT_TOOLS, |entry| {
        let mut handler = handler(entry, format!("${{CLAUDE_PLUGIN_ROOT}}/{}", entry.path));
        handler["type"] = json!("command");
        if let Some(seconds) = entry.timeout_seconds {
            handler["timeout"] = json!(seconds);
        }
        handler
    })
}

/// Generates a hook file that is only nested like Claude Code's, with a host's own words.
pub(crate) fn hook_groups(
    entries: &[HookEntry],
    event_name: fn(Trigger) -> &'static str,
    edit_tools: &str,
    handler: impl Fn(&HookEntry) -> Value,
) -> Value {
    let mut events = Map::new();
    for entry in entries {
        let mut group = json!({ "hooks": [handler(entry)] });
        if entry.program == Program::Hook(Hook::TrackFile) {
            group["matcher"] = json!(edit_tools);
        }

        if let Value::Array(groups) = events.entry(event_name(entry.trigger)).or_insert(json!([])) {
            groups.push(group);
        }
    }
    json!({ "hooks": events })
}

/// Parses the last lines of a transcript that mention token usage, the latest first.
pub(crate) fn usage_lines(tail: &[u8]) -> impl Iterator<Item = Value> {
    let mut end = tail.len();
    let starts = memchr::memrchr_iter(b'\n', tail)
        .map(|newline| newline + 1)
        .chain([0]);
    let lines = starts.map(move |start| {
        let line = &tail[start..end];
        end = start;
        line
    });

    lines
        .filter(|line| memchr::memmem::find(line, b"usage\"").is_some())
        .take(20)
        .filter_map(|line| serde_json::from_slice(line).ok())
}

/// Makes the reason to hold a turn open recognisable, for a host that feeds it back as a prompt.
pub(crate) fn sign_held_turn(event: &Event, answer: &mut Answer) {
    if matches!(event.kind, EventKind::Stop { .. })
        && let Some(Verdict::Deny(reason)) = &mut answer.verdict
        && !reason.starts_with(SIGNATURE)
    {
        reason.insert_str(0, SIGNATURE);
    }
}

/// Turns a block after a tool into context, for a host where it would replace the tool's result.
pub(crate) fn keep_tool_result(event: &Event, answer: &mut Answer) {
    if matches!(event.kind, EventKind::PostTool { .. })
        && let Some(verdict) = answer.verdict.take()
    {
        answer.for_agent.insert(0, verdict.into_message());
    }
}
