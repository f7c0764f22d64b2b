//! What the store holds. A field that is added must have a default, so that older state still
//! opens.
//!
//! Format 1 writes ids as plain strings, and "none" as an empty one. Such a field is deprecated
//! outside this folder, so that all other code goes through the typed method of the same name.
#![expect(deprecated, reason = "only this folder touches the untyped fields")]

mod agent;
mod branch;
mod call;
mod entry;
mod file;
mod notice;
mod plan;
mod report;
mod repository;
mod run;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::agent::{Agent, Role, Roster, State, UnprotectedHost, Wait, WrittenFile};
pub use self::branch::{CommitOwner, CommittedChange, OperationOwner, OwnBranch};
pub use self::call::{Call, CallKind, Mark};
pub use self::entry::{Entry, EntryKind};
pub use self::file::{
    Author, Blob, Claim, FileRecord, Lock, LostWork, Reader, Readers, SyncedHead, Work,
};
pub use self::notice::Notice;
pub use self::plan::{Plan, Task};
pub use self::report::{Report, ReportKind, ReportedSession, SessionPhase};
pub use self::repository::{
    Allowance, AppliedStash, CommandWindow, ShownRefusal, StagedRemovals, StashOwner, Sweeps,
    Workspace,
};
pub use self::run::{ConductedRun, Run, RunState, Worker};

/// A kind of state that is kept as one small file for each key.
pub trait Record: Serialize + DeserializeOwned {
    /// The store's folder for this kind.
    const FOLDER: &str;
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Reads a string in which format 1 writes "none" as empty.
fn from_stored(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}

/// The reverse of [`from_stored`].
fn to_stored(value: Option<impl AsRef<str>>) -> String {
    match value {
        Some(value) => value.as_ref().to_owned(),
        None => String::new(),
    }
}
