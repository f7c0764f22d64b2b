//! What each of Claude Code's tools does.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use maestro_core::{Checkout, fs, text};
use serde_json::Value;

use crate::event::{Action, Change, Field, ToolCall};
use crate::tools::{self, ReplacementFields, required_text};

const REPLACEMENT: ReplacementFields = ReplacementFields {
    old: "old_string",
    new: "new_string",
    all: Some("replace_all"),
};

const READ_ONLY_TOOLS: [&str; 10] = [
    "Glob",
    "Grep",
    "LS",
    "LSP",
    "NotebookRead",
    "TaskGet",
    "TaskList",
    "ToolSearch",
    "WebFetch",
    "WebSearch",
];

pub(crate) fn parse_action(tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
    let path =
        |field: &str| required_text(tool, input, field).map(|path| fs::resolve(&cwd.join(path)));
    let edit = |field: &str, change: Change| Ok(tools::edit(path(field)?, change));

    match tool {
        "Read" => Ok(Action::Read(
            path("file_path")?,
            tools::lines_from_offset(input),
        )),
        "Write" => edit("file_path", tools::write(&input["content"])),
        "Edit" => edit("file_path", replacements(std::slice::from_ref(input))),
        "MultiEdit" => match input["edits"].as_array() {
            Some(edits) => edit("file_path", replacements(edits)),
            None => edit("file_path", Change::InPlace),
        },
        "NotebookEdit" => edit("notebook_path", Change::InPlace),
        "Bash" => Ok(Action::Shell(
            required_text(tool, input, "command")?.to_owned(),
        )),
        // Without a command, it only listens to a socket.
        "Monitor" => match input["command"].as_str() {
            Some(command) => Ok(Action::Shell(command.to_owned())),
            None => Ok(Action::Look),
        },
        "ExitWorktree" if input["action"] == "remove" => Ok(remove_worktree(input, cwd)),
        "Agent" | "Task" => {
            let prompt = input["prompt"].as_str().unwrap_or_default();
            Ok(Action::Delegate(prompt.to_owned()))
        }
        _ if READ_ONLY_TOOLS.contains(&tool) => Ok(Action::Look),
        _ => Ok(Action::Other),
    }
}

/// Gives `ExitWorktree` as the git command that does the same, so that the guard can judge it.
fn remove_worktree(input: &Value, cwd: &Path) -> Action {
    let checkout = Checkout::discover(cwd);
    let root = checkout.root.to_string_lossy();
    let force = if input["discard_changes"] == true {
        " --force"
    } else {
        ""
    };
    Action::Shell(format!("git worktree remove{force} {}", text::quote(&root)))
}

/// The change that edits make. If one lacks its texts, it can still be judged by its whole file.
fn replacements(edits: &[Value]) -> Change {
    REPLACEMENT
        .read(edits)
        .map_or(Change::InPlace, Change::Replace)
}

pub(crate) fn classify_field(call: &ToolCall, name: &str) -> Option<Field> {
    if name == "pattern" && call.name == "Glob" {
        return Some(Field::Path);
    }
    call.classify_common_field(name, &["file_path", "notebook_path", "path"])
}

pub(super) fn with_time_limit(call: &ToolCall, limit: Duration) -> Option<Value> {
    // A server or a watcher in the background is meant to go on.
    let input = &call.input;
    if call.name != "Bash" || input["run_in_background"] == true {
        return None;
    }

    let limit = u64::try_from(limit.as_millis()).ok()?;
    if input["timeout"]
        .as_u64()
        .is_some_and(|timeout| timeout <= limit)
    {
        return None;
    }

    let mut fields = input.as_object()?.clone();
    fields.insert("timeout".to_owned(), Value::from(limit));
    Some(Value::Object(fields))
}
