//! Claude Code's command lines.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::launch::{Access, SessionLaunch, SessionOptions, WorkerLaunch};

pub(super) fn session_arguments(launch: &SessionLaunch, options: &SessionOptions) -> Vec<String> {
    let plugin = launch.plugin.to_string_lossy();
    let max_turns = launch.max_turns.map(|turns| turns.to_string());

    let mut arguments = vec!["--plugin-dir", &plugin];
    if !launch.model.is_empty() {
        arguments.extend(["--model", launch.model]);
    }
    match launch.access {
        Access::ReadOnly => arguments.extend(["--permission-mode", "plan"]),
        Access::Interactive => arguments.extend(["--permission-mode", "default"]),
        Access::AcceptEdits => arguments.extend(["--permission-mode", "acceptEdits"]),
        Access::Bypass => arguments.push("--dangerously-skip-permissions"),
    }
    if let Some(effort) = options.effort {
        arguments.extend(["--effort", effort]);
    }
    if let Some(turns) = &max_turns {
        arguments.extend(["--max-turns", turns]);
    }
    match (options.resumed, launch.session) {
        (Some(session), _) => arguments.extend(["--resume", session]),
        (None, Some(session)) => arguments.extend(["--session-id", session]),
        (None, None) => {}
    }
    arguments.extend(["--append-system-prompt", launch.system_prompt]);
    if options.resumed.is_none() {
        arguments.push(launch.opening_prompt);
    }
    arguments.extend(launch.user_arguments.iter().map(String::as_str));
    arguments.into_iter().map(str::to_owned).collect()
}

pub(super) fn add_worker_arguments(command: &mut Command, launch: &WorkerLaunch) {
    let mut rules = vec![
        rule_for_folder("Edit", launch.out),
        rule_for_folder("Read", launch.run_folder),
        "Bash(maestro progress *)".to_owned(),
    ];
    let mut permission_mode = "default";
    if let Some(checkout) = launch.writable_checkout {
        rules.push(rule_for_folder("Edit", checkout));
        permission_mode = "acceptEdits";
    }
    rules.extend_from_slice(launch.allow_tools);
    let settings = json!({ "permissions": { "allow": rules } });

    command.args(["-p", launch.prompt]);
    command.args(["--output-format", "stream-json", "--verbose"]);
    command.arg("--plugin-dir").arg(launch.plugin);
    command.args(["--permission-mode", permission_mode]);
    command.args(["--settings", &settings.to_string()]);
    command.args(["--max-turns", &launch.max_turns.to_string()]);
    command.args(["--max-budget-usd", &launch.budget_usd.to_string()]);
    if let Some(model) = launch.model {
        command.args(["--model", model]);
    }
}

/// A permission rule for all that is under a folder.
fn rule_for_folder(tool: &str, folder: &Path) -> String {
    let mut escaped = String::new();
    for c in folder.to_string_lossy().chars() {
        if "\\*?[]()".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    format!("{tool}(/{escaped}/**)")
}
