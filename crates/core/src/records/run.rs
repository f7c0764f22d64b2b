//! Runs, and how far their workers have come.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Record, is_default};
use crate::ids::{AgentId, CommitId, RunId};
use crate::named_enum::named_enum;
use crate::sys::digest::Digest;
use crate::sys::liveness::ProcessId;
use crate::sys::text;
use crate::sys::time::Timestamp;

/// With more workers than this, a run's line names only those that are running.
const WORKERS_NAMED: usize = 10;

named_enum! {
    /// The state of a run, or of one worker.
    RunState {
        Pending = "pending",
        Running = "running",
        Done = "done",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

impl RunState {
    /// Whether it has ended, in any way.
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }
}

/// The progress of one task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Worker {
    /// Its task's id.
    pub id: String,
    pub state: RunState,
    #[serde(skip_serializing_if = "is_default")]
    pub steps: u64,
    /// What the worker has reported. It is never estimated.
    #[serde(skip_serializing_if = "is_default")]
    pub percent: Option<u8>,
    #[serde(skip_serializing_if = "is_default")]
    pub phase: String,
    /// In US dollars, where its host tells.
    #[serde(skip_serializing_if = "is_default")]
    pub cost_usd: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub started: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub ended: Option<Timestamp>,
    /// Why it is not done.
    #[serde(skip_serializing_if = "is_default")]
    pub cause: String,
    /// The tool calls that it was denied, each in a few words.
    #[serde(skip_serializing_if = "is_default")]
    pub denied: Vec<String>,
    /// Its host, while that runs.
    #[serde(skip_serializing_if = "is_default")]
    pub process: Option<ProcessId>,
    /// Its workspace's branch.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[deprecated = "use `commit()`"]
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<String>,
}

impl Worker {
    /// A worker that has not started.
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            ..Self::default()
        }
    }

    /// The commit at which it left its branch. The branch is deleted when the work has landed.
    pub fn commit(&self) -> Option<CommitId> {
        self.commit.as_ref().map(CommitId::new)
    }

    pub fn set_commit(&mut self, commit: Option<CommitId>) {
        self.commit = commit.map(String::from);
    }

    /// Describes it in a few words, as in `W1 80% processing`.
    pub fn summary(&self) -> String {
        let state = match (self.state, self.percent) {
            (RunState::Pending, _) => "waiting".to_owned(),
            (RunState::Running, Some(percent)) => format!("{percent}% {}", self.phase),
            (RunState::Running, None) => text::count(self.steps as usize, "step"),
            (RunState::Done, _) if self.denied.is_empty() => "✓ done".to_owned(),
            (RunState::Done, _) => {
                format!("✓ done, {} denied", text::count(self.denied.len(), "call"))
            }
            (RunState::Failed | RunState::Cancelled, _) => format!("✗ {}", self.state),
        };
        format!("{} {}", self.id, state.trim_end())
    }

    /// How long it has run.
    pub fn seconds(&self) -> u64 {
        let Some(started) = self.started else {
            return 0;
        };
        self.ended
            .unwrap_or_else(Timestamp::now)
            .since(started)
            .as_secs()
    }
}

/// One execution of a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    #[deprecated = "use `id()`"]
    pub id: String,
    pub state: RunState,
    pub workers: Vec<Worker>,
    /// Where it was started. Its outputs lie below, where a conductor may read without asking.
    pub folder: PathBuf,
    #[deprecated = "use `base()`"]
    pub base: Option<String>,
    /// `None` for a run that was started from a terminal.
    pub conductor: Option<AgentId>,
    pub supervisor: Option<ProcessId>,
    /// When it was started or last resumed.
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// The state in which it has been asked to end.
    pub ending: Option<RunState>,
    /// Its supervisor died.
    pub interrupted: bool,
    /// Its conductor has been given its results.
    pub seen: bool,
    pub landed: bool,
}

impl Record for Run {
    const FOLDER: &str = "runs";
}

impl Run {
    /// The folder, below the one in which runs start, that has their outputs.
    pub const HOME: &str = ".maestro/runs";

    /// A run that has not started.
    pub fn new(id: RunId, folder: PathBuf, workers: Vec<Worker>) -> Self {
        Self {
            id: id.into(),
            folder,
            workers,
            ..Self::default()
        }
    }

    pub fn id(&self) -> RunId {
        RunId::new(&self.id)
    }

    /// The commit that its workspaces start from.
    pub fn base(&self) -> Option<CommitId> {
        self.base.as_ref().map(CommitId::new)
    }

    pub fn set_base(&mut self, base: Option<CommitId>) {
        self.base = base.map(String::from);
    }

    /// The folder with its events and outputs.
    pub fn dir(&self) -> PathBuf {
        self.folder.join(Self::HOME).join(&self.id)
    }

    /// The file with its events, as lines of JSON.
    pub fn events_file(&self) -> PathBuf {
        self.dir().join("events.jsonl")
    }

    /// A worker's output folder.
    pub fn out(&self, worker: &str) -> PathBuf {
        self.dir().join("workers").join(worker).join("out")
    }

    /// The file with a worker's final answer.
    pub fn result(&self, worker: &str) -> PathBuf {
        self.out(worker).join("result.md")
    }

    /// The name of a worker's workspace.
    pub fn workspace(&self, worker: &str) -> String {
        format!("{}-{worker}", self.id)
    }

    /// Finds a worker by its task's id.
    pub fn worker(&self, id: &str) -> Option<&Worker> {
        self.workers.iter().find(|worker| worker.id == id)
    }

    /// Like [`Self::worker`], to change it.
    pub fn worker_mut(&mut self, id: &str) -> Option<&mut Worker> {
        self.workers.iter_mut().find(|worker| worker.id == id)
    }

    /// Counts its workers in one state.
    pub fn count(&self, state: RunState) -> usize {
        self.workers
            .iter()
            .filter(|worker| worker.state == state)
            .count()
    }

    /// What its workers have cost, in US dollars.
    pub fn cost(&self) -> f64 {
        // `sum` would give -0.0 for no workers.
        let mut total = 0.0;
        for worker in &self.workers {
            total += worker.cost_usd.unwrap_or(0.0);
        }
        total
    }

    /// Describes it in one line, as in `R42 — W1 80% processing; W2 ✓ done`.
    pub fn line(&self) -> String {
        format!("{} — {}", self.id, self.workers_summary())
    }

    /// Describes its workers in one line. Of many, only those that run are named.
    pub fn workers_summary(&self) -> String {
        let names_all = self.workers.len() <= WORKERS_NAMED;

        let mut parts = Vec::new();
        for worker in &self.workers {
            if names_all || worker.state == RunState::Running {
                parts.push(worker.summary());
            }
        }

        for &state in RunState::ALL {
            let count = self.count(state);
            if !names_all && state != RunState::Running && count > 0 {
                parts.push(format!("{count} {state}"));
            }
        }
        parts.join("; ")
    }
}

/// What a conductor has been told of one of its runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConductedRun {
    #[deprecated = "use `run()`"]
    pub run: String,
    /// The status line that it was last given, and when.
    pub shown: Option<(Digest, Timestamp)>,
    /// That line was the last.
    pub is_over: bool,
    /// It has been told to wait for the run.
    pub asked: bool,
}

impl ConductedRun {
    /// A run of which the conductor has been told nothing yet.
    pub fn new(run: RunId) -> Self {
        Self {
            run: run.into(),
            ..Self::default()
        }
    }

    pub fn run(&self) -> RunId {
        RunId::new(&self.run)
    }
}
