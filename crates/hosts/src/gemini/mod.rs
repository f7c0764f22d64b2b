//! Gemini CLI. Its hooks are nested like Claude Code's, with names and answers of its own.

mod extension;
mod paths;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Context, Env, Host, Role, Var, fs};
use serde_json::{Value, json};

use crate::abilities::Abilities;
use crate::adapter::Adapter;
use crate::answer::Answer;
use crate::event::{Action, Event, EventKind, Field, Payload, ToolCall};
use crate::hook::{Hook, Trigger};
use crate::install::{Finding, Installation};
use crate::plugin::PluginFile;
use crate::wire;

const ABILITIES: Abilities = Abilities {
    display_name: "Gemini CLI",
    can_rewrite: true,
    can_wake: false,
    puts_plugin_on_path: false,
    keeps_path: true,
    hides_clear: false,
    needs_hook_trust: false,
    shows_warnings: true,
    max_context_bytes: 9000,
    missing_triggers: &[
        Trigger::SubagentStart,
        Trigger::ToolFailure,
        Trigger::ToolBatch,
        Trigger::SubagentStop,
        Trigger::StopFailure,
        Trigger::Interrupt,
        Trigger::PermissionRequest,
        // This comes with every request to the model, whether or not anything is compressed.
        Trigger::PreCompact,
    ],
    gives_call_ids: false,
    // Its subagents' calls come as the session's own.
    writes_in_parallel: true,
    reports_every_call: false,
    formats_edits: false,
    edits_after_approval: true,
    variable_prefix: "GEMINI",
    session_variable: None,
    hides_subagents_from_shell: false,
    pid_variable: Some(Var::ClientPid),
    inherited_variables: &[],
};

/// The events that it names differently from Claude Code.
const EVENT_NAMES: [(Trigger, &str); 4] = [
    (Trigger::Prompt, "BeforeAgent"),
    (Trigger::PreTool, "BeforeTool"),
    (Trigger::PostTool, "AfterTool"),
    (Trigger::Stop, "AfterAgent"),
];

fn event_name(trigger: Trigger) -> &'static str {
    match EVENT_NAMES.iter().find(|(known, _)| *known == trigger) {
        Some((_, name)) => name,
        None => wire::event_name(trigger),
    }
}

fn renamed_trigger(payload: &Payload) -> Option<Trigger> {
    let name = payload.text("hook_event_name")?;
    let (trigger, _) = EVENT_NAMES.iter().find(|(_, known)| *known == name)?;
    Some(*trigger)
}

#[derive(Clone, Copy)]
pub struct Gemini;

impl Adapter for Gemini {
    fn host(&self) -> Host {
        Host::Gemini
    }

    fn abilities(&self) -> &'static Abilities {
        &ABILITIES
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        Some(env.folder(Var::GeminiHome, "")?.join(".gemini"))
    }

    fn recognises(&self, payload: &Payload, _env: &Env) -> bool {
        let is_its_transcript = |path: &str| path.contains("/.gemini/tmp/");
        renamed_trigger(payload).is_some()
            || payload
                .text("transcript_path")
                .is_some_and(is_its_transcript)
    }

    fn parse_event(
        &self,
        mut payload: Payload,
        hook: Hook,
        default_cwd: fn() -> PathBuf,
    ) -> Result<Option<Event>> {
        translate(&mut payload);
        let Some(mut event) = wire::parse_event(self, payload, hook, default_cwd)? else {
            return Ok(None);
        };

        read_result(&mut event);
        Ok(Some(event))
    }

    fn takes_context(&self, event: &Event) -> bool {
        !matches!(event.kind, EventKind::PreTool(_))
    }

    fn render(&self, event: &Event, mut answer: Answer) -> Option<Value> {
        wire::keep_tool_result(event, &mut answer);
        wire::sign_held_turn(event, &mut answer);
        let mut json = wire::render(event, answer)?;

        let Some(Value::Object(specific)) = json.get_mut("hookSpecificOutput") else {
            return Some(json);
        };
        let trigger = wire::usual_trigger(&event.kind);
        specific.insert("hookEventName".into(), json!(event_name(trigger)));
        if let Some(input) = specific.remove("updatedInput") {
            specific.insert("tool_input".into(), input);
        }
        specific.remove("permissionDecision");
        if let Some(reason) = specific.remove("permissionDecisionReason") {
            json["decision"] = json!("deny");
            json["reason"] = reason;
        }
        Some(json)
    }

    fn parse_action(&self, tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
        tools::parse_action(tool, input, cwd)
    }

    fn tool_aliases(&self, tool: &str) -> &'static [&'static str] {
        tools::aliases(tool)
    }

    fn classify_field(&self, call: &ToolCall, name: &str) -> Option<Field> {
        call.classify_common_field(name, &["file_path", "dir_path"])
    }

    fn plugin_files(&self, role: Role) -> Vec<PluginFile> {
        extension::plugin_files(role)
    }

    fn is_registered(&self, env: &Env) -> bool {
        extension::is_registered(env)
    }

    fn has_outdated_copy(&self, env: &Env, folder: &Path, _files: &[String]) -> bool {
        extension::is_outdated(env, folder)
    }

    fn register(&self, installation: &Installation) -> Result<()> {
        extension::register(installation)
    }

    fn unregister(&self, env: &Env) -> Result<()> {
        extension::unregister(env)
    }

    fn check(&self, cx: &Context) -> Option<Finding> {
        extension::check(cx)
    }
}

/// Puts a payload in Claude Code's terms.
fn translate(payload: &mut Payload) {
    if let Some(trigger) = renamed_trigger(payload) {
        payload.set("hook_event_name", json!(wire::event_name(trigger)));
    }
    if payload.text("notification_type") == Some("ToolPermission") {
        payload.set("notification_type", json!("permission_prompt"));
    }

    // In a headless session, what the hooks said at its start comes before the user's words.
    if let Some(prompt) = payload.text("prompt")
        && prompt.starts_with("<hook_context>")
        && let Some((_, words)) = prompt.split_once("</hook_context>")
    {
        payload.set("prompt", json!(words.trim_start()));
    }
}

/// Reads how a call has ended, and which file an edit has really changed.
fn read_result(event: &mut Event) {
    let EventKind::PostTool {
        call,
        failed,
        outlives,
    } = &mut event.kind
    else {
        return;
    };
    let response: Value = event
        .payload
        .large_field("tool_response")
        .unwrap_or_default();
    *failed = !response["error"].is_null();

    match &mut call.action {
        Action::Shell(_) => {
            let text = response["llmContent"].as_str().unwrap_or_default();
            *failed |= text.contains("\nExit Code: ");
            *outlives = call.input["is_background"] == true;
            event.payload.set("tool_response", json!(text));
        }
        Action::Edit(edits) => {
            if let Some(path) = response["returnDisplay"]["filePath"].as_str() {
                edits.truncate(1);
                edits[0].path = fs::resolve(&event.cwd.join(path));
            }
        }
        _ => {}
    }
}
