//! What a command says when a host's sandbox is in its way.

use anyhow::{Result, bail};
use maestro_core::{Agent, Context, Env, Liveness, command_name};
use maestro_hosts::{Adapter, Grant, adapters};

/// Says how the user can let this very subcommand run outside the sandbox, if it runs in one.
fn explain_exemption(env: &Env) -> Option<String> {
    let mut arguments = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let typed_name = arguments.next()?;
    let program = command_name::needed_path(env).unwrap_or(typed_name);
    let subcommand = arguments.next()?;

    // The verb is included, so that the user exempts only this one and not the whole group.
    let command = match (subcommand.as_str(), arguments.next()) {
        ("run" | "workspace", Some(verb)) => format!("{program} {subcommand} {verb}"),
        _ => format!("{program} {subcommand}"),
    };
    adapters().find_map(|host| host.explain_grant(env, Grant::Exemption(&command)))
}

/// Words an error, with what the user must grant if a sandbox has caused it.
pub(crate) fn with_remedy(env: &Env, error: &anyhow::Error) -> String {
    let message = format!("{error:#}");

    // Git's errors reach us only as text. The second is what macOS says.
    let is_withheld =
        message.contains("Read-only file system") || message.contains("Operation not permitted");
    match explain_exemption(env) {
        Some(remedy) if is_withheld => format!("{message}\n{remedy}"),
        _ => message,
    }
}

/// A sandbox ends all that a command has started with that command, and keeps it off the network.
pub(crate) fn ensure_may_start_workers(cx: &Context, conductor: Option<&Agent>) -> Result<()> {
    if let Some(remedy) = explain_exemption(&cx.env) {
        bail!("no worker was started, because it could not go on after this command.\n{remedy}");
    }

    let host = conductor.and_then(|agent| agent.process);
    if host.is_some_and(|host| host.liveness() == Liveness::OutOfSight) {
        bail!(
            "no worker was started, because this command runs in a sandbox, where it could not go on. \
             The user must let the command run outside it"
        );
    }
    Ok(())
}
