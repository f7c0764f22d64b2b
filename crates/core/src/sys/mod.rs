//! The operating system, and text that comes from outside.

pub(crate) mod digest;
pub(crate) mod env;
pub mod fs;
mod jobs;
pub(crate) mod liveness;
pub mod names;
pub(crate) mod process;
pub(crate) mod process_table;
pub mod secrets;
mod spelling;
mod system;
pub(crate) mod text;
pub(crate) mod time;
