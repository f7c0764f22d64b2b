//! Uncommitted work: who wrote it, who may change it, and how it is kept.
//!
//! Every folder stands on `tracking`, which keeps a file's record in step with the disk and HEAD.

mod agents;
mod branch;
mod changes;
mod collisions;
mod commit;
mod failures;
mod machine;
mod neighbours;
mod protection;
mod released;
mod sweeper;
mod tracking;
mod versions;
mod view;
pub mod workspaces;

pub use agents::caller::{find_author, identify_caller, require_own_work};
pub use agents::calls::{CallEnd, end_calls};
pub use agents::commits::{CommitOfAnother, find_commit_of_another, find_own_commit};
pub use agents::inbox::{ReceivedMessage, SentMessage, receive_messages, sent_messages};
pub use agents::lifecycle::{end_agent, reap, transfer};
pub use agents::marks::is_approved;
pub use agents::messages::{Message, leave_for_hook, post, send};
pub use agents::operations::find_operation_owner;
pub use agents::visits::begin_call_elsewhere;
pub use agents::watch::{check_written_files, watch_files};
pub use branch::{BranchOutcome, leave_branch, take_branch};
pub use changes::discard::{TakenBack, discard, discard_since_commit};
pub use changes::finish_interrupted_change;
pub use changes::pull::{Reconcile, SyncOutcome, sync_checkout};
pub use changes::underlay::{FastForward, fast_forward_checkout};
pub use changes::undo::undo_turns;
pub use commit::{
    CommitOptions, CommitOutcome, CommitPreview, CommitRequest, LeftOut, commit_own_lines,
    preview_commit,
};
pub use failures::{Suspect, find_suspect, shows_failure};
pub use machine::Machine;
pub use neighbours::ports::{
    PortNotice, Server, explain_foreign_server, explain_taken_port, local_ports_in, servers,
};
pub use neighbours::processes::{OwnedProcess, describe_process, owners_of};
pub use neighbours::temporary::{claim_temporary_files, find_temporary_owner};
pub use neighbours::tickets::tickets_in;
pub use protection::check::{
    ForeignClaim, Protection, authors_to_spare, check_change, sync_and_check_wait,
};
pub use protection::holdings::{Holding, release, sync_holdings};
pub use protection::status::ClaimStatus;
pub use released::*;
pub use sweeper::serve_sweeps;
pub use tracking::bulk::{describe_unsaved, take_unsaved_warning};
pub use tracking::disk::sync_with_disk;
pub use tracking::file::{NextWrite, TrackedFile};
pub use tracking::ignored::{IgnoredFiles, save_ignored};
pub use tracking::locks::{is_running, was_declined};
pub use tracking::readers::note_read;
pub use tracking::repositories::{context_of, existing_context_of};
pub use tracking::status::{DirtyFile, OtherAuthor, scan_status, scan_status_briefly};
pub use tracking::sweep::{request_sweep, sweep, sweep_soon};
pub use versions::history::{Version, find_content, find_version, history, largest_histories};
pub use versions::outputs::{forget_outputs, keep_output};
pub use versions::prune::{LostWorkPolicy, Pruned, StoreSize, prune_if_due, prune_store};
pub use versions::restore::{
    RestoreOptions, RestoreOutcome, RestoredFile, restore_lost, restore_lost_with, restore_version,
    undo_restore,
};
pub use view::blame::{BlamedLine, blame};
pub use view::folder::remove_old_views;
pub use view::own_branch::{changes_on_branches, own_branch_name, own_branch_name_in};
pub use view::patches::{Patch, patches};
pub use view::since_commit::files_changed_since_commit;
pub use view::staging::{OwnEntry, entry_without_others};
pub use view::trial::{Trial, TrialLines, line_in_view, prepare_trial};
