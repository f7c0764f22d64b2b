//! Claude Code.

mod install;
mod launch;
mod sandbox;

mod stream;
pub(crate) mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use maestro_core::{CallId, Context, Env, Error, Host, Process, ProcessId, Role, Var};
use serde_json::{Value, json};

use crate::abilities::Abilities;
use crate::adapter::{Adapter, ContextUse, Grant};
use crate::answer::Answer;
use crate::event::{Action, Event, Field, Payload, ToolCall};
use crate::hook::{Hook, Trigger};
use crate::install::{Finding, Installation};
use crate::launch::{SessionLaunch, SessionOptions, WorkerLaunch};
use crate::launcher::Launcher;
use crate::plugin::{self, PluginFile, Program};
use crate::wire;
use crate::worker::{Activity, WorkerStream};

const ABILITIES: Abilities = Abilities {
    display_name: "Claude Code",
    can_rewrite: true,
    can_wake: true,
    puts_plugin_on_path: true,
    keeps_path: false,
    hides_clear: false,
    needs_hook_trust: false,
    shows_warnings: true,
    // Its limit is 10,000 characters.
    max_context_bytes: 9000,
    missing_triggers: &[Trigger::Interrupt],
    gives_call_ids: true,
    writes_in_parallel: false,
    reports_every_call: false,
    formats_edits: false,
    edits_after_approval: false,
    variable_prefix: "CLAUDE",
    session_variable: Some(Var::ClaudeSession),
    hides_subagents_from_shell: false,
    pid_variable: Some(Var::ClaudePid),
    inherited_variables: &[
        Var::ClaudeSession.name(),
        Var::ClaudePid.name(),
        Var::ClaudeEntrypoint.name(),
        Var::ClaudeProjectDir.name(),
        "CLAUDE_ENV_FILE",
    ],
};

/// The name under which the worker plugin is loaded. A `--plugin-dir` unloads an installed plugin
/// of the same name, and the Maestro server's CLI passes its own `maestro-worker`.
const LOADED_NAME: &str = "maestro-hooks";

#[derive(Clone, Copy)]
pub struct Claude;

impl Adapter for Claude {
    fn host(&self) -> Host {
        Host::Claude
    }

    fn abilities(&self) -> &'static Abilities {
        &ABILITIES
    }

    fn home(&self, env: &Env) -> Option<PathBuf> {
        env.folder(Var::ClaudeConfigDir, ".claude")
    }

    fn find_program(&self, env: &Env) -> maestro_core::Result<PathBuf> {
        env.find_program("claude")
            .or_else(|| running_program(env))
            .ok_or(Error::NoHost(Host::Claude))
    }

    fn parse_event(
        &self,
        payload: Payload,
        hook: Hook,
        default_cwd: fn() -> PathBuf,
    ) -> Result<Option<Event>> {
        wire::parse_event(self, payload, hook, default_cwd)
    }

    fn can_ask(&self, _event: &Event) -> bool {
        true
    }

    fn render(&self, event: &Event, answer: Answer) -> Option<Value> {
        wire::render(event, answer)
    }

    fn is_wakeable(&self, env: &Env, process: ProcessId) -> bool {
        // A headless session would wait for the hook instead.
        let is_headless = process.has_argument("-p") || process.has_argument("--print");
        env.get(Var::ClaudeEntrypoint) == Some("cli") && !is_headless
    }

    fn parse_action(&self, tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
        tools::parse_action(tool, input, cwd)
    }

    fn classify_field(&self, call: &ToolCall, name: &str) -> Option<Field> {
        tools::classify_field(call, name)
    }

    fn with_time_limit(&self, call: &ToolCall, limit: Duration) -> Option<Value> {
        tools::with_time_limit(call, limit)
    }

    fn context_use(&self, transcript_tail: &[u8], event: &Event) -> Option<ContextUse> {
        let window = event.payload.get("context_window")["context_window_size"].as_u64()?;
        let used = wire::usage_lines(transcript_tail).find_map(|line| tokens_in_context(&line))?;
        Some(ContextUse { used, window })
    }

    fn shows_result(&self, transcript_tail: &[u8], call: &CallId) -> bool {
        let result = format!("\"tool_use_id\":\"{}\"", call.as_str());
        memchr::memmem::find(transcript_tail, result.as_bytes()).is_some()
    }

    fn explain_sandbox(&self, cx: &Context) -> Option<String> {
        self.explain_grant(&cx.env, Grant::Write(cx.store.dir()))
    }

    fn explain_grant(&self, env: &Env, grant: Grant) -> Option<String> {
        sandbox::explain_grant(env, grant)
    }

    fn plugin_files(&self, role: Role) -> Vec<PluginFile> {
        let entries = plugin::hook_entries(role, &ABILITIES);
        let hooks = wire::hooks_file(&entries, |entry, program| {
            // With `args` it starts the binary itself. A shell around it would double the cost.
            let mut handler = json!({ "command": program, "args": entry.arguments });
            if entry.program == Program::Waker {
                handler["asyncRewake"] = json!(true);
            }
            handler
        });

        let mut manifest = plugin::manifest(role);
        if role == Role::Worker {
            manifest["name"] = json!(LOADED_NAME);
        }

        vec![
            PluginFile::json(".claude-plugin/plugin.json", &manifest),
            PluginFile::json("hooks/hooks.json", &hooks),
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

    fn missing_allow_rules(&self, env: &Env, subcommands: &[&str]) -> Result<Option<Vec<String>>> {
        Ok(Some(install::missing_allow_rules(env, subcommands)?))
    }

    fn add_allow_rules(&self, env: &Env, rules: &[String]) -> Result<()> {
        install::add_allow_rules(env, rules)
    }

    fn check(&self, cx: &Context) -> Option<Finding> {
        install::check(cx)
    }
}

impl Launcher for Claude {
    fn manifest_name(&self) -> &'static str {
        "claude-code"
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
        true
    }

    fn shows_worker_denials(&self) -> bool {
        true
    }
}

/// The Claude Code that this process runs under, which need not be on its own PATH.
fn running_program(env: &Env) -> Option<PathBuf> {
    let program = match env.path(Var::ClaudeProgram) {
        Some(program) => program,
        None => Process::find(env.get(Var::ClaudePid)?.parse().ok()?)?.program()?,
    };
    if program.to_string_lossy().contains("claude") {
        Some(program)
    } else {
        None
    }
}

/// The size of the context that the main agent's reply in this transcript line was given.
fn tokens_in_context(line: &Value) -> Option<u64> {
    if line["type"] != "assistant" || line["isSidechain"] == true {
        return None;
    }

    let mut tokens: u64 = 0;
    for field in [
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    ] {
        let count = line["message"]["usage"][field].as_u64().unwrap_or(0);
        tokens = tokens.saturating_add(count);
    }
    if tokens > 0 { Some(tokens) } else { None }
}
