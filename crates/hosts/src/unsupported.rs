//! Hosts that load Claude Code's plugins by themselves, and whose calls we cannot read.

use serde_json::{Value, json};

use crate::event::Payload;

/// How a host is named that has given no sign of which it is.
pub const UNKNOWN_HOST: &str = "an unknown host";

const QWEN_TOOLS: [&str; 4] = ["write_file", "edit", "run_shell_command", "read_file"];
const VS_CODE_TOOLS: [&str; 6] = [
    "run_in_terminal",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "create_file",
    "editFiles",
];

/// Names the host, if the payload shows that it is one of those.
pub(crate) fn recognise(payload: &Payload) -> Option<&'static str> {
    if payload.text("cursor_version").is_some() || payload.get("workspace_roots").is_array() {
        return Some("Cursor");
    }

    let transcript = payload.text("transcript_path").unwrap_or_default();
    let tool = payload.text("tool_name").unwrap_or_default();
    let has_claudes_event = matches!(
        payload.text("hook_event_name"),
        Some("PreToolUse" | "PostToolUse")
    );
    if VS_CODE_TOOLS.contains(&tool) || transcript.contains("/GitHub.copilot-chat/") {
        Some("VS Code")
    } else if (has_claudes_event && QWEN_TOOLS.contains(&tool)) || transcript.contains("/.qwen/") {
        Some("Qwen Code")
    } else {
        None
    }
}

/// The session of such a host, under any of the names that they have for it.
pub fn unsupported_session(payload: &Payload) -> Option<&str> {
    ["session_id", "sessionId", "conversation_id"]
        .iter()
        .find_map(|field| payload.text(field))
}

/// An answer that gets a warning to the user of any of them: directly, or through the agent.
pub fn warn_under_unsupported(payload: &Payload, warning: &str) -> Value {
    let context = format!("{warning} Tell the user so.");
    json!({
        "systemMessage": warning,
        "hookSpecificOutput": {
            "hookEventName": payload.get("hook_event_name"),
            "additionalContext": context,
        },
        "user_message": warning,
        "additional_context": context,
    })
}
