//! From a payload to an [`Event`].

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use maestro_core::{AgentId, CallId, text};
use serde::Deserialize;
use serde_json::Value;

use super::event_name;
use crate::adapter::Adapter;
use crate::event::{Action, Event, EventKind, Pause, Payload, Source, Subagent, ToolCall};
use crate::hook::{Hook, Trigger};

#[derive(Deserialize)]
struct BatchCallWire {
    #[serde(alias = "id")]
    tool_use_id: Option<CallId>,
}

#[derive(Deserialize)]
struct ShellResponseWire {
    #[serde(rename = "backgroundTaskId", alias = "taskId")]
    background_task: Option<String>,
}

pub(crate) fn parse_event(
    adapter: &impl Adapter,
    mut payload: Payload,
    hook: Hook,
    default_cwd: fn() -> PathBuf,
) -> Result<Option<Event>> {
    let trigger = read_trigger(&payload, hook)?;
    let session = payload.text("session_id").map(AgentId::new);
    ensure!(
        session.is_some() || hook == Hook::TrackFile,
        "the payload has no session_id"
    );

    let cwd = match payload.text("cwd").map(Path::new) {
        Some(cwd) if cwd.is_absolute() => cwd.to_owned(),
        Some(relative) => default_cwd().join(relative),
        None => default_cwd(),
    };

    // Compaction ends a subagent that never started, and that has no type.
    let subagent = read_subagent(&payload);
    if trigger == Trigger::SubagentStop
        && subagent
            .as_ref()
            .is_none_or(|subagent| subagent.kind.is_none())
    {
        return Ok(None);
    }

    let kind = read_kind(adapter, &mut payload, trigger, &cwd)?;
    let subtype = ["source", "notification_type", "trigger", "reason"]
        .iter()
        .find_map(|field| payload.text(field));
    Ok(Some(Event {
        host: adapter.host(),
        kind,
        session,
        subagent,
        cwd,
        transcript: payload.text("transcript_path").map(PathBuf::from),
        subtype: subtype.map(str::to_owned),
        turn: payload.text("turn_id").map(str::to_owned),
        outer_call: payload.text("parent_tool_use_id").map(CallId::new),
        payload,
    }))
}

fn read_trigger(payload: &Payload, hook: Hook) -> Result<Trigger> {
    let triggers = hook.triggers();
    let name = match payload.get("hook_event_name") {
        Value::Null => return Ok(triggers[0]),
        Value::String(name) => name,
        _ => bail!("the payload is malformed: hook_event_name is no text"),
    };

    let trigger = triggers
        .iter()
        .find(|trigger| event_name(**trigger) == name);
    trigger
        .copied()
        .with_context(|| format!("`{}` is not an event of this hook", text::excerpt(name, 60)))
}

fn read_subagent(payload: &Payload) -> Option<Subagent> {
    let id = payload.text("agent_id")?;
    if payload.text("session_id") == Some(id) {
        return None;
    }
    Some(Subagent {
        id: AgentId::new(id),
        kind: payload.text("agent_type").map(str::to_owned),
    })
}

fn read_kind(
    adapter: &impl Adapter,
    payload: &mut Payload,
    trigger: Trigger,
    cwd: &Path,
) -> Result<EventKind> {
    Ok(match trigger {
        Trigger::SessionStart => EventKind::SessionStart(read_source(payload)),
        Trigger::SubagentStart => EventKind::SubagentStart,
        Trigger::Prompt => {
            let text = payload
                .get("prompt")
                .as_str()
                .context("the payload has no prompt")?;
            EventKind::Prompt {
                text: text.to_owned(),
                from_user: !text.trim_start().starts_with("<task-notification>")
                    && read_subagent(payload).is_none(),
            }
        }
        Trigger::PreTool => EventKind::PreTool(read_call(adapter, payload, cwd)?),
        Trigger::PostTool | Trigger::ToolFailure => {
            let call = read_call(adapter, payload, cwd)?;
            let outlives = matches!(call.action, Action::Shell(_)) && has_background_task(payload);
            EventKind::PostTool {
                call,
                failed: trigger == Trigger::ToolFailure,
                outlives,
            }
        }
        Trigger::ToolBatch => {
            let calls: Vec<BatchCallWire> = payload.large_field("tool_calls").unwrap_or_default();
            EventKind::Batch(
                calls
                    .into_iter()
                    .filter_map(|call| call.tool_use_id)
                    .collect(),
            )
        }
        Trigger::Stop => EventKind::Stop {
            running: read_background_tasks(payload),
        },
        Trigger::SubagentStop => EventKind::SubagentStop,
        Trigger::StopFailure => EventKind::Pause(read_failure(payload)),
        Trigger::PermissionRequest => EventKind::Pause(Pause::Permission(
            read_call(adapter, payload, cwd)?.summary(cwd),
        )),
        Trigger::Notification => EventKind::Pause(read_notification(payload)),
        Trigger::Interrupt => EventKind::Pause(Pause::Interrupt),
        Trigger::PreCompact => EventKind::PreCompact,
        Trigger::SessionEnd => {
            let reason = payload.text("reason");
            EventKind::SessionEnd {
                cleared: reason == Some("clear"),
                goes_on: matches!(reason, Some("clear" | "resume")),
            }
        }
    })
}

fn read_source(payload: &Payload) -> Source {
    match payload.text("source") {
        Some("resume") => Source::Resume,
        Some("clear") => Source::Clear,
        Some("compact") => Source::Compact,
        _ => Source::Startup,
    }
}

fn read_call(adapter: &impl Adapter, payload: &mut Payload, cwd: &Path) -> Result<ToolCall> {
    let input = payload.take("tool_input");
    let name = match payload.text("tool_name") {
        Some(name) => name,
        // A Maestro server gives `track-file` nothing but the input of an edit.
        None if input.get("file_path").is_some() => "Edit",
        None => bail!("the payload has no tool_name"),
    };

    let mut call = ToolCall {
        id: payload.text("tool_use_id").map(CallId::new),
        name: name.to_owned(),
        action: adapter.parse_action(name, &input, cwd)?,
        input,
    };
    if !adapter.abilities().gives_call_ids {
        call.derive_id();
    }
    Ok(call)
}

fn has_background_task(payload: &Payload) -> bool {
    let response: Option<ShellResponseWire> = payload.large_field("tool_response");
    response.is_some_and(|response| response.background_task.is_some())
}

fn read_background_tasks(payload: &Payload) -> Option<Vec<String>> {
    let tasks = payload.get("background_tasks").as_array()?;
    Some(
        tasks
            .iter()
            .filter_map(|task| task["id"].as_str())
            .map(str::to_owned)
            .collect(),
    )
}

fn read_failure(payload: &Payload) -> Pause {
    let cause = match payload.get("error") {
        Value::Null => "an error".to_owned(),
        Value::String(cause) => cause.clone(),
        other => other.to_string(),
    };
    Pause::Failure(format!("stopped by {}", text::excerpt(&cause, 80)))
}

fn read_notification(payload: &Payload) -> Pause {
    let message = payload.text("message").unwrap_or("waiting for input");
    Pause::Notification {
        message: text::excerpt(message, 160),
        needs_user: matches!(
            payload.text("notification_type"),
            None | Some("permission_prompt" | "elicitation_dialog")
        ),
    }
}
