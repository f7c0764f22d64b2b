//! What agents share besides files: processes, ports, temporary files, names and numbers.

pub(crate) mod ports;
pub(crate) mod processes;
pub(crate) mod temporary;
pub(crate) mod tickets;
