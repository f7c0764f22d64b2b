//! The supervisor of a run's workers, and landing their work.

mod attempt;
mod hosts;
mod landing;
mod pruning;
mod schedule;
#[path = "../../hosts/src/worker.rs"]
mod stream;
mod supervisor;
mod worker;

pub use landing::{Landed, land};
pub use pruning::prune;
pub use stream::progress_line;
pub use supervisor::supervise;
