//! Names that only programs written against an earlier release use.

pub use maestro_guard::{CommandSummary as Reading, summarise_command as read_command};
