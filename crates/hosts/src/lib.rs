//! All that differs by host, behind the trait [`Adapter`].
//!
//! Each host has a folder. The other modules are the host-neutral terms in which the rest of the
//! product talks to one, and the parts that several hosts share.

mod abilities;
mod adapter;
mod answer;
mod claude;
mod codex;
mod event;
mod hook;
mod install;
mod launch;
mod plugin;
mod registry;
mod released;
mod wire;
mod worker;

pub use abilities::Abilities;
pub use adapter::{Adapter, CommandFile, ContextUse, Grant};
pub use answer::{Answer, Decision, Verdict};
pub use event::{
    Action, Change, Event, EventKind, Field, FileEdit, Pause, Payload, Replacement, Source,
    Subagent, ToolCall,
};
pub use hook::Hook;
pub use install::{Finding, Installation, Severity};
pub use launch::{Access, SessionLaunch, SessionOptions, WorkerLaunch};
pub use plugin::{
    MARKETPLACE, MARKETPLACE_FILE, PluginFile, WAKE_TIMEOUT, marketplace, plugin_name,
};
pub use registry::{AnyAdapter, adapter, adapters, detect, find_program, plugin_files};
pub use wire::event_names;
pub use worker::{Activity, WorkerError, WorkerStream, progress_line};
