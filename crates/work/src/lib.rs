//! Uncommitted work: who wrote it, who may change it, and how it is kept. All that calls git is here.

mod blame;
mod calls;
mod change;
mod claims;
mod commit;
mod conflicts;
mod content;
mod diff;
mod git;
mod history;
mod holdings;
mod lifecycle;
mod machine;
mod marks;
mod merge;
mod messages;
mod outputs;
mod protection;
mod prune;
mod readers;
mod renames;
mod repository;
mod restore;
mod rewrite;
mod settle;
mod share;
mod survey;
mod sweep;
mod tracked;
mod weave;
mod workspaces;

pub use blame::{Blamed, Patch, blame, patches};
pub use calls::{Ending, end_calls, is_running};
pub use change::{Change, Replacement};
pub use commit::{CommitRequest, Committed, commit, fast_forward};
pub use conflicts::{Conflict, all_conflicts, changers};
pub use git::Git;
pub use history::{Version, find_version, history};
pub use holdings::{Holding, holdings, release, transfer};
pub use lifecycle::{end_agent, reap};
pub use machine::Machine;
pub use marks::is_approved;
pub use messages::{Letter, post, send};
pub use outputs::{forget_outputs, keep_output};
pub use protection::{Obstacle, Passage, Stance, freed};
pub use prune::{Pruned, prune, prune_if_due};
pub use readers::note_read;
pub use repository::Repository;
pub use restore::{Restoration, Restored, restore_lost, restore_version, undo_restore};
pub use survey::{Dirty, Owner, survey};
pub use sweep::{request_sweep, serve_sweeps, sweep, sweep_soon};
pub use tracked::Tracked;
pub use workspaces::{
    Inventory, commit_workspace, create_workspace, in_scratch_workspace, inventory,
    remove_workspace, workspace_at, workspace_path, workspaces,
};
