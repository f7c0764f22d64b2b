//! Runs a worker's host once.

use std::time::{Duration, Instant};

use anyhow::Result;
use maestro_core::process::{self, Limits, Output, Signal};
use maestro_core::{Agent, AgentId, Entry, EntryKind, On, ProcessId, RunState, Worker, runs, text};
use maestro_hosts::{
    Activity, Adapter, AnyAdapter, AnyLauncher, Launcher, WorkerStream, adapter, launcher,
};
use serde_json::{Value, json};

use super::commands::{WorkerAction, run_commands};
use super::{WorkerContext, WorkerEnd, launch};

/// How long a host has to end its session after SIGTERM.
const GRACE_PERIOD: Duration = Duration::from_secs(3);
/// How often the limits are checked.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
const MAX_OUTPUT_BYTES: usize = 64 << 20;

pub(super) struct Attempt {
    pub(super) end: WorkerEnd,
    /// It failed on a temporary API error.
    pub(super) is_worth_retrying: bool,
    pub(super) answer: String,
    pub(super) session: Option<AgentId>,
    /// The calls that it was denied.
    pub(super) denied: Vec<String>,
    pub(super) has_written: bool,
}

/// Runs the host to its end, and adds its cost to `spent_usd`.
pub(super) fn run_attempt(job: &WorkerContext, spent_usd: &mut f64) -> Result<Attempt> {
    let settings = &job.cx.config.settings;
    let host = adapter(job.task.host.unwrap_or(settings.runs_host));
    let budget_usd = (settings.runs_max_cost_usd - *spent_usd).max(0.01);
    let mut command = launch::command(job, host, budget_usd)?;

    let launcher = launcher(host.host())?;
    let mut monitor = Monitor::new(job, launcher);
    let limits = Limits {
        timeout: Some(monitor.timeout.saturating_add(2 * GRACE_PERIOD)),
        output: MAX_OUTPUT_BYTES,
    };
    let output = process::run_watched(&mut command, &[], limits, &mut |pid, stdout| {
        monitor.watch(pid, stdout)
    })?;
    monitor.read_lines(&output.stdout);
    // What the host started in the background must not outlive it.
    runs::kill_worker(job.run, &Worker::new(&job.task.id));

    let Monitor {
        stream, forced_end, ..
    } = monitor;
    if let Some(cost) = stream.cost_usd {
        *spent_usd += cost;
        // Failing to record the cost is no reason to lose the answer.
        let _ = job.update_worker(|worker| *worker.cost_usd.get_or_insert(0.0) += cost);
    }

    let denied = list_denials(job, launcher, &stream);
    let is_temporary_error = stream
        .error
        .as_ref()
        .is_some_and(|error| error.is_temporary);
    Ok(Attempt {
        is_worth_retrying: forced_end.is_none() && is_temporary_error,
        end: forced_end.unwrap_or_else(|| natural_end(job, host, &stream, &output, denied.len())),
        answer: stream.answer,
        session: stream.session,
        denied,
        has_written: stream.has_written,
    })
}

/// Lists the calls that were denied: from the host's output, or else from our journal.
fn list_denials(job: &WorkerContext, host: AnyLauncher, stream: &WorkerStream) -> Vec<String> {
    if host.shows_worker_denials() {
        return stream.denied.clone();
    }

    // A journal that cannot be read is no reason to fail a worker.
    let is_denial = |entry: &Entry| entry.event == EntryKind::Deny && entry.agent == stream.session;
    let entries = job.cx.store.entries(100, is_denial).unwrap_or_default();
    entries
        .iter()
        .map(|entry| text::excerpt(&entry.detail, 120))
        .collect()
}

/// Says how a host that we did not stop has ended.
fn natural_end(
    job: &WorkerContext,
    host: AnyAdapter,
    stream: &WorkerStream,
    output: &Output,
    denials: usize,
) -> WorkerEnd {
    if let Some(error) = &stream.error {
        return WorkerEnd::new(RunState::Failed, &error.message);
    }
    if !output.success() {
        let status = output
            .code()
            .map_or("a signal".to_owned(), |code| code.to_string());
        let stderr = String::from_utf8_lossy(&output.stderr);
        let last_line = stderr.trim().lines().last().unwrap_or_default();
        return WorkerEnd::new(
            RunState::Failed,
            format!("{} exited with {status}: {last_line}", host.host()),
        );
    }
    if denials > 0 && stream.successes == 0 {
        return WorkerEnd::new(
            RunState::Failed,
            "all its tool calls were denied; see runs.allow_tools",
        );
    }

    // Our hooks would have registered its session.
    let abilities = host.abilities();
    if abilities.needs_hook_trust
        && let Some(session) = &stream.session
        && matches!(job.cx.store.load::<Agent>(session), Ok(None))
    {
        let name = abilities.display_name;
        return WorkerEnd::new(
            RunState::Done,
            format!("({name} ran it without our hooks; see `maestro doctor`)"),
        );
    }
    WorkerEnd::new(RunState::Done, "")
}

/// Follows a running host's output, and stops the host when it must end.
struct Monitor<'a> {
    job: &'a WorkerContext<'a>,
    host: AnyLauncher,
    stream: WorkerStream,
    steps: u64,
    timeout: Duration,
    started: Instant,
    last_check: Instant,
    has_recorded_process: bool,
    /// How the worker ends, once we have decided to stop it.
    forced_end: Option<WorkerEnd>,
    terminated_at: Option<Instant>,
}

impl<'a> Monitor<'a> {
    fn new(job: &'a WorkerContext, host: AnyLauncher) -> Self {
        Self {
            job,
            host,
            stream: WorkerStream::default(),
            steps: 0,
            timeout: Duration::from_secs(job.cx.config.settings.runs_timeout_seconds),
            started: Instant::now(),
            last_check: Instant::now(),
            has_recorded_process: false,
            forced_end: None,
            terminated_at: None,
        }
    }

    /// Takes the whole lines out of `stdout`, and returns whether the host is to be killed now.
    fn watch(&mut self, pid: u32, stdout: &mut Vec<u8>) -> bool {
        if !self.has_recorded_process {
            self.has_recorded_process = true;
            self.update_status(|worker| worker.process = Some(ProcessId::of(pid)));
        }

        let whole_lines = stdout
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |end| end + 1);
        for activity in self.read_lines(stdout.drain(..whole_lines).as_slice()) {
            self.record(activity);
        }

        if self.forced_end.is_none() && self.last_check.elapsed() > CHECK_INTERVAL {
            self.last_check = Instant::now();
            self.forced_end = self.check_limits();
        }
        if self.forced_end.is_none() {
            return false;
        }

        let terminated_at = self.terminated_at.get_or_insert_with(|| {
            process::signal_group(pid, Signal::TERM);
            Instant::now()
        });
        terminated_at.elapsed() > GRACE_PERIOD
    }

    fn read_lines(&mut self, bytes: &[u8]) -> Vec<Activity> {
        let mut activities = Vec::new();
        for line in bytes.split(|byte| *byte == b'\n') {
            if let Ok(json) = serde_json::from_slice::<Value>(line) {
                activities.extend(self.host.read_worker_line(&mut self.stream, &json));
            }
        }
        activities
    }

    fn record(&mut self, activity: Activity) {
        match activity {
            Activity::Step { tool, detail } => {
                self.steps += 1;
                self.job.log("step", &format!("{tool} {detail}"));

                let facts = json!({ "tool": tool, "detail": detail, "steps": self.steps });
                if self.forced_end.is_none()
                    && run_commands(self.job, On::WorkerStep, facts) == WorkerAction::Finish
                {
                    self.forced_end = Some(WorkerEnd::new(
                        RunState::Done,
                        "a worker_step command finished it",
                    ));
                }
                self.update_status(|worker| worker.steps += 1);
            }
            Activity::Progress { percent, phase } => self.update_status(|worker| {
                worker.percent = Some(percent);
                worker.phase = text::excerpt(&phase, 40);
            }),
        }
    }

    /// Updates the worker's record. An error is dropped: a stale status is no reason to stop it.
    fn update_status(&self, change: impl FnOnce(&mut Worker)) {
        let _ = self.job.update_worker(change);
    }

    fn check_limits(&self) -> Option<WorkerEnd> {
        if self.job.is_run_ending() {
            return Some(WorkerEnd::new(RunState::Cancelled, "the run ended first"));
        }
        if self.started.elapsed() > self.timeout {
            let seconds = self.timeout.as_secs();
            return Some(WorkerEnd::new(
                RunState::Failed,
                format!("it ran for longer than runs.timeout_seconds ({seconds})"),
            ));
        }

        let max_turns = self.job.cx.config.settings.runs_max_turns;
        if !self.host.limits_worker_turns() && self.steps > max_turns {
            return Some(WorkerEnd::new(
                RunState::Failed,
                "it reached runs.max_turns",
            ));
        }
        None
    }
}
