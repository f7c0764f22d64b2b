//! The list of hosts, and the questions that go to all of them.

// `enum_dispatch` repeats the trait's signatures here, so this file imports all their types.
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::copilot::Copilot;
use crate::gemini::Gemini;
use crate::launcher::Launcher;
use crate::opencode::OpenCode;
use crate::pi::Pi;
use crate::unsupported::{self, UNKNOWN_HOST};
use anyhow::Result;
use enum_dispatch::enum_dispatch;
use maestro_core::{CallId, Context, Env, Error, Host, HostProcess, ProcessId, Role, Var};
use serde_json::Value;

use crate::abilities::Abilities;
use crate::adapter::Grant;
use crate::adapter::{Adapter, CommandFile, ContextUse};
use crate::answer::Answer;
use crate::claude::Claude;
use crate::codex::Codex;
use crate::event::{Action, Event, Field, Payload, ToolCall};
use crate::hook::Hook;
use crate::install::{Finding, Installation};
use crate::launch::SessionOptions;
use crate::launch::{SessionLaunch, WorkerLaunch};
use crate::plugin::{PluginFile, shared_files};
use crate::worker::{Activity, WorkerStream};

/// Any host's [`Adapter`].
///
/// This is an enum because a trait object would link every method into every hook, the installers
/// among them.
#[enum_dispatch(Adapter)]
#[derive(Clone, Copy)]
pub enum AnyAdapter {
    Claude,
    Codex,
    Copilot,
    OpenCode,
    Gemini,
    Pi,
}

/// The [`Launcher`] of any host that has one.
#[enum_dispatch(Launcher)]
#[derive(Clone, Copy)]
pub enum AnyLauncher {
    Claude,
    Codex,
}

/// The adapter of a host.
pub fn adapter(host: Host) -> AnyAdapter {
    match host {
        Host::Claude => Claude.into(),
        Host::Codex => Codex.into(),
        Host::Copilot => Copilot.into(),
        Host::OpenCode => OpenCode.into(),
        Host::Gemini => Gemini.into(),
        Host::Pi => Pi.into(),
    }
}

/// The launcher of a host. It is an error if we cannot start that one.
pub fn launcher(host: Host) -> maestro_core::Result<AnyLauncher> {
    match host {
        Host::Claude => Ok(Claude.into()),
        Host::Codex => Ok(Codex.into()),
        Host::Copilot | Host::OpenCode | Host::Gemini | Host::Pi => Err(Error::Plan(format!(
            "workers cannot run on {host}; set `runs.host`, or the task's `host`, to claude or codex"
        ))),
    }
}

/// The adapters of all hosts.
pub fn adapters() -> impl Iterator<Item = AnyAdapter> {
    Host::ALL.iter().copied().map(adapter)
}

/// The host that has sent a payload.
pub enum Sender {
    Supported(Host),
    /// It has this name in a sentence.
    Unsupported(&'static str),
}

/// Tells which host sent a payload, for a hook that was started without `--host`.
pub fn detect(payload: &Payload, env: &Env) -> Sender {
    if let Some(name) = unsupported::recognise(payload) {
        return Sender::Unsupported(name);
    }

    // Copilot CLI's signs are the weakest, so the later hosts are asked first.
    let mut hosts = Host::ALL.iter().rev();
    if let Some(host) = hosts.find(|host| adapter(**host).recognises(payload, env)) {
        return Sender::Supported(*host);
    }

    // Those that imitate Claude Code add a time, and do not set all of its variables.
    if !payload.get("timestamp").is_null() && env.get(Var::ClaudePid).is_none() {
        return Sender::Unsupported(UNKNOWN_HOST);
    }
    Sender::Supported(Host::default())
}

/// Finds the program of a host on which a worker is to run.
pub fn find_program(env: &Env, host: Host) -> maestro_core::Result<PathBuf> {
    launcher(host)?;
    adapter(host).find_program(env)
}

/// Every generated file of a plugin, for all hosts.
pub fn plugin_files(role: Role) -> Vec<PluginFile> {
    let mut files = shared_files(role);
    for adapter in adapters() {
        files.extend(adapter.plugin_files(role));
    }
    files
}
