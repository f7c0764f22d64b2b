//! Parallel runs: the supervisor of their workers, the commands that steer them, and landing.
//!
//! What hooks need of a run is in `maestro_core::runs`.

mod control;
mod diff;
mod landing;
mod plan_file;
mod pruning;
mod released;
mod schedule;
mod supervisor;
mod worker;

pub use control::{Resumed, cancel, record_progress, recover_or_latest, resume, start};
pub use diff::{DiffForm, diff_of_worker};
pub use landing::{LandedRun, Landing, UnfinishedWorkers, land_run};
pub use plan_file::{parse_json_plan, parse_plan};
pub use pruning::prune;
pub use released::*;
pub use supervisor::supervise_run;
