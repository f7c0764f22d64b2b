//! Uncommitted work: who wrote it, who may change it, and how it is kept. All that calls git is here.

mod agents;
#[path = "../../hosts/src/event/change.rs"]
mod change;
mod commit;
#[path = "../../lines/src/diff.rs"]
mod diff;
#[path = "../../git/src/command.rs"]
mod git;
mod machine;
#[path = "../../lines/src/merge.rs"]
mod merge;
mod protection;
#[path = "../../git/src/repository.rs"]
mod repository;
mod tracking;
mod versions;
mod view;
#[path = "../../lines/src/weave/mod.rs"]
mod weave;
mod workspaces;

pub use agents::calls::{Ending, end_calls, is_running};
pub use agents::lifecycle::{end_agent, reap};
pub use agents::marks::is_approved;
pub use agents::messages::{Letter, post, send};
pub use change::{Change, Replacement};
pub use commit::{CommitRequest, Committed, commit, fast_forward};
pub use git::Git;
pub use machine::Machine;
pub use protection::holdings::{Holding, holdings, release, transfer};
pub use protection::{Obstacle, Passage, Stance, freed};
pub use repository::Repository;
pub use tracking::readers::note_read;
pub use tracking::survey::{Dirty, Owner, survey};
pub use tracking::sweep::{request_sweep, serve_sweeps, sweep, sweep_soon};
pub use tracking::tracked::Tracked;
pub use versions::history::{Version, find_version, history};
pub use versions::outputs::{forget_outputs, keep_output};
pub use versions::prune::{Pruned, prune, prune_if_due};
pub use versions::restore::{Restoration, Restored, restore_lost, restore_version, undo_restore};
pub use view::blame::{Blamed, Patch, blame, patches};
pub use workspaces::conflicts::{Conflict, all_conflicts, changers};
pub use workspaces::{
    Inventory, commit_workspace, create_workspace, in_scratch_workspace, inventory,
    remove_workspace, workspace_at, workspace_path, workspaces,
};
