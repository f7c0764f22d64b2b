//! The way of a call through a hook: stdin, a host-neutral event, the rule chain, a decision, and
//! the host's JSON. Also the table from which the plugins' hook files are made.

mod allowance;
mod arrival;
mod chain;
mod context_use;
mod entry;
#[path = "../../hosts/src/event/mod.rs"]
mod event;
mod faults;
mod invocation;
mod measuring;
mod notices;
mod options;
mod reports;
mod runner;
#[path = "../../hosts/src/plugin/table.rs"]
mod table;
mod user;
mod waking;
mod wire;

pub use chain::{Handler, Outcome, Refusal, Rule, Verdict, rehearse, rules_of};
pub use context_use::context_warning;
pub use event::{Action, Event, FileEdit, Kind, Pause, Source, ToolCall};
pub use invocation::Invocation;
pub use runner::main;
pub use table::{Hook, MARKETPLACE, MARKETPLACE_FILE, generated_files, marketplace, plugin_name};
pub use user::is_detached;
pub use wire::Field;

/// The way in for `fuzz/`.
#[cfg(fuzzing)]
pub fn fuzz_payload(payload: &str) {
    for hook in Hook::ALL {
        drop(wire::parse(payload, hook, None, || "/nowhere".into()));
    }
    drop(wire::parse_notification(payload, || "/nowhere".into()));
    wire::context_use(payload.as_bytes(), Some(1));
}
