//! The hosts' JSON. Nothing outside this module knows its shape.

mod answer;
mod payload;
mod tools;
mod transcript;

pub(crate) use answer::{Decision, render};
pub(crate) use payload::parse;
pub use tools::Field;
pub(crate) use tools::{action, names, with_time_limit};
pub(crate) use transcript::context_use;

use maestro_commands::Occasion;
use maestro_core::{Context, Host};

use crate::Event;

/// Adds what users' scripts expect of this host on an event without a tool.
pub(crate) fn describe(event: &Event, occasion: Occasion, cx: &Context) -> Occasion {
    let occasion = occasion.about(event.variety.iter().cloned().collect());
    if event.host != Host::Codex {
        return occasion;
    }
    let home = cx.env.codex_home().unwrap_or_default();
    occasion
        .with_variable("CODEX_PROJECT_DIR", &cx.checkout.root.to_string_lossy())
        .with_variable("CODEX_HOME", &home.to_string_lossy())
        .with_variable("CODEX_SESSION_ID", event.session.as_str())
}
