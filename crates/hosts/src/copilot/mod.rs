//! GitHub Copilot CLI. It takes Claude Code's event and tool names, with inputs of its own.

mod install;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Context, Env, Host, HostProcess, ProcessId, Role, Var};
use serde_json::{Map, Value, json};

use crate::abilities::Abilities;
use crate::adapter::Adapter;
use crate::answer::Answer;
use crate::event::{Action, Event, EventKind, Field, Payload, ToolCall};
use crate::hook::{Hook, Trigger};
use crate::install::{Finding, Installation};
use crate::plugin::{self, PluginFile, Program};
use crate::wire;

const ABILITIES: Abilities = Abilities {
    display_name: "Copilot CLI",
    can_rewrite: true,
    can_wake: false,
    puts_plugin_on_path: false,
    keeps_path: true,
    hides_clear: true,
    needs_hook_trust: false,
    shows_warnings: false,
    max_context_bytes: 9000,
    missing_triggers: &[
        Trigger::ToolBatch,
        Trigger::StopFailure,
        Trigger::Interrupt,
        // This comes for calls that are allowed already. A notification follows for the others.
        Trigger::PermissionRequest,
    ],
    gives_call_ids: false,
    writes_in_parallel: true,
    reports_every_call: false,
    formats_edits: false,
    edits_after_approval: true,
    variable_prefix: "COPILOT",
    session_variable: Some(Var::CopilotSession),
    hides_subagents_from_shell: true,
    pid_variable: Some(Var::ClientPid),
    inherited_variables: &[Var::CopilotSession.name(), Var::CopilotProjectDir.name()],
};

const HOOKS_FILE: &str = "hooks/copilot.json";

#[derive(Clone, Copy)]
pub struct Copilot;

impl Adapter for Copilot {
    fn host(&self) -> Host {
        Host::Copilot
    }

    fn abilities(&self) -> &'static Abilities {
        &ABILITIES
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        env.folder(Var::CopilotHome, ".copilot")
    }

    /// It also runs the hooks of a project's Claude Code settings, which name no host.
    fn recognises(&self, payload: &Payload, env: &Env) -> bool {
        let has_call_without_id = matches!(
            payload.text("tool_name"),
            Some("Read" | "Write" | "Edit" | "Bash")
        ) && payload.text("tool_use_id").is_none();
        !payload.get("timestamp").is_null()
            && (has_call_without_id || env.get(Var::CopilotProjectDir).is_some())
    }

    fn parse_event(
        &self,
        mut payload: Payload,
        hook: Hook,
        default_cwd: fn() -> PathBuf,
    ) -> Result<Option<Event>> {
        translate(&mut payload, hook);
        let Some(mut event) = wire::parse_event(self, payload, hook, default_cwd)? else {
            return Ok(None);
        };

        read_result(&mut event);
        Ok(Some(event))
    }

    fn classify_process(&self, process: ProcessId) -> HostProcess {
        let server_flags = ["--acp", "--headless", "--server"];
        if server_flags.iter().any(|flag| process.has_argument(flag)) {
            HostProcess::ManySessions
        } else {
            HostProcess::OneSession
        }
    }

    fn can_ask(&self, _event: &Event) -> bool {
        let process = ProcessId::caller();
        !process.has_argument("-p") && !process.has_argument("--prompt")
    }

    fn render(&self, event: &Event, mut answer: Answer) -> Option<Value> {
        wire::keep_tool_result(event, &mut answer);
        wire::sign_held_turn(event, &mut answer);
        // It shows the user nothing of a hook's answer.
        for text in answer.for_user.drain(..) {
            answer.for_agent.push(format!("{text} Tell the user so."));
        }
        let mut json = wire::render(event, answer)?;

        // It reads the context only at the top.
        if let Some(Value::Object(specific)) = json.get_mut("hookSpecificOutput")
            && let Some(context) = specific.remove("additionalContext")
        {
            json["additionalContext"] = context;
        }
        Some(json)
    }

    fn parse_action(&self, tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
        tools::parse_action(tool, input, cwd)
    }

    fn tool_aliases(&self, tool: &str) -> &'static [&'static str] {
        match tool {
            "Agent" => &["Task"],
            _ => &[],
        }
    }

    fn classify_field(&self, call: &ToolCall, name: &str) -> Option<Field> {
        call.classify_common_field(name, &["path"])
    }

    fn plugin_files(&self, role: Role) -> Vec<PluginFile> {
        let mut events = Map::new();
        for entry in plugin::hook_entries(role, &ABILITIES) {
            let mut handler = json!({
                "type": "command",
                "bash": entry.line_that_cannot_fail("\"${PLUGIN_ROOT}\"", Host::Copilot),
                "timeoutSec": entry.timeout_or_default(),
            });
            if entry.program == Program::Hook(Hook::TrackFile) {
                handler["matcher"] = json!("Write|Edit");
            }

            let handlers = events.entry(wire::event_name(entry.trigger));
            if let Value::Array(handlers) = handlers.or_insert(json!([])) {
                handlers.push(handler);
            }
        }

        // This manifest wins over Claude Code's, whose hook file would break every call.
        let mut manifest = plugin::manifest(role);
        manifest["hooks"] = json!(HOOKS_FILE);
        vec![
            PluginFile::json(".github/plugin/plugin.json", &manifest),
            PluginFile::json(HOOKS_FILE, &json!({ "version": 1, "hooks": events })),
        ]
    }

    fn is_registered(&self, env: &Env) -> bool {
        install::is_registered(env)
    }

    fn register(&self, installation: &Installation) -> Result<()> {
        install::register(installation)
    }

    fn unregister(&self, env: &Env) -> Result<()> {
        install::unregister(env)
    }

    fn check(&self, cx: &Context) -> Option<Finding> {
        install::check(cx)
    }
}

/// Puts a payload in Claude Code's terms.
fn translate(payload: &mut Payload, hook: Hook) {
    // In a subagent's own events, `session_id` is the subagent's.
    let is_subagent = payload.text("agent_id").is_some();
    let session = match payload.text("session_id") {
        Some(id) if payload.text("agent_id") == Some(id) => payload.text("parent_agent_id"),
        Some(id) => Some(id),
        None => payload.text("sessionId"),
    };
    payload.set("session_id", json!(session));

    let event = match payload.text("hook_event_name") {
        None if is_subagent && hook == Hook::SessionStart => Trigger::SubagentStart,
        Some("Stop") if is_subagent => Trigger::SubagentStop,
        _ => return,
    };
    payload.set("hook_event_name", json!(wire::event_name(event)));
}

/// Reads how a call has ended. For a command, only the last line of its text tells.
fn read_result(event: &mut Event) {
    let EventKind::PostTool {
        call,
        failed,
        outlives,
    } = &mut event.kind
    else {
        return;
    };
    let Some(result) = event.payload.large_field::<Value>("tool_result") else {
        return;
    };

    let text = &result["text_result_for_llm"];
    if matches!(call.action, Action::Shell(_)) {
        let last_line = text.as_str().unwrap_or_default().trim_end().lines().last();
        match last_line.and_then(|line| line.rsplit_once("with exit code ")) {
            Some((_, code)) => *failed = code != "0>",
            None => *outlives = true,
        }
    }
    event.payload.set("tool_response", text.clone());
}
