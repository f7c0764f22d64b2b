//! What agents share besides files: processes, ports, temporary files, and issues.

pub(crate) mod ports;
pub(crate) mod processes;
pub(crate) mod temporary;
pub(crate) mod tickets;
