//! What each of Copilot CLI's tools does.

use std::path::Path;

use anyhow::Result;
use maestro_core::fs;
use serde_json::Value;

use crate::event::{Action, Tolerance};
use crate::tools::{self, ReplacementFields, required_text};

const READ_ONLY_TOOLS: [&str; 10] = [
    "Glob",
    "Grep",
    "WebFetch",
    "WebSearch",
    "list_agents",
    "list_bash",
    "read_agent",
    "read_bash",
    "report_intent",
    "skill",
];

const REPLACEMENT: ReplacementFields = ReplacementFields {
    old: "old_str",
    new: "new_str",
    all: None,
};

pub(super) fn parse_action(tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
    // For some models, `Edit` takes a patch and nothing else.
    if let Value::String(patch) = input
        && tool == "Edit"
    {
        return tools::patch(patch, cwd);
    }

    let path = || {
        let typed = required_text(tool, input, "path");
        typed.map(|typed| fs::resolve(&cwd.join(tools::expand_home(typed))))
    };
    Ok(match tool {
        "Read" => {
            let range = &input["view_range"];
            Action::Read(path()?, tools::lines_between(&range[0], &range[1]))
        }
        "Write" => tools::edit(path()?, tools::write(&input["file_text"])),
        "Edit" => {
            let change = REPLACEMENT.loose_change(std::slice::from_ref(input), Tolerance::Spelling);
            tools::edit(path()?, change)
        }
        "Bash" => Action::Shell(required_text(tool, input, "command")?.to_owned()),
        "Agent" => Action::Delegate(input["prompt"].as_str().unwrap_or_default().to_owned()),
        _ if READ_ONLY_TOOLS.contains(&tool) => Action::Look,
        _ => Action::Other,
    })
}
