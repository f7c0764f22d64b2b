//! Codex. It speaks Claude Code's hook format and uses most of its tool names.

mod check;
mod install;
mod launch;
mod stop_table;
mod stream;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};
use maestro_core::{Config, Context, Env, Host, HostProcess, ProcessId, Role, Var, fs, text};
use serde_json::{Value, json};

use crate::abilities::Abilities;
use crate::adapter::{Adapter, CommandFile, ContextUse};
use crate::answer::Answer;
use crate::event::{Action, Event, Field, Payload, ToolCall};
use crate::hook::{Hook, Trigger};
use crate::install::{Finding, Installation};
use crate::launch::{SessionLaunch, SessionOptions, WorkerLaunch};
use crate::launcher::Launcher;
use crate::plugin::{self, PluginFile};
use crate::worker::{Activity, WorkerStream};
use crate::{claude, tools, wire};

const ABILITIES: Abilities = Abilities {
    display_name: "Codex",
    can_rewrite: false,
    can_wake: false,
    puts_plugin_on_path: false,
    keeps_path: false,
    hides_clear: false,
    needs_hook_trust: true,
    shows_warnings: true,
    // Its limit is 10 kB.
    max_context_bytes: 9000,
    missing_triggers: &[
        Trigger::ToolFailure,
        Trigger::ToolBatch,
        Trigger::StopFailure,
        Trigger::Notification,
    ],
    gives_call_ids: true,
    writes_in_parallel: false,
    reports_every_call: false,
    formats_edits: false,
    edits_after_approval: false,
    variable_prefix: "CODEX",
    session_variable: Some(Var::CodexThread),
    hides_subagents_from_shell: false,
    pid_variable: None,
    inherited_variables: &[Var::CodexThread.name(), "CODEX_SESSION_ID"],
};

const PATCH_TOOL: &str = "apply_patch";

#[derive(Clone, Copy)]
pub struct Codex;

impl Adapter for Codex {
    fn host(&self) -> Host {
        Host::Codex
    }

    fn abilities(&self) -> &'static Abilities {
        &ABILITIES
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        env.folder(Var::CodexHome, ".codex")
    }

    fn classify_process(&self, process: ProcessId) -> HostProcess {
        if process.has_argument("app-server") {
            HostProcess::SharedDaemon
        } else {
            HostProcess::ManySessions
        }
    }

    fn explain_sandbox(&self, cx: &Context) -> Option<String> {
        cx.env.get(Var::CodexThread)?;

        let store = text::path(cx.store.dir());
        let git_dir = text::path(cx.checkout.common_dir().unwrap_or(cx.store.dir()));
        let rules = self
            .home(&cx.env)
            .unwrap_or_default()
            .join("rules/maestro.rules");
        let program = std::env::args().next().unwrap_or_default();
        let subcommand = std::env::args().nth(1).unwrap_or_default();
        Some(format!(
            "this command writes to {store}, which Codex's sandbox keeps read-only. \
             Only the user can grant that: by approving this command outside the sandbox, \
             by starting Codex with `--add-dir {}`, or by putting this line in {}:\n  \
             prefix_rule(pattern=[{program:?}, {subcommand:?}], decision=\"allow\")",
            text::quote(&git_dir),
            text::path(&rules)
        ))
    }

    fn recognises(&self, payload: &Payload, _env: &Env) -> bool {
        let is_rollout = |path: &str| fs::base_name(Path::new(path)).starts_with("rollout-");
        payload.get("turn_id").is_string()
            || payload.text("transcript_path").is_some_and(is_rollout)
            || payload.text("tool_name") == Some(PATCH_TOOL)
    }

    fn parse_event(
        &self,
        payload: Payload,
        hook: Hook,
        default_cwd: fn() -> PathBuf,
    ) -> Result<Option<Event>> {
        wire::parse_event(self, payload, hook, default_cwd)
    }

    /// Reads what Codex's `notify` setting passes as its last argument.
    fn parse_notification(
        &self,
        argument: &Value,
        default_cwd: fn() -> PathBuf,
    ) -> Result<Option<Event>> {
        if argument["type"] != "agent-turn-complete" {
            return Ok(None);
        }

        let stop = json!({
            "session_id": argument["thread-id"].as_str().unwrap_or("unknown"),
            "turn_id": argument["turn-id"],
            "cwd": argument["cwd"],
        });
        let payload = Payload::from_object(stop);
        let mut event = self
            .parse_event(payload, Hook::Stop, default_cwd)?
            .context("the notification is no Stop")?;
        event.payload.set("cwd", json!(event.cwd.to_string_lossy()));
        Ok(Some(event))
    }

    fn render(&self, event: &Event, mut answer: Answer) -> Option<Value> {
        wire::keep_tool_result(event, &mut answer);
        wire::render(event, answer)
    }

    fn parse_action(&self, tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
        if tool != PATCH_TOOL {
            return claude::tools::parse_action(tool, input, cwd);
        }

        tools::patch(tools::required_text(tool, input, "command")?, cwd)
    }

    fn spell_out(&self, call: &ToolCall) -> String {
        match call.input["command"].as_str() {
            Some(command) => command.to_owned(),
            None => call.input.to_string(),
        }
    }

    fn tool_aliases(&self, tool: &str) -> &'static [&'static str] {
        if tool == PATCH_TOOL {
            &["Edit", "Write"]
        } else {
            &[]
        }
    }

    fn classify_field(&self, call: &ToolCall, name: &str) -> Option<Field> {
        claude::tools::classify_field(call, name)
    }

    fn context_use(&self, transcript_tail: &[u8], _event: &Event) -> Option<ContextUse> {
        wire::usage_lines(transcript_tail).find_map(|line| {
            let info = &line["payload"]["info"];
            Some(ContextUse {
                used: info["last_token_usage"]["total_tokens"].as_u64()?,
                window: info["model_context_window"].as_u64()?,
            })
        })
    }

    fn command_files(&self, cx: &Context) -> Vec<CommandFile> {
        let user_file = install::settings_file(&cx.env).ok();
        let project_file = Config::project_file(&cx.checkout, ".codex/config.toml");

        let mut files = Vec::from_iter(user_file.clone().map(CommandFile::User));
        if project_file != user_file {
            files.extend(project_file.map(CommandFile::Project));
        }
        files
    }

    fn command_variables(&self, cx: &Context, event: &Event) -> Vec<(&'static str, String)> {
        let home = self.home(&cx.env).unwrap_or_default();
        let mut variables = vec![
            ("CODEX_PROJECT_DIR", cx.checkout.root.display().to_string()),
            (Var::CodexHome.name(), home.display().to_string()),
        ];
        if let Some(session) = &event.session {
            variables.push(("CODEX_SESSION_ID", session.as_str().to_owned()));
        }
        variables
    }

    fn plugin_files(&self, role: Role) -> Vec<PluginFile> {
        let mut manifest = plugin::manifest(role);
        manifest["hooks"] = json!("./hooks/codex.json");

        let entries = plugin::hook_entries(role, &ABILITIES);
        let hooks = wire::hooks_file(&entries, |entry, program| {
            // It has only the shell form, and drops `args` in silence.
            let arguments = entry.arguments_under(Host::Codex);
            json!({ "command": format!("\"{program}\" {}", arguments.join(" ")) })
        });

        vec![
            PluginFile::json(".codex-plugin/plugin.json", &manifest),
            PluginFile::json("hooks/codex.json", &hooks),
        ]
    }

    fn is_registered(&self, env: &Env) -> bool {
        install::is_registered(env)
    }

    fn has_outdated_copy(&self, env: &Env, folder: &Path, files: &[String]) -> bool {
        install::has_outdated_copy(env, folder, files)
    }

    fn register(&self, installation: &Installation) -> Result<()> {
        install::register(installation)
    }

    fn unregister(&self, env: &Env) -> Result<()> {
        install::unregister(env)
    }

    fn check(&self, cx: &Context) -> Option<Finding> {
        check::check(cx)
    }
}

impl Launcher for Codex {
    fn manifest_name(&self) -> &'static str {
        "codex"
    }

    fn session_arguments(&self, launch: &SessionLaunch, options: &SessionOptions) -> Vec<String> {
        launch::session_arguments(launch, options)
    }

    fn add_worker_arguments(&self, command: &mut Command, launch: &WorkerLaunch) {
        launch::add_worker_arguments(command, launch);
    }

    fn read_worker_line(&self, stream: &mut WorkerStream, line: &Value) -> Vec<Activity> {
        stream::read_line(stream, line)
    }

    fn limits_worker_turns(&self) -> bool {
        false
    }

    fn shows_worker_denials(&self) -> bool {
        false
    }
}
