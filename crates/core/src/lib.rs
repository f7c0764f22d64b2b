//! What every other crate stands on: the vocabulary, configuration, repository discovery, the
//! process runner, and the store with all its records.

mod checkout;
mod config;
mod context;
mod error;
mod records;
mod reports;
mod runs;
mod store;
mod sys;

pub use checkout::{Checkout, RepoFile};
pub use config::{
    Config, Dialect, Granularity, On, OnError, Problem, RuleSettings, RunStart, Settings, Trust,
    UserCommand, WorkspaceOnly, nearest, parse_duration, parse_toml,
};
pub use context::Context;
pub use error::{Error, IoContext, Result};
pub use records::agent::{Agent, AgentId, Call, CallKind, Host, Mark, Role, Roster, State, Wait};
pub use records::entry::{Entry, Logged};
pub use records::file::{
    Author, Blob, Claim, FileRecord, Line, Lock, Lost, Reader, Readers, Stretch, Work,
};
pub use records::notice::Notice;
pub use records::report::{News, Phase, Report, Reporting};
pub use records::repository::{Allowance, Stasher, Sweeps, Window, Workspace};
pub use records::run::{Plan, Run, Stage, Task, Watch, Worker};
pub use reports::{Reporter, Skipped, role_in};
pub use store::{FORMAT, Locked, OnDuty, Record, Ruling, Sample, Series, Store, Timing, Totals};
pub use sys::digest::Digest;
pub use sys::env::{Env, Var};
pub use sys::liveness::ProcessId;
pub use sys::time::Timestamp;
pub use sys::{fs, process, secrets, text};
