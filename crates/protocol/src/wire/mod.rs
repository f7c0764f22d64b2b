//! The hosts' JSON, and all that differs between them. Nothing outside this module knows either.

#[path = "../../../hosts/src/wire/answer.rs"]
mod answer;
mod differences;
#[path = "../../../hosts/src/wire/payload.rs"]
mod payload;
#[path = "../../../hosts/src/wire/tools.rs"]
mod tools;
mod transcript;

pub(crate) use answer::{Decision, render};
pub(crate) use differences::{describe, whereabouts};
pub(crate) use payload::{parse, parse_notification};
pub use tools::Field;
pub(crate) use tools::{action, names, with_time_limit};
pub(crate) use transcript::context_use;
