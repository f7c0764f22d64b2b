//! Codex's command lines.

use std::process::Command;

use serde_json::json;

use crate::launch::{Access, SessionLaunch, SessionOptions, WorkerLaunch};

pub(super) fn session_arguments(launch: &SessionLaunch, options: &SessionOptions) -> Vec<String> {
    let effort = options
        .effort
        .map(|effort| format!("model_reasoning_effort={}", json!(effort)));
    let instructions = format!("developer_instructions={}", json!(launch.system_prompt));
    let (mode, user_arguments) = match launch.user_arguments {
        [first, rest @ ..] if first == "exec" || first == "-p" => ("exec", rest),
        // The shared daemon would run the session in another terminal's environment.
        all => ("--no-daemon", all),
    };

    let mut arguments = vec![mode];
    if !launch.model.is_empty() {
        arguments.extend(["--model", launch.model]);
    }
    arguments.extend(["-c", &instructions]);
    if let Some(effort) = &effort {
        arguments.extend(["-c", effort]);
    }
    match launch.access {
        Access::ReadOnly => arguments.extend(["--sandbox", "read-only"]),
        Access::Interactive => {}
        Access::AcceptEdits => arguments.extend(["--sandbox", "workspace-write"]),
        Access::Bypass => arguments.push("--dangerously-bypass-approvals-and-sandbox"),
    }

    match options.resumed {
        Some(session) => arguments.extend(["resume", session]),
        None => arguments.push(launch.opening_prompt),
    }
    arguments.extend(user_arguments.iter().map(String::as_str));
    arguments.into_iter().map(str::to_owned).collect()
}

pub(super) fn add_worker_arguments(command: &mut Command, launch: &WorkerLaunch) {
    command.args(["exec", "--json", "--skip-git-repo-check"]);
    if launch.writable_checkout.is_some() {
        command.args(["--sandbox", "workspace-write"]);
        command.arg("--add-dir").arg(launch.out);
    } else {
        command.args(["--sandbox", "read-only"]);
    }

    command.arg(launch.prompt);
    if let Some(model) = launch.model {
        command.args(["--model", model]);
    }
}
