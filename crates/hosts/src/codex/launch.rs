//! Codex's command lines.

use std::process::Command;

use serde_json::json;

use crate::launch::{Access, SessionLaunch, WorkerLaunch};

pub(super) fn session_arguments(launch: &SessionLaunch) -> Vec<String> {
    let instructions = format!("developer_instructions={}", json!(launch.system_prompt));
    let (mode, user_arguments) = match launch.user_arguments {
        [first, rest @ ..] if first == "exec" || first == "-p" => ("exec", rest),
        // The shared daemon would run the session in another terminal's environment.
        all => ("--no-daemon", all),
    };

    let mut arguments = vec![mode, "--model", launch.model, "-c", &instructions];
    match launch.access {
        Access::ReadOnly => arguments.extend(["--sandbox", "read-only"]),
        Access::Interactive => {}
        Access::AcceptEdits => arguments.extend(["--sandbox", "workspace-write"]),
        Access::Bypass => arguments.push("--dangerously-bypass-approvals-and-sandbox"),
    }

    arguments.push(launch.opening_prompt);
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
