//! The one table of hooks, from which both plugins' files are generated, for both hosts.

use maestro_core::{Host, Role};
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
    pub(crate) fn section(self) -> String {
        self.binary().replace('-', "_")
    }

    pub fn serves(self, role: Role) -> bool {
        self != Self::TrackFile || role == Role::Worker
    }

    /// The host events that it handles, the usual one first.
    pub(crate) fn events(self) -> impl Iterator<Item = &'static str> {
        TABLE
            .iter()
            .filter(move |row| row.start == Start::Rules(self))
            .map(|row| row.event)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Rules(Hook),
    /// `stop`, waiting in the background for a message.
    Waker,
    /// The script that says so if the binaries are missing.
    Check,
}

struct Row {
    event: &'static str,
    start: Start,
    matcher: Option<&'static str>,
    /// In seconds. Without one the host allows ten minutes, which the user's own commands may need.
    timeout: Option<u64>,
    /// `None` is both hosts.
    host: Option<Host>,
}

const fn row(event: &'static str, hook: Hook, timeout: Option<u64>) -> Row {
    Row {
        event,
        start: Start::Rules(hook),
        matcher: None,
        timeout,
        host: None,
    }
}

impl Row {
    const fn only(self, host: Host) -> Self {
        Self {
            host: Some(host),
            ..self
        }
    }
}

const TABLE: &[Row] = &[
    row("SessionStart", Hook::SessionStart, Some(5)),
    Row {
        start: Start::Check,
        ..row("SessionStart", Hook::SessionStart, Some(5))
    },
    row("SubagentStart", Hook::SessionStart, Some(5)),
    row("UserPromptSubmit", Hook::UserPrompt, None),
    row("PreToolUse", Hook::PreTool, None),
    row("PostToolUse", Hook::PostTool, None),
    Row {
        matcher: Some("Write|Edit|MultiEdit|NotebookEdit"),
        ..row("PostToolUse", Hook::TrackFile, Some(2))
    },
    row("PostToolUseFailure", Hook::PostTool, None).only(Host::Claude),
    row("PostToolBatch", Hook::PostTool, None).only(Host::Claude),
    row("Stop", Hook::Stop, None),
    Row {
        start: Start::Waker,
        ..row("Stop", Hook::Stop, Some(crate::waking::LIMIT.as_secs())).only(Host::Claude)
    },
    row("SubagentStop", Hook::Stop, None),
    row("StopFailure", Hook::Stop, None).only(Host::Claude),
    row("Notification", Hook::Stop, None).only(Host::Claude),
    row("Interrupt", Hook::Stop, None).only(Host::Codex),
    row("PermissionRequest", Hook::Stop, None),
    row("PreCompact", Hook::Stop, None),
    row("SessionEnd", Hook::SessionEnd, Some(3)),
];

pub fn plugin_name(role: Role) -> String {
    format!("maestro-{role}")
}

fn handler(row: &Row, role: Role, host: Host) -> Value {
    let (program, mut args) = match row.start {
        Start::Rules(hook) => (
            format!("bin/{}", hook.binary()),
            vec!["--role", role.as_str()],
        ),
        Start::Waker => ("bin/stop".to_owned(), vec!["--wake"]),
        Start::Check => ("hooks/check".to_owned(), Vec::new()),
    };
    let program = format!("${{CLAUDE_PLUGIN_ROOT}}/{program}");
    let mut handler = match host {
        // With `args` the host starts the binary itself; a shell around it would double the cost.
        Host::Claude => json!({ "type": "command", "command": program, "args": args }),
        // Codex has only the shell form, and drops `args` in silence.
        Host::Codex => {
            args.extend(["--host", host.as_str()]);
            json!({ "type": "command", "command": format!("\"{program}\" {}", args.join(" ")) })
        }
    };
    if let Some(seconds) = row.timeout {
        handler["timeout"] = seconds.into();
    }
    if row.start == Start::Waker {
        handler["asyncRewake"] = true.into();
    }
    handler
}

fn hooks_file(role: Role, host: Host) -> Value {
    let mut events = json!({});
    let is_wanted = |row: &&Row| {
        row.host.is_none_or(|only| only == host)
            && !matches!(row.start, Start::Rules(hook) if !hook.serves(role))
    };
    for row in TABLE.iter().filter(is_wanted) {
        let mut group = json!({ "hooks": [handler(row, role, host)] });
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
        Role::Worker => {
            "Keeps coding agents in one repository from losing or committing each other's work"
        }
        Role::Orchestrator => "All that maestro-worker does, and fans work out to parallel workers",
    }
}

fn manifest(role: Role, host: Host) -> Value {
    let mut manifest = json!({
        "name": plugin_name(role),
        "version": env!("CARGO_PKG_VERSION"),
        "description": description(role),
        "author": { "name": "Maestro hooks" },
        "license": env!("CARGO_PKG_LICENSE"),
    });
    if host == Host::Codex {
        manifest["hooks"] = "./hooks/codex.json".into();
    }
    manifest
}

pub const MARKETPLACE: &str = "maestro";
pub const MARKETPLACE_FILE: &str = ".claude-plugin/marketplace.json";

/// The list of both plugins, which lie in `folder` from the marketplace's root.
pub fn marketplace(folder: &str) -> String {
    let plugin = |role: &Role| json!({ "name": plugin_name(*role), "source": format!("{folder}/{}", plugin_name(*role)), "description": description(*role) });
    let plugins: Vec<Value> = Role::ALL.iter().map(plugin).collect();
    format!(
        "{:#}\n",
        json!({ "name": MARKETPLACE, "description": description(Role::Worker), "owner": { "name": "Maestro hooks" }, "plugins": plugins })
    )
}

/// A plugin's generated files, by their paths within it.
pub fn generated_files(role: Role) -> Vec<(&'static str, String)> {
    let mut texts = vec![
        ("hooks/check", include_str!("../../plugin/check")),
        (
            "skills/maestro/SKILL.md",
            include_str!("../../plugin/maestro.md"),
        ),
    ];
    texts.extend(
        (role == Role::Orchestrator)
            .then_some(("skills/run/SKILL.md", include_str!("../../plugin/run.md"))),
    );
    let files = [
        (".claude-plugin/plugin.json", manifest(role, Host::Claude)),
        (".codex-plugin/plugin.json", manifest(role, Host::Codex)),
        ("hooks/hooks.json", hooks_file(role, Host::Claude)),
        ("hooks/codex.json", hooks_file(role, Host::Codex)),
    ];
    let files = files
        .into_iter()
        .map(|(path, json)| (path, format!("{json:#}\n")));
    texts
        .into_iter()
        .map(|(path, text)| (path, text.to_owned()))
        .chain(files)
        .collect()
}
