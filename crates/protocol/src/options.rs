//! A hook's few arguments. Read by hand, because an argument parser would double a hook's size.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use maestro_core::{Host, Role};

use crate::{Hook, plugin_name};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Options {
    pub(crate) config: Option<PathBuf>,
    pub(crate) role: Option<Role>,
    pub(crate) host: Option<Host>,
    /// Waits for a message, instead of running the rules.
    pub(crate) wake: bool,
    /// The JSON that Codex's `notify` adds.
    pub(crate) notification: Option<String>,
    pub(crate) help: bool,
    pub(crate) version: bool,
}

impl Options {
    pub(crate) fn parse(mut args: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self::default();
        while let Some(arg) = args.next() {
            let (name, joined) = arg
                .split_once('=')
                .map_or((arg.as_str(), None), |(name, value)| {
                    (name, Some(value.to_owned()))
                });
            let value = || {
                joined
                    .or_else(|| args.next())
                    .with_context(|| format!("{name} needs a value"))
            };
            match name {
                "--config" => options.config = Some(value()?.into()),
                "--role" => {
                    options.role = Some(
                        value()?
                            .parse()
                            .map_err(|cause| anyhow!("--role: {cause}"))?,
                    )
                }
                "--host" => {
                    options.host = Some(
                        value()?
                            .parse()
                            .map_err(|cause| anyhow!("--host: {cause}"))?,
                    )
                }
                _ if arg.starts_with('{') => options.notification = Some(arg.clone()),
                "--wake" => options.wake = true,
                "--help" | "-h" => options.help = true,
                "--version" | "-V" => options.version = true,
                _ => bail!("unknown argument `{arg}`; see --help"),
            }
        }
        Ok(options)
    }

    /// Without `--role`, that of the plugin in which this binary lies.
    pub(crate) fn role(&self) -> Role {
        let in_orchestrator = || {
            let plugin = plugin_name(Role::Orchestrator);
            std::env::current_exe().is_ok_and(|path| {
                path.ancestors()
                    .skip(2)
                    .take(2)
                    .any(|folder| folder.ends_with(&plugin))
            })
        };
        self.role.unwrap_or_else(|| {
            if in_orchestrator() {
                Role::Orchestrator
            } else {
                Role::Worker
            }
        })
    }
}

pub(crate) fn usage(hook: Hook) -> String {
    let name = hook.binary();
    let events = hook.events().collect::<Vec<_>>().join(", ");
    format!(
        "The Maestro hook for {events}.

Usage: {name} [--config FILE] [--role worker|orchestrator] [--host claude|codex] < payload.json

Reads the host's JSON payload from HOOK_INPUT or stdin, and prints its answer, if it has one.
It always exits 0. MAESTRO_DEBUG=1 traces each rule, and MAESTRO_DISABLE=1 turns it off.

Example: scripts/payload PreToolUse.Write | {name}"
    )
}
