//! What each of the hosts' tools does.

use std::path::Path;

use anyhow::{Context, Result};
use maestro_core::fs;
use maestro_work::{Change, Replacement};
use serde_json::Value;

use crate::{Action, FileEdit};

const READ_ONLY: [&str; 10] = [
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

pub(crate) fn action(tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
    let text = |from: &Value, field: &str| {
        from[field]
            .as_str()
            .map(str::to_owned)
            .with_context(|| format!("the input of {tool} has no text in `{field}`"))
    };
    let path = |field: &str| text(input, field).map(|path| fs::resolve(&cwd.join(path)));
    let edit = |field: &str, change: Change| {
        Ok(Action::Edit(vec![FileEdit {
            path: path(field)?,
            change,
        }]))
    };
    let replacement = |from: &Value| {
        Some(Replacement {
            old: text(from, "old_string").ok()?,
            new: text(from, "new_string").ok()?,
            all: from["replace_all"] == true,
        })
    };
    // With its path alone, an edit can still be judged by whole file.
    let replace = |all: Option<Vec<Replacement>>| all.map_or(Change::InPlace, Change::Replace);
    match tool {
        "Read" => {
            let number = |field: &str| {
                input[field]
                    .as_u64()
                    .and_then(|number| usize::try_from(number).ok())
            };
            let (first, count) = (number("offset").unwrap_or(1).max(1), number("limit"));
            let last = count.map_or(usize::MAX - 1, |count| {
                (first - 1).saturating_add(count).min(usize::MAX - 1)
            });
            Ok(Action::Read(
                path("file_path")?,
                (first > 1 || count.is_some()).then_some((first, last)),
            ))
        }
        "Write" => edit(
            "file_path",
            text(input, "content").map_or(Change::Overwrite, Change::Write),
        ),
        "Edit" | "" => edit(
            "file_path",
            replace(replacement(input).map(|one| vec![one])),
        ),
        "MultiEdit" => edit(
            "file_path",
            replace(
                input["edits"]
                    .as_array()
                    .and_then(|all| all.iter().map(replacement).collect()),
            ),
        ),
        "NotebookEdit" => edit("notebook_path", Change::InPlace),
        "apply_patch" => {
            let files = maestro_shell::parse_patch(&text(input, "command")?)
                .context("the input of apply_patch is no patch")?;
            Ok(Action::Edit(
                Change::of_patch(cwd, &files)
                    .into_iter()
                    .map(|(path, change)| FileEdit { path, change })
                    .collect(),
            ))
        }
        "Bash" => Ok(Action::Shell(text(input, "command")?)),
        "Agent" | "Task" => Ok(Action::Delegate(text(input, "prompt").unwrap_or_default())),
        _ if READ_ONLY.contains(&tool) => Ok(Action::Look),
        _ => Ok(Action::Other),
    }
}

pub(crate) fn with_time_limit(
    host: maestro_core::Host,
    input: &Value,
    limit: std::time::Duration,
) -> Option<Value> {
    let limit = u64::try_from(limit.as_millis()).ok()?;
    let mut input = input
        .as_object()
        .filter(|_| host == maestro_core::Host::Claude)?
        .clone();
    let old = input.insert("timeout".to_owned(), limit.into());
    old.and_then(|old| old.as_u64())
        .is_none_or(|old| old > limit)
        .then(|| input.into())
}

/// The names by which a user's matcher may mean a tool, so that one matcher serves every host.
pub(crate) fn names(tool: &str) -> Vec<String> {
    let aliases: &[&str] = if tool == "apply_patch" {
        &["Edit", "Write"]
    } else {
        &[]
    };
    [tool]
        .iter()
        .chain(aliases)
        .map(|name| (*name).to_owned())
        .collect()
}

/// What a text in a tool's input is.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Path,
    Command,
    Prose,
}

impl crate::ToolCall {
    /// Its input with `change` applied to every text that is not a file's content.
    pub fn map_input(&self, mut change: impl FnMut(&str, Field) -> String) -> Value {
        let mut input = self.input.clone();
        for (name, value) in input.as_object_mut().into_iter().flatten() {
            let field = match (name.as_str(), &self.action) {
                ("file_path" | "notebook_path" | "path", _) => Field::Path,
                ("pattern", _) if self.name == "Glob" => Field::Path,
                ("command", Action::Shell(_)) => Field::Command,
                ("prompt", Action::Delegate(_)) => Field::Prose,
                _ => continue,
            };
            if let Value::String(text) = value {
                *text = change(text, field);
            }
        }
        input
    }
}
