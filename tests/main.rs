//! Tests through the real binaries and real git. Those under `hosts` drive the real hosts too.
#![expect(
    clippy::unwrap_used,
    unreachable_pub,
    reason = "a test's helpers fail by panicking, and are not an interface"
)]

mod support;

mod agents;
mod approvals;
mod bad_input;
mod cli;
mod codex;
mod commands;
mod config;
mod dispatch;
mod faults;
mod formats;
mod guard;
mod hosts;
mod init;
mod locks;
mod manual;
mod metrics;
mod names;
mod neighbours;
mod other_program;
mod oversight;
mod project;
mod released;
mod runs;
mod server;
mod snapshots;
mod unsupported;
mod work;
mod workflow;
mod workspaces;
