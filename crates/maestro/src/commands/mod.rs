//! One module for each command, or group of commands.

pub(crate) mod authorship;
pub(crate) mod config;
pub(crate) mod doctor;
pub(crate) mod guard;
pub(crate) mod hooks;
pub(crate) mod init;
pub(crate) mod log;
pub(crate) mod messages;
pub(crate) mod metrics;
pub(crate) mod release;
pub(crate) mod run;
pub(crate) mod session;
pub(crate) mod status;
pub(crate) mod trust;
pub(crate) mod versions;
pub(crate) mod workspace;
