//! What every other crate stands on: the vocabulary, configuration, repository discovery, the
//! process runner, and the store with all its records.

mod checkout;
pub mod command_name;
mod config;
mod context;
mod error;
pub mod generated;
mod host;
mod ids;
mod named_enum;
mod records;
mod released;
mod reports;
pub mod runs;
mod store;
mod sys;

pub use checkout::{Checkout, RepoFile};
pub use config::{
    Config, Dialect, Glob, Granularity, On, OnError, Problem, RuleSettings, RunStart, Settings,
    Trust, UserCommand, WorkspaceOnly, nearest, parse_duration, parse_toml,
};
pub use context::Context;
pub use error::{Error, IoContext, Result};
pub use host::Host;
pub use ids::{AgentId, CallId, CheckoutId, CommitId, RunId};
pub use maestro_lines::{Line, Stretch};
pub use records::{
    Agent, Allowance, AppliedStash, Author, Blob, Call, CallKind, Claim, CommandWindow,
    CommitOwner, CommittedChange, ConductedRun, Entry, EntryKind, FileRecord, Lock, LostWork, Mark,
    Notice, OperationOwner, OwnBranch, Plan, Reader, Readers, Record, Report, ReportKind,
    ReportedSession, Role, Roster, Run, RunState, SessionPhase, ShownRefusal, StagedRemovals,
    StashOwner, State, Sweeps, SyncedHead, Task, UnprotectedHost, Wait, Work, Worker, Workspace,
    WrittenFile,
};
pub use released::*;
pub use reports::{
    DISPATCH_WAIT, DISPATCHED_EVENTS, Delivery, DispatchMode, DispatchReply, Dispatcher,
    HostProcess, Queued, Reporter, Skipped, launch_config, role_in,
};
pub use store::{
    DecisionKind, FORMAT, Lease, Locked, Sample, Series, Store, StoredObject, Timing, Totals,
};
pub use sys::digest::Digest;
pub use sys::env::{Env, Var};
pub use sys::liveness::{Liveness, ProcessId};
pub use sys::process_table::{Listeners, Process};
pub use sys::time::Timestamp;
pub use sys::{fs, names, secrets};

/// Running programs, and waiting for them.
pub mod process {
    pub use crate::released::process::*;
    pub use crate::sys::process::*;
}

/// Text from outside, made fit for a terminal, a command line or an agent's context.
pub mod text {
    pub use crate::released::text::*;
    pub use crate::sys::text::*;
}
