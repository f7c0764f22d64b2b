//! A scratch home with a repository, and scripted agents that call the real hooks in it.

mod answer;
pub mod hosts;
pub mod http;
mod inspect;
mod instead;
pub mod model;
mod process;
mod repo;
mod runs;
pub mod server;
mod session;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::time::Duration;

use maestro_core::Env;
use maestro_core::process::poll_until;
use serde_json::Value;

pub use answer::{Answer, Decision};
pub use instead::INSTEAD;
pub use process::{Output, run, run_with_input};
pub use repo::{TestRepo, plugins};
pub use session::{Session, shell_call, tool_call};

/// Only a test that is stuck waits this long.
const WAIT_LIMIT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub fn project_root() -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.join("../..").canonicalize().unwrap()
}

/// Reads one of this project's own files.
#[track_caller]
pub fn read_project_file(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(project_root().join(path)).unwrap()
}

/// Parses text that has one JSON value on each line.
#[track_caller]
pub fn json_lines(text: &str) -> Vec<Value> {
    let mut values = Vec::new();
    for line in text.lines() {
        values.push(serde_json::from_str(line).unwrap());
    }
    values
}

/// Returns the item of a JSON array whose field `key` is `value`, or null.
#[track_caller]
pub fn find_item(array: &Value, key: &str, value: &str) -> Value {
    let items = array.as_array().unwrap();
    let found = items.iter().find(|item| item[key] == value);
    found.cloned().unwrap_or_default()
}

/// Polls until `ready` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, ready: impl FnMut() -> Option<T>) -> T {
    match poll_until(WAIT_LIMIT, POLL_INTERVAL, ready) {
        Some(value) => value,
        None => panic!("timed out waiting for {what}"),
    }
}

/// Polls until `is_ready` holds.
#[track_caller]
pub fn wait_until(what: &str, mut is_ready: impl FnMut() -> bool) {
    wait_for(what, || if is_ready() { Some(()) } else { None });
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

/// A name as short as `a3` also turns up by chance in ids and temporary folders, so a short one
/// counts only as a whole word.
#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        let is_short_name = part.len() <= 4 && part.chars().all(char::is_alphanumeric);
        let is_there = if is_short_name {
            let mut words = text.split(|c: char| !c.is_alphanumeric());
            words.any(|word| word == *part)
        } else {
            text.contains(part)
        };
        assert!(!is_there, "did not expect {part:?} in:\n{text}");
    }
}

/// One row of a table-driven test. If the test fails while this lives, the row is printed.
pub struct Row(String);

#[must_use]
pub fn row(name: impl Debug) -> Row {
    Row(format!("{name:?}"))
}

impl Drop for Row {
    #[expect(clippy::print_stderr, reason = "it goes with the failure's message")]
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the failing row: {}", self.0);
        }
    }
}

/// Calls `work` for every item at once, each in a thread, and returns the results in order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for item in items {
            threads.push(scope.spawn(|| work(item)));
        }

        let mut results = Vec::new();
        for thread in threads {
            results.push(thread.join().unwrap());
        }
        results
    })
}

/// How often a seeded test repeats: `quick` times, or `long` times under `make soak`.
pub fn rounds(quick: u64, long: u64) -> u64 {
    if Env::capture().named("SOAK").is_some() {
        long
    } else {
        quick
    }
}
