//! Authorship, versions, commits and messages.

mod authorship;
mod commit;
mod messages;
mod model;
mod restore;
pub mod store_size;
