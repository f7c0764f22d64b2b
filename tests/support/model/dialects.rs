//! Claude Code's tools, as each other host names them.

use maestro_core::Host;
use serde_json::{Value, json};

use super::Step;

/// Lists a step's calls, each as the host's name for the tool and its input.
pub fn calls_in(host: Host, step: &Step) -> Vec<(&'static str, Value)> {
    match step {
        Step::Tool(name, input) => vec![translate(host, name, input)],
        Step::Together(steps) => steps.iter().flat_map(|step| calls_in(host, step)).collect(),
        _ => unreachable!("not scripted for {host}"),
    }
}

fn translate(host: Host, tool: &'static str, input: &Value) -> (&'static str, Value) {
    let path = &input["file_path"];
    let content = &input["content"];
    let old = &input["old_string"];
    let new = &input["new_string"];
    let command = &input["command"];
    let prompt = &input["prompt"];

    match (host, tool) {
        (Host::Copilot, "Read") => ("view", json!({ "path": path })),
        (Host::Copilot, "Write") => ("create", json!({ "path": path, "file_text": content })),
        (Host::Copilot, "Edit") => (
            "edit",
            json!({ "path": path, "old_str": old, "new_str": new }),
        ),
        (Host::Copilot | Host::OpenCode, "Bash") => {
            ("bash", json!({ "command": command, "description": "run" }))
        }
        (Host::Copilot, "Agent") => (
            "task",
            json!({ "name": "help", "description": "help", "prompt": prompt, "agent_type": "general-purpose" }),
        ),

        (Host::OpenCode, "Read") => ("read", json!({ "filePath": path })),
        (Host::OpenCode, "Write") => ("write", json!({ "filePath": path, "content": content })),
        (Host::OpenCode, "Edit") => (
            "edit",
            json!({ "filePath": path, "oldString": old, "newString": new }),
        ),
        (Host::OpenCode, "Agent") => (
            "task",
            json!({ "description": "help", "prompt": prompt, "subagent_type": "general" }),
        ),

        (Host::Gemini, "Read") => ("read_file", input.clone()),
        (Host::Gemini, "Write") => ("write_file", input.clone()),
        (Host::Gemini, "Edit") => (
            "replace",
            json!({ "file_path": path, "old_string": old, "new_string": new, "instruction": "edit" }),
        ),
        (Host::Gemini, "Bash") => ("run_shell_command", input.clone()),

        (Host::Pi, "Read") => ("read", json!({ "path": path })),
        (Host::Pi, "Write") => ("write", json!({ "path": path, "content": content })),
        (Host::Pi, "Edit") => (
            "edit",
            json!({ "path": path, "edits": [{ "oldText": old, "newText": new }] }),
        ),
        (Host::Pi, "Bash") => ("bash", input.clone()),

        _ => (tool, input.clone()),
    }
}
