//! Stages a collision through the real hook binaries, in a scratch repository.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use maestro_core::process::{self, Limits};
use maestro_core::{Env, Var};
use maestro_git::Git;
use maestro_hosts::{Finding, Hook};
use serde_json::{Value, json};

use crate::install::hook_binary;

pub(super) fn check(env: &Env) -> Finding {
    match rehearse(env) {
        Ok(()) => Finding::ok("all seven run, and refused a collision in a scratch repository"),
        Err(error) => Finding::fail(
            format!("{error:#}"),
            "Check that git is on PATH, and install Maestro again.",
        ),
    }
}

fn rehearse(env: &Env) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot make a scratch folder")?;
    let root = scratch.path();
    Git::new(root, ["init", "-q"]).run()?;

    for hook in [Hook::SessionStart, Hook::UserPrompt, Hook::PreTool] {
        call_hook(env, root, hook, "first")?;
    }

    let output = call_hook(env, root, Hook::PreTool, "second")?;
    let answer: Value = serde_json::from_slice(&output).unwrap_or_default();
    ensure!(
        answer["hookSpecificOutput"]["permissionDecision"] == "deny",
        "pre-tool let a second agent write a locked file"
    );

    for hook in [
        Hook::PostTool,
        Hook::TrackFile,
        Hook::Stop,
        Hook::SessionEnd,
    ] {
        call_hook(env, root, hook, "first")?;
    }
    Ok(())
}

/// Calls a hook for a session that writes one file, and returns what the hook prints.
fn call_hook(env: &Env, root: &Path, hook: Hook, session: &str) -> Result<Vec<u8>> {
    let payload = json!({
        "session_id": session,
        "cwd": root,
        "prompt": "",
        "tool_name": "Write",
        "tool_input": { "file_path": root.join("file"), "content": session },
    });

    // The user's settings and server have no part in this.
    let mut command = Command::new(hook_binary(hook)?);
    command
        .env_clear()
        .env("HOME", root)
        .env("PATH", env.get(Var::Path).unwrap_or_default())
        .current_dir(root);
    let limits = Limits {
        timeout: Some(Duration::from_secs(10)),
        output: 1 << 16,
    };
    let output = process::run(&mut command, payload.to_string().as_bytes(), limits)?;

    ensure!(
        output.success() && output.stderr.is_empty(),
        "{} failed: {}",
        hook.binary(),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}
