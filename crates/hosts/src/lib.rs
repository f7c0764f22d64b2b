//! All that differs by host, behind the trait [`Adapter`].
//!
//! Each host has a folder. The other modules are the host-neutral terms in which the rest of the
//! product talks to one, and the parts that several hosts share.

mod abilities;
mod adapter;
mod answer;
mod claude;
mod codex;
mod copilot;
mod event;
mod gemini;
mod hook;
mod install;
mod launch;
mod launcher;
mod opencode;
mod pi;
mod plugin;
mod registry;
mod released;
mod settings;
mod shim;
mod tools;
mod unsupported;
mod wire;
mod worker;

pub use abilities::Abilities;
pub use adapter::{Adapter, CommandFile, ContextUse, Grant};
pub use answer::{Answer, Decision, SIGNATURE, Verdict};
pub use event::{
    Action, Change, Event, EventKind, Field, FileEdit, LooseEdit, Pause, Payload, Replacement,
    Source, Subagent, Tolerance, ToolCall,
};
pub use hook::Hook;
pub use install::{Finding, Installation, Severity, retire_plugin, write_if_changed};
pub use launch::{Access, SessionLaunch, SessionOptions, WorkerLaunch};
pub use launcher::Launcher;
pub use plugin::{
    MARKETPLACE, MARKETPLACE_FILE, PluginFile, WAKE_TIMEOUT, marketplace, plugin_name,
};
pub use registry::{
    AnyAdapter, AnyLauncher, Sender, adapter, adapters, detect, find_program, launcher,
    plugin_files,
};
pub use unsupported::{UNKNOWN_HOST, unsupported_session, warn_under_unsupported};
pub use wire::event_names;
pub use worker::{Activity, WorkerError, WorkerStream, progress_line};
