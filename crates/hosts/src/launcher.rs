//! The trait of the hosts that we also start: for a manifest's session, or as a run's worker.

use std::process::Command;

use enum_dispatch::enum_dispatch;
use serde_json::Value;

use crate::launch::{SessionLaunch, SessionOptions, WorkerLaunch};
use crate::worker::{Activity, WorkerStream};

/// How to start a host.
#[enum_dispatch]
pub trait Launcher {
    /// Its name in a manifest's `agentTool`.
    fn manifest_name(&self) -> &'static str;

    /// Makes the arguments for a session from a manifest.
    fn session_arguments(&self, launch: &SessionLaunch, options: &SessionOptions) -> Vec<String>;

    /// Adds the arguments for a run's headless worker.
    fn add_worker_arguments(&self, command: &mut Command, launch: &WorkerLaunch);

    /// Reads one line of a headless worker's output.
    fn read_worker_line(&self, stream: &mut WorkerStream, line: &Value) -> Vec<Activity>;

    /// Whether it ends a headless worker by itself after a number of turns.
    fn limits_worker_turns(&self) -> bool;

    /// Whether a headless worker's output shows the calls that a hook denied.
    fn shows_worker_denials(&self) -> bool;
}
