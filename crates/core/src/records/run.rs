//! Runs: a plan of tasks, and how far its workers have come.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::agent::words;
use super::is_default;
use crate::{AgentId, Digest, Host, ProcessId, Record, Timestamp, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub id: String,
    pub prompt: String,
    #[serde(default)]
    pub needs: Vec<String>,
    #[serde(default)]
    pub writes: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub host: Option<Host>,
}

/// Apart from its [`Run`], so that what a hook reads stays small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub tasks: Vec<Task>,
}

impl Record for Plan {
    const FOLDER: &str = "plans";
}

impl Plan {
    const MOST_TASKS: usize = 100;
    const LONGEST_PROMPT: usize = 50_000;

    /// The tasks, each after those that it needs; or why the plan is refused.
    pub fn ordered(&self) -> Result<Vec<&Task>, String> {
        match self.tasks.len() {
            0 => return Err("it has no task".to_owned()),
            count if count > Self::MOST_TASKS => {
                return Err(format!(
                    "it has {count} tasks, and {} is the most",
                    Self::MOST_TASKS
                ));
            }
            _ => {}
        }
        let mut ids = HashSet::new();
        for Task {
            id, prompt, needs, ..
        } in &self.tasks
        {
            let is_fit = id.len() <= 32
                && id.starts_with(|c: char| c.is_ascii_alphanumeric())
                && id
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            let unknown = needs
                .iter()
                .find(|need| !self.tasks.iter().any(|task| task.id == **need));
            return Err(match unknown {
                _ if !is_fit => {
                    format!(
                        "the id `{}` is not up to 32 letters, digits, `-` and `_`",
                        text::plain(id)
                    )
                }
                _ if !ids.insert(id.to_lowercase()) => format!("the id {id} is repeated"),
                _ if prompt.trim().is_empty() || prompt.len() > Self::LONGEST_PROMPT => {
                    format!(
                        "the prompt of {id} is empty, or over {} bytes",
                        Self::LONGEST_PROMPT
                    )
                }
                Some(need) => format!("{id} needs {}, which is an unknown task", text::plain(need)),
                None => continue,
            });
        }
        let (mut ordered, mut left): (Vec<&Task>, Vec<&Task>) =
            (Vec::new(), self.tasks.iter().collect());
        while let Some(ready) = left.iter().position(|task| {
            task.needs
                .iter()
                .all(|need| ordered.iter().any(|done| done.id == *need))
        }) {
            ordered.push(left.remove(ready));
        }
        if left.is_empty() {
            Ok(ordered)
        } else {
            Err(format!(
                "there is a cycle among the needs of {}",
                text::list(left.iter().map(|task| &task.id), 8)
            ))
        }
    }

    /// One line for each task.
    pub fn outline(&self) -> String {
        let line = |task: &Task| {
            let after = if task.needs.is_empty() {
                String::new()
            } else {
                format!(", after {}", text::list(&task.needs, 6))
            };
            format!(
                "{} ({}{after}): {}",
                task.id,
                if task.writes { "writes" } else { "reads" },
                text::excerpt(task.prompt.lines().next().unwrap_or_default(), 100)
            )
        };
        let more = self
            .tasks
            .len()
            .checked_sub(10)
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        self.tasks
            .iter()
            .take(10)
            .map(line)
            .chain(more)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

words!(
    /// Of a run, or of one worker.
    Stage { Pending = "pending", Running = "running", Done = "done", Failed = "failed", Cancelled = "cancelled" }
);

impl Stage {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Worker {
    pub id: String,
    pub state: Stage,
    #[serde(skip_serializing_if = "is_default")]
    pub steps: u64,
    /// Only ever the worker's own word.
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
    #[serde(skip_serializing_if = "is_default")]
    pub process: Option<ProcessId>,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    /// Where it left that branch, which goes when it has landed.
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<String>,
}

impl Worker {
    /// `W1 80% processing`.
    pub fn summary(&self) -> String {
        let state = match (self.state, self.percent) {
            (Stage::Pending, _) => "waiting".to_owned(),
            (Stage::Running, Some(percent)) => format!("{percent}% {}", self.phase),
            (Stage::Running, None) => text::count(self.steps as usize, "step"),
            (Stage::Done, _) => "✓ done".to_owned(),
            (state, _) => format!("✗ {state}"),
        };
        format!("{} {}", self.id, state.trim_end())
    }

    pub fn seconds(&self) -> u64 {
        self.started.map_or(0, |started| {
            self.ended
                .unwrap_or_else(Timestamp::now)
                .since(started)
                .as_secs()
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub id: String,
    pub state: Stage,
    pub workers: Vec<Worker>,
    /// Where it was started. Its outputs lie below, the one place that a conductor reads unasked.
    pub folder: PathBuf,
    /// The commit that its workspaces start from.
    pub base: Option<String>,
    /// `None` for a run that was started from a terminal.
    pub conductor: Option<AgentId>,
    pub supervisor: Option<ProcessId>,
    /// When it was started or last resumed.
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// It has been asked to end as this.
    pub ending: Option<Stage>,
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
    pub const HOME: &str = ".maestro/runs";

    pub fn dir(&self) -> PathBuf {
        self.folder.join(Self::HOME).join(&self.id)
    }

    pub fn out(&self, worker: &str) -> PathBuf {
        self.dir().join("workers").join(worker).join("out")
    }

    pub fn result(&self, worker: &str) -> PathBuf {
        self.out(worker).join("result.md")
    }

    /// The name of a worker's workspace.
    pub fn workspace(&self, worker: &str) -> String {
        format!("{}-{worker}", self.id)
    }

    pub fn worker(&self, id: &str) -> Option<&Worker> {
        self.workers.iter().find(|worker| worker.id == id)
    }

    pub fn cost(&self) -> f64 {
        self.workers
            .iter()
            .filter_map(|worker| worker.cost_usd)
            .fold(0.0, |sum, cost| sum + cost)
    }

    /// `R42 — W1 80% processing; W2 ✓ done`. Of many workers, only those that run are named.
    pub fn line(&self) -> String {
        let is_named =
            |worker: &&Worker| self.workers.len() <= 10 || worker.state == Stage::Running;
        let count = |state: &Stage| {
            Some(
                self.workers
                    .iter()
                    .filter(|worker| worker.state == *state && !is_named(worker))
                    .count(),
            )
            .filter(|count| *count > 0)
            .map(|count| format!("{count} {state}"))
        };
        let parts: Vec<String> = self
            .workers
            .iter()
            .filter(is_named)
            .map(Worker::summary)
            .chain(Stage::ALL.iter().filter_map(count))
            .collect();
        format!("{} — {}", self.id, parts.join("; "))
    }
}

/// A conductor's view of one of its runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    pub run: String,
    /// The status line that it was last given, and when.
    pub shown: Option<(Digest, Timestamp)>,
    /// That line was the last.
    pub is_over: bool,
    /// It has been told to wait for the run.
    pub asked: bool,
}
