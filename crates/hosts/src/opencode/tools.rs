//! What each of OpenCode's tools does.

use std::path::Path;

use anyhow::Result;
use maestro_core::fs;
use serde_json::Value;

use crate::event::{Action, Tolerance};
use crate::tools::{self, ReplacementFields, required_text};

const READ_ONLY_TOOLS: [&str; 9] = [
    "glob",
    "grep",
    "list",
    "lsp",
    "question",
    "skill",
    "todowrite",
    "webfetch",
    "websearch",
];

const REPLACEMENT: ReplacementFields = ReplacementFields {
    old: "oldString",
    new: "newString",
    all: Some("replaceAll"),
};

pub(super) fn parse_action(tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
    let text = |field: &str| required_text(tool, input, field);
    let path = || text("filePath").map(|typed| fs::resolve(&cwd.join(typed)));

    Ok(match tool {
        "read" => Action::Read(path()?, tools::lines_from_offset(input)),
        "write" => tools::edit(path()?, tools::write(&input["content"])),
        "edit" => {
            let change =
                REPLACEMENT.loose_change(std::slice::from_ref(input), Tolerance::InnerLines);
            tools::edit(path()?, change)
        }
        "apply_patch" => tools::patch(text("patchText")?, cwd)?,
        "bash" => tools::command_in(text("command")?, &input["workdir"], cwd),
        "task" => Action::Delegate(input["prompt"].as_str().unwrap_or_default().to_owned()),
        _ if READ_ONLY_TOOLS.contains(&tool) => Action::Look,
        _ => Action::Other,
    })
}

pub(super) fn aliases(tool: &str) -> &'static [&'static str] {
    match tool {
        "read" => &["Read"],
        "write" => &["Write"],
        "edit" => &["Edit"],
        "apply_patch" => &["Edit", "Write"],
        "bash" => &["Bash"],
        "glob" => &["Glob"],
        "grep" => &["Grep"],
        "webfetch" => &["WebFetch"],
        "task" => &["Agent", "Task"],
        _ => &[],
    }
}
