//! The one table of hooks, from which both plugins' files are generated.

use maestro_core::Role;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    SessionStart,
    UserPrompt,
    PreTool,
    PostTool,
    TrackFile,
    Stop,
    SessionEnd,
}

impl Hook {
    pub const ALL: [Self; 7] = [
        Self::SessionStart,
        Self::UserPrompt,
        Self::PreTool,
        Self::PostTool,
        Self::TrackFile,
        Self::Stop,
        Self::SessionEnd,
    ];

    /// Its name in a plugin's `bin`.
    pub const fn binary(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::UserPrompt => "user-prompt",
            Self::PreTool => "pre-tool",
            Self::PostTool => "post-tool",
            Self::TrackFile => "track-file",
            Self::Stop => "stop",
            Self::SessionEnd => "session-end",
        }
    }

    /// Its section under `hooks` in the configuration.
    pub fn section(self) -> String {
        self.binary().replace('-', "_")
    }

    pub fn serves(self, role: Role) -> bool {
        self != Self::TrackFile || role == Role::Worker
    }

    /// The host events that it handles, the usual one first.
    pub(crate) fn events(self) -> impl Iterator<Item = &'static str> {
        TABLE.iter().filter(move |row| row.hook == self && !row.wakes).map(|row| row.event)
    }
}

struct Row {
    event: &'static str,
    hook: Hook,
    matcher: Option<&'static str>,
    /// In seconds. Without one the host allows ten minutes, which the user's own commands may need.
    timeout: Option<u32>,
    /// It waits in the background for a message.
    wakes: bool,
}

const fn row(event: &'static str, hook: Hook, timeout: Option<u32>) -> Row {
    Row { event, hook, matcher: None, timeout, wakes: false }
}

const TABLE: &[Row] = &[
    row("SessionStart", Hook::SessionStart, Some(5)),
    row("SubagentStart", Hook::SessionStart, Some(5)),
    row("UserPromptSubmit", Hook::UserPrompt, None),
    row("PreToolUse", Hook::PreTool, None),
    row("PostToolUse", Hook::PostTool, None),
    Row {
        matcher: Some("Write|Edit|MultiEdit|NotebookEdit"),
        ..row("PostToolUse", Hook::TrackFile, Some(2))
    },
    row("PostToolUseFailure", Hook::PostTool, None),
    row("PostToolBatch", Hook::PostTool, None),
    row("Stop", Hook::Stop, None),
    Row { wakes: true, ..row("Stop", Hook::Stop, Some(crate::waking::LIMIT.as_secs() as u32)) },
    row("SubagentStop", Hook::Stop, None),
    row("StopFailure", Hook::Stop, None),
    row("Notification", Hook::Stop, None),
    row("PermissionRequest", Hook::Stop, None),
    row("PreCompact", Hook::Stop, None),
    row("SessionEnd", Hook::SessionEnd, Some(3)),
];

pub fn plugin_name(role: Role) -> String {
    format!("maestro-{role}")
}

fn hooks_file(role: Role) -> Value {
    let mut events = json!({});
    for row in TABLE.iter().filter(|row| row.hook.serves(role)) {
        // With `args` the host starts the binary itself; a shell around it would double the cost.
        let command = format!("${{CLAUDE_PLUGIN_ROOT}}/bin/{}", row.hook.binary());
        let mut handler = json!({ "type": "command", "command": command, "args": ["--role", role.as_str()] });
        if let Some(seconds) = row.timeout {
            handler["timeout"] = seconds.into();
        }
        if row.wakes {
            (handler["args"], handler["asyncRewake"]) = (json!(["--wake"]), true.into());
        }
        let mut group = json!({ "hooks": [handler] });
        if let Some(matcher) = row.matcher {
            group["matcher"] = matcher.into();
        }
        let earlier = events[row.event].as_array().cloned().unwrap_or_default();
        events[row.event] = earlier.into_iter().chain([group]).collect();
    }
    json!({ "hooks": events })
}

fn description(role: Role) -> &'static str {
    match role {
        Role::Worker => "Keeps coding agents in one repository from losing or committing each other's work",
        Role::Orchestrator => "All that maestro-worker does, and fans work out to parallel workers",
    }
}

fn manifest(role: Role) -> Value {
    json!({
        "name": plugin_name(role),
        "version": env!("CARGO_PKG_VERSION"),
        "description": description(role),
        "author": { "name": "Maestro hooks" },
        "license": env!("CARGO_PKG_LICENSE"),
    })
}

/// A plugin's generated files, by their paths within it.
pub fn generated_files(role: Role) -> Vec<(&'static str, String)> {
    let files = [(".claude-plugin/plugin.json", manifest(role)), ("hooks/hooks.json", hooks_file(role))];
    let mut skills = vec![("skills/maestro/SKILL.md", include_str!("../skills/maestro.md"))];
    skills.extend(
        (role == Role::Orchestrator).then_some(("skills/run/SKILL.md", include_str!("../skills/run.md"))),
    );
    let skills = skills.into_iter().map(|(path, text)| (path, text.to_owned()));
    files.into_iter().map(|(path, json)| (path, format!("{json:#}\n"))).chain(skills).collect()
}
