//! Uncommitted work: who wrote it, who may change it, and how it is kept. All that calls git is here.

mod calls;
mod change;
mod claims;
mod content;
mod diff;
mod git;
mod holdings;
mod lifecycle;
mod marks;
mod protection;
mod readers;
mod repository;
mod settle;
mod survey;
mod sweep;
mod tracked;
mod weave;

pub use calls::{Ending, end_calls, is_running};
pub use change::{Change, Replacement};
pub use git::Git;
pub use holdings::{Holding, holdings, release, transfer};
pub use lifecycle::{end_agent, reap};
pub use marks::is_approved;
pub use protection::{Obstacle, Passage, Stance, freed};
pub use readers::note_read;
pub use repository::Repository;
pub use survey::{Dirty, Owner, survey};
pub use sweep::{request_sweep, serve_sweeps, sweep};
pub use tracked::Tracked;
