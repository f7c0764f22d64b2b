//! Uncommitted work: who wrote it, who may change it, and how it is kept.
//!
//! Every folder stands on `tracking`, which keeps a file's record in step with the disk and HEAD.

mod agents;
mod commit;
mod machine;
mod protection;
mod released;
mod sweeper;
mod tracking;
mod versions;
mod view;
pub mod workspaces;

pub use agents::caller::identify_caller;
pub use agents::calls::{CallEnd, end_calls};
pub use agents::inbox::{ReceivedMessage, SentMessage, receive_messages, sent_messages};
pub use agents::lifecycle::{end_agent, reap};
pub use agents::marks::is_approved;
pub use agents::messages::{Message, leave_for_hook, post, send};
pub use commit::{
    CommitOptions, CommitOutcome, CommitPreview, CommitRequest, FastForward, LeftOut,
    commit_own_lines, fast_forward_checkout, preview_commit,
};
pub use machine::Machine;
pub use protection::check::{ForeignClaim, Protection, check_change, sync_and_check_wait};
pub use protection::holdings::{Holding, release, sync_holdings, transfer};
pub use protection::status::ClaimStatus;
pub use released::*;
pub use sweeper::serve_sweeps;
pub use tracking::disk::sync_with_disk;
pub use tracking::file::{NextWrite, TrackedFile};
pub use tracking::locks::is_running;
pub use tracking::readers::note_read;
pub use tracking::status::{DirtyFile, OtherAuthor, scan_status};
pub use tracking::sweep::{request_sweep, sweep, sweep_soon};
pub use versions::history::{Version, find_version, history};
pub use versions::outputs::{forget_outputs, keep_output};
pub use versions::prune::{LostWorkPolicy, Pruned, prune_if_due, prune_store};
pub use versions::restore::{
    RestoreOutcome, RestoredFile, restore_lost, restore_version, undo_restore,
};
pub use view::blame::{BlamedLine, blame};
pub use view::patches::{Patch, patches};
