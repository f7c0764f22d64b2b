//! A scratch home with a repository, and scripted agents that call the real hooks in it.

pub mod hosts;
pub mod http;
pub mod model;
mod repo;
mod runs;
pub mod server;
mod session;

use std::time::Duration;

pub use repo::{Ran, TestRepo, plugins, project_root};
pub use session::{Answer, Session};

/// Polls until `ready` gives a value, and fails the test if that takes a minute.
#[track_caller]
pub fn wait_for<T>(what: &str, ready: impl FnMut() -> Option<T>) -> T {
    let value = maestro_core::process::poll_until(
        Duration::from_secs(60),
        Duration::from_millis(20),
        ready,
    );
    value.unwrap_or_else(|| panic!("timed out waiting for {what}"))
}

#[track_caller]
pub fn wait_until(what: &str, mut ready: impl FnMut() -> bool) {
    wait_for(what, || ready().then_some(()));
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

/// How often a seeded test repeats: `quick` times, or `long` times under `make soak`.
pub fn rounds(quick: u64, long: u64) -> u64 {
    if maestro_core::Env::capture().named("SOAK").is_some() {
        long
    } else {
        quick
    }
}
