//! What each of Gemini CLI's tools does.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::paths;
use crate::event::{Action, FileEdit, Tolerance};
use crate::tools::{self, ReplacementFields, required_text};

/// `invoke_agent` is here because the subagent's own calls come as the session's.
const READ_ONLY_TOOLS: [&str; 11] = [
    "activate_skill",
    "ask_user",
    "glob",
    "google_web_search",
    "grep_search",
    "invoke_agent",
    "list_directory",
    "read_many_files",
    "update_topic",
    "web_fetch",
    "write_todos",
];

const REPLACEMENT: ReplacementFields = ReplacementFields {
    old: "old_string",
    new: "new_string",
    all: Some("allow_multiple"),
};

pub(super) fn parse_action(tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
    let typed_path = || required_text(tool, input, "file_path");
    let path = || typed_path().map(|typed| paths::resolve(typed, cwd));

    Ok(match tool {
        "read_file" => {
            let lines = tools::lines_between(&input["start_line"], &input["end_line"]);
            Action::Read(path()?, lines)
        }
        "write_file" => tools::edit(path()?, tools::write(&input["content"])),
        "replace" => {
            let change =
                REPLACEMENT.loose_change(std::slice::from_ref(input), Tolerance::FewCharacters);
            // An empty old text creates the file, just where the path says.
            if input[REPLACEMENT.old] == "" {
                return Ok(tools::edit(path()?, change));
            }

            let mut edits = Vec::new();
            for path in paths::candidates(typed_path()?, cwd) {
                let change = change.clone();
                edits.push(FileEdit { path, change });
            }
            Action::Edit(edits)
        }
        "run_shell_command" => tools::command_in(
            required_text(tool, input, "command")?,
            &input["dir_path"],
            cwd,
        ),
        _ if READ_ONLY_TOOLS.contains(&tool) => Action::Look,
        _ => Action::Other,
    })
}

pub(super) fn aliases(tool: &str) -> &'static [&'static str] {
    match tool {
        "read_file" => &["Read"],
        "write_file" => &["Write"],
        "replace" => &["Edit"],
        "run_shell_command" => &["Bash"],
        "glob" => &["Glob"],
        "grep_search" => &["Grep"],
        "web_fetch" => &["WebFetch"],
        "invoke_agent" => &["Agent", "Task"],
        _ => &[],
    }
}
