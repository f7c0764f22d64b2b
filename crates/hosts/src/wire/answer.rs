//! From an [`Answer`] to JSON.

use serde_json::{Map, Value, json};

use super::event_name;
use crate::answer::{Answer, Verdict};
use crate::event::{Event, EventKind};
use crate::hook::Trigger;

pub(crate) fn render(event: &Event, mut answer: Answer) -> Option<Value> {
    let mut top = Map::new();
    let mut specific = Map::new();

    if let Some(verdict) = answer.verdict {
        if matches!(event.kind, EventKind::PreTool(_)) {
            let decision = match verdict {
                Verdict::Ask(_) => "ask",
                Verdict::Deny(_) => "deny",
            };
            specific.insert("permissionDecision".into(), json!(decision));
            specific.insert(
                "permissionDecisionReason".into(),
                json!(verdict.into_message()),
            );
        } else {
            // With a block, only the reason reaches the agent.
            let mut lines = vec![verdict.into_message()];
            lines.append(&mut answer.for_agent);
            top.insert("decision".into(), json!("block"));
            top.insert("reason".into(), json!(lines.join("\n").trim_end()));
        }
    }

    if let Some(input) = answer.input {
        specific.insert("updatedInput".into(), input);
    }
    if !answer.for_agent.is_empty() {
        let context = answer.for_agent.join("\n");
        specific.insert("additionalContext".into(), json!(context.trim_end()));
    }
    if !specific.is_empty() {
        specific.insert("hookEventName".into(), json!(name_of(event)));
        top.insert("hookSpecificOutput".into(), Value::Object(specific));
    }
    if !answer.for_user.is_empty() {
        let message = answer.for_user.join("\n");
        top.insert("systemMessage".into(), json!(message.trim_end()));
    }

    if top.is_empty() {
        None
    } else {
        Some(Value::Object(top))
    }
}

/// The event's name. A payload without one is its hook's usual event.
fn name_of(event: &Event) -> &str {
    if let Some(name) = event.payload.text("hook_event_name") {
        return name;
    }
    event_name(usual_trigger(&event.kind))
}

/// The usual event of the hook that handles this kind.
pub(crate) fn usual_trigger(kind: &EventKind) -> Trigger {
    match kind {
        EventKind::SessionStart(_) => Trigger::SessionStart,
        EventKind::Prompt { .. } => Trigger::Prompt,
        EventKind::PreTool(_) => Trigger::PreTool,
        EventKind::PostTool { .. } => Trigger::PostTool,
        EventKind::SessionEnd { .. } => Trigger::SessionEnd,
        _ => Trigger::Stop,
    }
}
