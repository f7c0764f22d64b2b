//! The way of an event through a hook.
//!
//! [`runner`] reads the payload and finds the agent, [`chain`] runs the rules, and [`runner`] gives
//! the host its answer. The other modules are steps that several hooks share.

pub mod calls;
pub mod chain;
pub mod context_use;
mod released;
pub mod reports;
pub mod runner;

pub use released::*;
