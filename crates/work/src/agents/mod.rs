//! Agents: who is calling, their tool calls, their messages, and their end.

pub(crate) mod caller;
pub(crate) mod calls;
pub(crate) mod commits;
pub(crate) mod inbox;
pub(crate) mod lifecycle;
pub(crate) mod marks;
pub(crate) mod messages;
pub(crate) mod operations;
pub(crate) mod removals;
mod renames;
pub(crate) mod visits;
pub(crate) mod watch;
