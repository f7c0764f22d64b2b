//! OpenCode, through a shim.

mod tools;

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Context, Env, Host, HostProcess, ProcessId, Role, Var};
use serde_json::Value;

use crate::abilities::Abilities;
use crate::adapter::Adapter;
use crate::answer::Answer;
use crate::event::{Action, Event, EventKind, Field, Payload, ToolCall};
use crate::hook::{Hook, Trigger};
use crate::install::{Finding, Installation};
use crate::plugin::PluginFile;
use crate::shim::{self, Shim};
use crate::wire;

const ABILITIES: Abilities = Abilities {
    display_name: "OpenCode",
    can_rewrite: true,
    can_wake: false,
    puts_plugin_on_path: false,
    keeps_path: true,
    hides_clear: false,
    needs_hook_trust: false,
    shows_warnings: true,
    max_context_bytes: 9000,
    missing_triggers: &[Trigger::ToolBatch, Trigger::PermissionRequest],
    gives_call_ids: true,
    writes_in_parallel: true,
    reports_every_call: true,
    formats_edits: true,
    edits_after_approval: true,
    variable_prefix: "OPENCODE",
    session_variable: Some(Var::OpenCodeSession),
    hides_subagents_from_shell: false,
    pid_variable: Some(Var::ClientPid),
    inherited_variables: &[Var::OpenCodeSession.name()],
};

const SHIM: Shim = Shim {
    host: Host::OpenCode,
    abilities: &ABILITIES,
    code: (
        "shims/opencode.mjs",
        include_str!("../../plugin/shims/opencode.mjs"),
    ),
    hooks_file: "hooks/opencode.json",
    edit_tools: "write|edit|apply_patch",
    loader: include_str!("../../plugin/shims/opencode-loader.mjs"),
    home: |env| OpenCode.home(env),
    loader_path: "plugins/maestro.js",
};

#[derive(Clone, Copy)]
pub struct OpenCode;

impl Adapter for OpenCode {
    fn host(&self) -> Host {
        Host::OpenCode
    }

    fn abilities(&self) -> &'static Abilities {
        &ABILITIES
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        Some(env.folder(Var::ConfigHome, ".config")?.join("opencode"))
    }

    fn classify_process(&self, process: ProcessId) -> HostProcess {
        if process.has_argument("serve") || process.has_argument("web") {
            HostProcess::SharedDaemon
        } else {
            HostProcess::ManySessions
        }
    }

    fn parse_event(
        &self,
        payload: Payload,
        hook: Hook,
        default_cwd: fn() -> PathBuf,
    ) -> Result<Option<Event>> {
        let Some(mut event) = wire::parse_event(self, payload, hook, default_cwd)? else {
            return Ok(None);
        };

        shim::read_failure(&mut event);
        Ok(Some(event))
    }

    /// Context goes into a call's result, and a call that has thrown an error has none.
    fn takes_context(&self, event: &Event) -> bool {
        let has_thrown = event.payload.text("hook_event_name") == Some("PostToolUseFailure");
        !matches!(event.kind, EventKind::PreTool(_)) && !has_thrown
    }

    fn can_hold_turn(&self, event: &Event) -> bool {
        *event.payload.get("can_go_on") == true
    }

    fn render(&self, event: &Event, mut answer: Answer) -> Option<Value> {
        wire::keep_tool_result(event, &mut answer);
        wire::sign_held_turn(event, &mut answer);
        wire::render(event, answer)
    }

    fn parse_action(&self, tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
        tools::parse_action(tool, input, cwd)
    }

    fn tool_aliases(&self, tool: &str) -> &'static [&'static str] {
        tools::aliases(tool)
    }

    fn classify_field(&self, call: &ToolCall, name: &str) -> Option<Field> {
        call.classify_common_field(name, &["filePath", "path", "workdir"])
    }

    fn plugin_files(&self, role: Role) -> Vec<PluginFile> {
        SHIM.plugin_files(role)
    }

    fn is_registered(&self, env: &Env) -> bool {
        SHIM.registered_plugin(env).is_some()
    }

    fn has_outdated_copy(&self, env: &Env, folder: &Path, _files: &[String]) -> bool {
        SHIM.is_outdated(env, folder)
    }

    fn register(&self, installation: &Installation) -> Result<()> {
        SHIM.register(installation)
    }

    fn unregister(&self, env: &Env) -> Result<()> {
        SHIM.unregister(env)
    }

    fn check(&self, cx: &Context) -> Option<Finding> {
        SHIM.check(&cx.env)
    }
}
