//! The one git caller, and the questions that we ask git.
//!
//! A failure is always an error here. It is never taken for "no" or for "there is none".

mod batch;
mod binary;
pub mod branches;
mod command;
pub mod commits;
pub mod config;
mod dialogue;
pub mod forks;
pub mod history;
pub mod hooks;
mod identity;
pub mod index;
pub mod merge;
mod mirror;
pub mod refs;
mod released;
pub mod search;
pub mod stash;
pub mod status;
pub mod trees;

pub use batch::Batch;
pub use binary::binary_patch;
pub use command::{Git, LOCATION_VARIABLES, is_lock_failure};
pub use identity::Identity;
pub use mirror::{Head, Mirror};
pub use trees::{FileMode, TreeChange, TreeEntry, TreeId};
