//! The Maestro server's client. It runs only in the `maestro` command, so no hook waits for a
//! network.

mod client;
mod contract;
mod delivery;
mod dispatch;
mod resolver;
mod sender;

pub use delivery::{Backlog, ReportOutcome, backlogs, report_and_wait};
pub use dispatch::dispatch;
pub use sender::serve;
