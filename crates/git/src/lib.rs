//! The one git caller, and the questions that we ask git.
//!
//! A failure is always an error here. It is never taken for "no" or for "there is none".

mod command;
pub mod config;
pub mod hooks;
pub mod index;
pub mod merge;
pub mod refs;
mod released;
pub mod stash;
pub mod status;
pub mod trees;

pub use command::Git;
pub use trees::{FileMode, TreeChange, TreeEntry, TreeId};
