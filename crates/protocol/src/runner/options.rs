//! A hook's few arguments. They are read by hand, because an argument parser would double a hook's
//! size.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use maestro_core::{Env, Host, Role};
use maestro_hosts::{Hook, Payload, Sender, event_names, plugin_name};

#[derive(Debug, Default, PartialEq)]
pub(super) struct Options {
    pub(super) config: Option<PathBuf>,
    role: Option<Role>,
    pub(super) host: Option<Host>,
    /// Waits for a message, instead of running the rules.
    pub(super) wake: bool,
    /// The JSON by which a host without hooks reports the end of a turn.
    pub(super) notification: Option<String>,
    pub(super) help: bool,
    pub(super) version: bool,
}

impl Options {
    pub(super) fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self::default();
        while let Some(argument) = arguments.next() {
            if argument.starts_with('{') {
                options.notification = Some(argument);
                continue;
            }

            let (name, attached_value) = match argument.split_once('=') {
                Some((name, value)) => (name, Some(value.to_owned())),
                None => (argument.as_str(), None),
            };
            let value = || {
                attached_value
                    .or_else(|| arguments.next())
                    .with_context(|| format!("{name} needs a value"))
            };
            let invalid = |cause: String| anyhow!("{name}: {cause}");
            match name {
                "--config" => options.config = Some(value()?.into()),
                "--role" => options.role = Some(value()?.parse().map_err(invalid)?),
                "--host" => options.host = Some(value()?.parse().map_err(invalid)?),
                "--wake" => options.wake = true,
                "--help" | "-h" => options.help = true,
                "--version" | "-V" => options.version = true,
                _ => bail!("unknown argument `{argument}`; see --help"),
            }
        }
        Ok(options)
    }

    /// Returns the host from `--host`, or else the one that the payload shows.
    pub(super) fn sender_of(&self, payload: &Payload, env: &Env) -> Sender {
        match self.host {
            Some(host) => Sender::Supported(host),
            None => maestro_hosts::detect(payload, env),
        }
    }

    /// Returns the role from `--role`, or else that of the plugin in which this binary lies.
    pub(super) fn role(&self) -> Role {
        if let Some(role) = self.role {
            return role;
        }

        // The binary is `PLUGIN/bin/NAME`, or `PLUGIN/VERSION/bin/NAME` in a host's cache.
        let binary = std::env::current_exe().unwrap_or_default();
        let orchestrator = plugin_name(Role::Orchestrator);
        let mut plugin_folders = binary.ancestors().skip(2).take(2);
        if plugin_folders.any(|folder| folder.ends_with(&orchestrator)) {
            Role::Orchestrator
        } else {
            Role::Worker
        }
    }
}

pub(super) fn usage(hook: Hook) -> String {
    let name = hook.binary();
    let events = event_names(hook).join(", ");
    let hosts: Vec<&str> = Host::ALL.iter().map(|host| host.as_str()).collect();
    let hosts = hosts.join("|");
    format!(
        "The Maestro hook for {events}.

Usage: {name} [--config FILE] [--role worker|orchestrator] [--host {hosts}] < payload.json

Reads the host's JSON payload from HOOK_INPUT or stdin, and prints its answer, if it has one.
It always exits 0. MAESTRO_DEBUG=1 traces each rule, and MAESTRO_DISABLE=1 turns it off.

Example: scripts/payload PreToolUse.Write | {name}"
    )
}
