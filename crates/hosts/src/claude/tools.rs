//! What each of Claude Code's tools does.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use maestro_core::{Checkout, fs, text};
use serde_json::Value;

use crate::event::{Action, Change, Field, FileEdit, Replacement, ToolCall};
use crate::wire::required_text;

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
    let edit = |field: &str, change: Change| {
        Ok(Action::Edit(vec![FileEdit {
            path: path(field)?,
            change,
        }]))
    };

    match tool {
        "Read" => Ok(Action::Read(path("file_path")?, lines_read(input))),
        "Write" => match input["content"].as_str() {
            Some(content) => edit("file_path", Change::Write(content.to_owned())),
            None => edit("file_path", Change::Overwrite),
        },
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

/// The first and last line that a Read returns, if that is only a part of the file.
fn lines_read(input: &Value) -> Option<(usize, usize)> {
    // One less than the most, so that callers can add one.
    const END: usize = usize::MAX - 1;
    let number = |field: &str| usize::try_from(input[field].as_u64()?).ok();

    let first = number("offset").unwrap_or(1).max(1);
    match number("limit") {
        Some(count) => Some((first, (first - 1).saturating_add(count).min(END))),
        None if first > 1 => Some((first, END)),
        None => None,
    }
}

/// The change that edits make. If one lacks its texts, it can still be judged by its whole file.
fn replacements(edits: &[Value]) -> Change {
    let mut replacements = Vec::new();
    for edit in edits {
        let Some(old) = edit["old_string"].as_str() else {
            return Change::InPlace;
        };
        let Some(new) = edit["new_string"].as_str() else {
            return Change::InPlace;
        };
        replacements.push(Replacement {
            old: old.to_owned(),
            new: new.to_owned(),
            all: edit["replace_all"] == true,
        });
    }
    Change::Replace(replacements)
}

pub(crate) fn classify_field(call: &ToolCall, name: &str) -> Option<Field> {
    match (name, &call.action) {
        ("file_path" | "notebook_path" | "path", _) => Some(Field::Path),
        ("pattern", _) if call.name == "Glob" => Some(Field::Path),
        ("command", Action::Shell(_)) => Some(Field::Command),
        ("prompt", Action::Delegate(_)) => Some(Field::Prose),
        _ => None,
    }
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
