//! One module for each subcommand, or for a few that belong together.

pub(crate) mod blame;
pub(crate) mod branch;
pub(crate) mod commit;
pub(crate) mod config;
pub(crate) mod diff;
pub(crate) mod dispatch;
pub(crate) mod doctor;
pub(crate) mod gc;
pub(crate) mod guard;
pub(crate) mod history;
pub(crate) mod hooks;
pub(crate) mod init;
pub(crate) mod log;
pub(crate) mod messages;
pub(crate) mod metrics;
pub(crate) mod release;
pub(crate) mod restore;
pub(crate) mod run;
pub(crate) mod session;
pub(crate) mod status;
pub(crate) mod sync;
pub(crate) mod take_back;
pub(crate) mod trial;
pub(crate) mod trust;
pub(crate) mod workspace;
