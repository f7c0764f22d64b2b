//! From a host's payload to an [`Event`]. Unknown fields are ignored: the format is not ours.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use maestro_core::{AgentId, Host, text};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::action;
use crate::{Action, Event, Hook, Kind, Pause, Source, ToolCall};

#[derive(Deserialize)]
struct PayloadWire<'a> {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    source: Option<String>,
    trigger: Option<String>,
    turn_id: Option<String>,
    parent_tool_use_id: Option<String>,
    context_window: Option<WindowWire>,
    reason: Option<String>,
    prompt: Option<String>,
    message: Option<String>,
    notification_type: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(default)]
    tool_input: Value,
    // Left unparsed: these can hold whole files.
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    tool_calls: Option<Vec<IdWire>>,
    background_tasks: Option<Vec<IdWire>>,
}

#[derive(Deserialize)]
struct WindowWire {
    context_window_size: Option<u64>,
}

#[derive(Deserialize)]
struct IdWire {
    #[serde(default, alias = "tool_use_id")]
    id: String,
}

#[derive(Deserialize)]
struct ShellResponseWire {
    #[serde(rename = "backgroundTaskId")]
    task: Option<String>,
}

/// `None` is an event that is known and needs nothing. `folder` stands in for a missing `cwd`.
pub(crate) fn parse(
    payload: &str,
    hook: Hook,
    host: Option<Host>,
    folder: impl FnOnce() -> PathBuf,
) -> Result<Option<Event>> {
    let payload = payload.trim_start_matches('\u{feff}').trim();
    ensure!(!payload.is_empty(), "the payload is empty");
    ensure!(payload.starts_with('{'), "the payload is not a JSON object");
    let mended;
    let mut wire: PayloadWire = match serde_json::from_str(payload) {
        Ok(wire) => wire,
        Err(_) => {
            mended = mend_surrogates(payload);
            // The library's own message would quote the payload, which may hold anything.
            serde_json::from_str(&mended).map_err(|error| {
                anyhow::anyhow!(
                    "the payload is malformed ({:?} error at column {})",
                    error.classify(),
                    error.column()
                )
            })?
        }
    };
    let name = wire
        .hook_event_name
        .take()
        .or_else(|| hook.events().next().map(str::to_owned))
        .unwrap_or_default();
    ensure!(
        hook.events().any(|event| event == name),
        "`{}` is not an event of this hook",
        text::excerpt(&name, 60)
    );
    let session = match wire.session_id.take().filter(|id| !id.is_empty()) {
        Some(id) => id,
        // The server's contract gives this hook nothing but the tool's input.
        None if hook == Hook::TrackFile => String::new(),
        None => bail!("the payload has no session_id"),
    };
    let cwd = match wire.cwd.take() {
        Some(cwd) if cwd.is_absolute() => cwd,
        other => folder().join(other.unwrap_or_default()),
    };
    let subagent = wire
        .agent_id
        .take()
        .filter(|id| !id.is_empty() && *id != session);
    let subagent =
        subagent.map(|id| (AgentId::new(id), wire.agent_type.take().unwrap_or_default()));
    let kind = wire.kind(&name, &cwd)?;
    // Compaction ends a subagent that never started.
    if kind == Kind::SubagentStop && subagent.as_ref().is_none_or(|(_, kind)| kind.is_empty()) {
        return Ok(None);
    }
    let is_codex = wire.turn_id.is_some()
        || wire
            .transcript_path
            .as_deref()
            .and_then(Path::file_name)
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"rollout-"));
    let host = host.unwrap_or(if is_codex { Host::Codex } else { Host::Claude });
    Ok(Some(Event {
        host,
        name,
        session: AgentId::new(session),
        subagent,
        cwd,
        transcript: wire.transcript_path,
        turn: wire.turn_id,
        outer_call: wire.parent_tool_use_id,
        variety: wire
            .source
            .or(wire.notification_type)
            .or(wire.trigger)
            .or(wire.reason),
        context_window: wire
            .context_window
            .and_then(|window| window.context_window_size),
        kind,
    }))
}

impl PayloadWire<'_> {
    fn kind(&mut self, name: &str, cwd: &Path) -> Result<Kind> {
        let ids =
            |all: Option<Vec<IdWire>>| all.map(|all| all.into_iter().map(|one| one.id).collect());
        Ok(match name {
            "SessionStart" => Kind::SessionStart(match self.source.as_deref() {
                Some("resume") => Source::Resume,
                Some("clear") => Source::Clear,
                Some("compact") => Source::Compact,
                _ => Source::Startup,
            }),
            "SubagentStart" => Kind::SubagentStart,
            "UserPromptSubmit" => {
                let text = self.prompt.take().context("the payload has no prompt")?;
                Kind::Prompt {
                    from_user: !text.trim_start().starts_with("<task-notification>"),
                    text,
                }
            }
            "PreToolUse" => Kind::PreTool(self.call(cwd)?),
            "PostToolUse" | "PostToolUseFailure" => {
                let call = self.call(cwd)?;
                let response = self
                    .tool_response
                    .filter(|_| matches!(call.action, Action::Shell(_)));
                let response = response
                    .and_then(|raw| serde_json::from_str::<ShellResponseWire>(raw.get()).ok());
                let outlives = response.is_some_and(|response| response.task.is_some());
                Kind::PostTool {
                    call,
                    failed: name != "PostToolUse",
                    outlives,
                }
            }
            "PostToolBatch" => Kind::Batch(ids(self.tool_calls.take()).unwrap_or_default()),
            "Stop" => Kind::Stop {
                running: ids(self.background_tasks.take()),
            },
            "SubagentStop" => Kind::SubagentStop,
            "StopFailure" => {
                let cause = self
                    .error
                    .map_or("an error", |raw| raw.get().trim_matches('"'));
                Kind::Pause(Pause::Failure(format!(
                    "stopped by {}",
                    text::excerpt(cause, 80)
                )))
            }
            "PermissionRequest" => Kind::Pause(Pause::Permission(self.call(cwd)?.summary(cwd))),
            "Notification" => {
                let asks = matches!(
                    self.notification_type.as_deref(),
                    None | Some("permission_prompt" | "elicitation_dialog")
                );
                let message =
                    text::excerpt(self.message.as_deref().unwrap_or("waiting for input"), 160);
                Kind::Pause(Pause::Notification {
                    message,
                    needs_user: asks,
                })
            }
            "Interrupt" => Kind::Pause(Pause::Interrupt),
            "PreCompact" => Kind::PreCompact,
            "SessionEnd" => Kind::SessionEnd {
                cleared: self.reason.as_deref() == Some("clear"),
                goes_on: matches!(self.reason.as_deref(), Some("clear" | "resume")),
            },
            _ => bail!("`{name}` has no reader"),
        })
    }

    fn call(&mut self, cwd: &Path) -> Result<ToolCall> {
        let input = self.tool_input.take();
        let name = self
            .tool_name
            .take()
            .or_else(|| input.get("file_path").map(|_| String::new()));
        let name = name.context("the payload has no tool_name")?;
        Ok(ToolCall {
            id: self.tool_use_id.take().unwrap_or_default(),
            action: action(&name, &input, cwd)?,
            name,
            input,
        })
    }
}

/// What Codex's `notify` passes as its last argument. `None` is anything but the end of a turn.
pub(crate) fn parse_notification(
    json: &str,
    folder: impl FnOnce() -> PathBuf,
) -> Result<Option<(Event, Value)>> {
    let notification: Value = serde_json::from_str(json)
        .ok()
        .context("the last argument is not JSON")?;
    if notification["type"] != "agent-turn-complete" {
        return Ok(None);
    }
    let session = notification["thread-id"].as_str().unwrap_or("unknown");
    let mut payload = serde_json::json!({ "session_id": session, "turn_id": notification["turn-id"], "cwd": notification["cwd"] });
    let event = parse(&payload.to_string(), Hook::Stop, Some(Host::Codex), folder)?
        .context("the notification is no Stop")?;
    payload["cwd"] = event.cwd.to_string_lossy().into();
    Ok(Some((event, payload)))
}

/// JavaScript can cut a string in the middle of a character and still write it as JSON.
fn mend_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let escape = &rest[at..];
        let (length, is_whole) = match unit(escape) {
            Some(0xd800..0xdc00) if matches!(unit(&escape[6..]), Some(0xdc00..0xe000)) => {
                (12, true)
            }
            Some(unit) => (6, !(0xd800..0xe000).contains(&unit)),
            None => (escape.chars().take(2).map(char::len_utf8).sum(), true),
        };
        mended.extend([
            &rest[..at],
            if is_whole {
                &escape[..length]
            } else {
                "\\ufffd"
            },
        ]);
        rest = &escape[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROMPT: &str = r#"{"session_id":"s","cwd":"/","hook_event_name":"UserPromptSubmit","prompt":"a\ud83d \ud83d\ude00\\ud83d"}"#;

    #[test]
    fn half_a_character_does_not_cost_the_event() {
        let event = parse(PROMPT, Hook::UserPrompt, None, PathBuf::new)
            .unwrap()
            .unwrap();
        assert_eq!(
            event.kind,
            Kind::Prompt {
                text: "a\u{fffd} 😀\\ud83d".into(),
                from_user: true
            }
        );
    }

    #[test]
    fn a_payload_that_is_cut_anywhere_is_an_error_and_not_a_panic() {
        for end in 0..PROMPT.len() {
            assert!(
                parse(&PROMPT[..end], Hook::UserPrompt, None, PathBuf::new).is_err(),
                "{end}"
            );
        }
    }
}
