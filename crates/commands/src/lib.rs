//! The user's own commands: which apply to an event, running them, and what they answer.

mod amux;
mod codex;
mod detached;
mod executor;
mod occasion;
mod reply;
mod scripts;
mod workspace;

pub use amux::{AMUX_FILE, amux_commands, declared};
pub use codex::{CODEX_FILE, codex_commands, codex_files, with_stop_tables};
pub use detached::{serve, start_detached};
pub use executor::{Executed, Stop, execute, run_list};
pub use occasion::Occasion;
pub use reply::Reply;
pub use scripts::scripts_of;
pub use workspace::run_in_workspace;
