//! The list of hosts, and the questions that go to all of them.

// `enum_dispatch` repeats the trait's signatures here, so this file imports all their types.
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use enum_dispatch::enum_dispatch;
use maestro_core::{CallId, Context, Env, Host, HostProcess, ProcessId, Role};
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
}

/// The adapter of a host.
pub fn adapter(host: Host) -> AnyAdapter {
    match host {
        Host::Claude => Claude.into(),
        Host::Codex => Codex.into(),
    }
}

/// The adapters of all hosts.
pub fn adapters() -> impl Iterator<Item = AnyAdapter> {
    Host::ALL.iter().copied().map(adapter)
}

/// Tells which host sent a payload, for a hook that was started without `--host`.
pub fn detect(payload: &Payload) -> Host {
    match adapters().find(|adapter| adapter.recognises(payload)) {
        Some(adapter) => adapter.host(),
        None => Host::default(),
    }
}

/// Finds a host's program.
pub fn find_program(env: &Env, host: Host) -> maestro_core::Result<PathBuf> {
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
