//! The hosts' JSON. Nothing outside this module knows its shape.

mod answer;
mod payload;
mod tools;

pub(crate) use answer::{Decision, render};
pub(crate) use payload::parse;
pub(crate) use tools::{action, with_time_limit};
