//! Staging a collision through the real hook binaries, in a scratch repository.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use maestro_core::process::{self, Limits};
use maestro_core::{Env, Var};
use maestro_protocol::Hook;
use maestro_work::Git;
use serde_json::json;

use super::Check;
use crate::install::hook_binary;

pub(super) fn check(env: &Env) -> Check {
    match rehearse(env) {
        Ok(()) => Check::ok(
            "hooks",
            "all seven run, and refused a collision in a scratch repository",
        ),
        Err(error) => Check::fail(
            "hooks",
            format!("{error:#}"),
            "Check that git is on PATH, and install Maestro again.",
        ),
    }
}

fn rehearse(env: &Env) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
    let root = scratch.path();
    Git::new(root, ["init", "-q"]).bytes()?;
    let fire = |hook: Hook, session: &str| -> Result<String> {
        let input = json!({ "file_path": root.join("file"), "content": session });
        let payload = json!({ "session_id": session, "cwd": root, "prompt": "", "tool_name": "Write", "tool_input": input });
        let mut command = Command::new(hook_binary(hook)?);
        // The user's settings and server have no part in this.
        command
            .env_clear()
            .env("HOME", root)
            .env("PATH", env.get(Var::Path).unwrap_or_default())
            .current_dir(root);
        let output = process::run(
            &mut command,
            payload.to_string().as_bytes(),
            Limits {
                timeout: Some(Duration::from_secs(10)),
                output: 1 << 16,
            },
        )?;
        ensure!(
            output.success() && output.stderr.is_empty(),
            "{} failed: {}",
            hook.binary(),
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    };
    for hook in [Hook::SessionStart, Hook::UserPrompt, Hook::PreTool] {
        fire(hook, "first")?;
    }
    ensure!(
        fire(Hook::PreTool, "second")?.contains("\"deny\""),
        "pre-tool let a second agent write a locked file"
    );
    [
        Hook::PostTool,
        Hook::TrackFile,
        Hook::Stop,
        Hook::SessionEnd,
    ]
    .into_iter()
    .try_for_each(|hook| fire(hook, "first").map(drop))
}
