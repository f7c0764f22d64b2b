//! The user's own commands: which apply to an event, running them, and what they answer.

mod amux;
mod detached;
mod event;
mod executor;
mod released;
mod reply;
mod scripts;
mod sources;
mod trust;
mod workspace;

pub use amux::AMUX_FILE;
pub use detached::{serve, start_detached};
pub use event::{CommandEvent, ToolUse};
pub use executor::{ShouldStop, execute, run_list};
pub use released::*;
pub use reply::{CommandOutput, Reply};
pub use scripts::scripts_of;
pub use sources::CommandList;
pub use trust::{ProjectFile, files_to_trust};
pub use workspace::run_in_workspace;
