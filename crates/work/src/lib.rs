//! Uncommitted work: who wrote it, who may change it, and how it is kept. All that calls git is here.

mod calls;
mod change;
mod claims;
mod content;
mod diff;
mod git;
mod holdings;
mod lifecycle;
mod protection;
mod readers;
mod settle;
mod tracked;
mod weave;

pub use calls::{Ending, end_calls, is_running};
pub use change::{Change, Replacement};
pub use git::Git;
pub use holdings::{Holding, holdings, release, transfer};
pub use lifecycle::{end_agent, reap};
pub use protection::{Obstacle, Passage, Stance, freed};
pub use readers::note_read;
pub use tracked::Tracked;
