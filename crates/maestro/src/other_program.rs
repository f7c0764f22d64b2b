//! Living beside another program that is called `maestro`, such as the Maestro server's own CLI.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context as _, Result};
use clap::error::ErrorKind;
use maestro_core::{Digest, Env, Var, command_name, process, text};
use maestro_hosts::Finding;

use crate::ui::SilentExit;

/// The commands that the server's plugin calls as hooks.
const HOOK_COMMANDS: [&str; 6] = [
    "hook",
    "track-file",
    "register",
    "complete",
    "needs-input",
    "resume-working",
];

/// Deals with arguments that are not ours: hands them to the other program, or else says what is
/// wrong with them.
pub(crate) fn handle_usage_error(error: &clap::Error, ours: &clap::Command) -> Result<()> {
    let env = Env::capture();
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let words: Vec<_> = arguments
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let mut operands = words.iter().filter(|word| !word.starts_with('-'));
    let first = operands.next().map(AsRef::as_ref).unwrap_or_default();
    let second = operands.next().map(AsRef::as_ref).unwrap_or_default();

    let subcommand = if first == "session" { second } else { first };
    let is_hook_command = HOOK_COMMANDS.contains(&subcommand);
    let is_unknown_command = error.kind() == ErrorKind::InvalidSubcommand
        || (!first.is_empty() && ours.find_subcommand(first).is_none());
    if error.use_stderr() && is_unknown_command {
        hand_over(&env, &arguments)?;
    }

    // To a host, the usual exit code for this would mean that its event is to be blocked.
    if error.use_stderr() && (is_hook_command || is_in_hook(&env)) {
        error.print()?;
        return Err(SilentExit(1).into());
    }
    error.exit()
}

/// Whether a host runs this command as a hook.
pub(crate) fn is_in_hook(env: &Env) -> bool {
    env.get(Var::PluginRoot).is_some() || env.get(Var::ClaudeProjectDir).is_some()
}

/// Becomes the other program. Returns if there is none, or if that has handed these arguments back.
fn hand_over(env: &Env, arguments: &[OsString]) -> Result<()> {
    let parts: Vec<&[u8]> = arguments
        .iter()
        .map(|word| word.as_encoded_bytes())
        .collect();
    let mark = Digest::of_parts(&parts);
    let has_come_back = env.get(Var::HandedOver) == Some(mark.as_str());
    if has_come_back {
        return Ok(());
    }

    let Some(other) = command_name::find_other(env) else {
        return Ok(());
    };

    let failure = Command::new(&other)
        .args(arguments)
        .env(Var::HandedOver.name(), mark.as_str())
        .exec();
    Err(failure).with_context(|| format!("cannot start {}; check that program", text::path(&other)))
}

/// Says how the two share their name, if there is another program on the PATH.
pub(crate) fn describe(env: &Env) -> Option<Finding> {
    let other = text::path(&command_name::find_other(env)?);
    if command_name::find_shadowing(env).is_none() {
        return Some(Finding::ok(format!(
            "{other} is another program, and gets each command that this one lacks"
        )));
    }

    let ours = process::maestro_path().ok()?;
    Some(Finding::warn(
        format!(
            "`maestro` on your PATH is another program, {other}, so agents are given the full \
             path of this one"
        ),
        format!(
            "To reach both by that name, put {} first on your PATH.",
            text::path(ours.parent()?)
        ),
    ))
}
