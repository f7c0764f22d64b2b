//! Clearing up after a supervisor that died.

use std::time::Duration;

use super::{find, list};
use crate::context::Context;
use crate::error::Result;
use crate::ids::RunId;
use crate::records::{Agent, Entry, EntryKind, Run, RunState, Worker};
use crate::sys::env::Var;
use crate::sys::liveness::ProcessId;
use crate::sys::process::{self, Signal};
use crate::sys::process_table::Process;
use crate::sys::time::Timestamp;

/// How long a supervisor may take to start.
const START_TIMEOUT: Duration = Duration::from_secs(20);

/// Reads a run. If its supervisor has died, kills its workers and records it as interrupted.
pub fn recover(cx: &Context, id: &RunId) -> Result<Run> {
    recover_run(cx, find(cx, id)?)
}

/// Calls [`recover`] for every run here, the oldest first.
pub fn recover_all(cx: &Context) -> Result<Vec<Run>> {
    list(cx)?
        .into_iter()
        .map(|run| recover_run(cx, run))
        .collect()
}

/// Reads the runs that an agent conducts as [`recover`] would leave them, the latest first. Some
/// may have been pruned.
pub fn list_conducted(cx: &Context, conductor: &Agent) -> Result<Vec<Run>> {
    let ids = conductor.runs.iter().map(|conducted| conducted.run());
    let runs: Vec<Run> = cx.store.load_many(ids)?;
    Ok(runs.into_iter().map(as_recovered).collect())
}

fn recover_run(cx: &Context, run: Run) -> Result<Run> {
    if !has_lost_supervisor(&run) || cx.store.is_dry() {
        return Ok(run);
    }

    // Read again: it may have finished between the first read and the look at its supervisor.
    let run = cx.store.load(run.id())?.unwrap_or(run);
    if !has_lost_supervisor(&run) {
        return Ok(run);
    }

    // Killing searches all processes, which is too slow for the lock.
    for worker in &run.workers {
        if worker.state == RunState::Running {
            kill_worker(&run, worker);
        }
    }

    let locked = cx.store.lock()?;
    let mut run = locked.load(run.id())?.unwrap_or(run);
    if !has_lost_supervisor(&run) {
        return Ok(run);
    }
    mark_interrupted(&mut run);
    locked.save(run.id(), &run)?;
    let detail = format!("{} lost its supervisor", run.id());
    locked.record(&Entry::new(EntryKind::Run, None).detail(&detail))?;
    Ok(run)
}

/// The run as [`recover`] would leave it. Nothing is killed or saved.
pub(crate) fn as_recovered(mut run: Run) -> Run {
    if has_lost_supervisor(&run) {
        mark_interrupted(&mut run);
    }
    run
}

fn has_lost_supervisor(run: &Run) -> bool {
    if run.state.is_over() {
        return false;
    }
    match run.supervisor {
        Some(supervisor) => !supervisor.is_running(),
        None => !run.started.is_recent(START_TIMEOUT),
    }
}

fn mark_interrupted(run: &mut Run) {
    let now = Timestamp::now();
    for worker in &mut run.workers {
        if !worker.state.is_over() {
            worker.state = RunState::Cancelled;
            worker.cause = "its supervisor died".to_owned();
            worker.ended = Some(now);
        }
    }

    run.state = run.ending.unwrap_or(RunState::Failed);
    run.interrupted = true;
    run.ended = Some(now);
}

/// Kills a worker's host, and whatever that has started, in whichever process group.
pub fn kill_worker(run: &Run, worker: &Worker) {
    if let Some(host) = worker.process
        && host.is_running()
    {
        // Once the host is gone, only their variables would tell, and macOS hides those of some.
        let mut descendants = Vec::new();
        if host.is_seen_running() {
            descendants = Process::descendants_of(host);
        }

        process::signal_group(host.pid, Signal::KILL);
        for process in descendants
            .iter()
            .filter(|process| process.id != ProcessId::current())
        {
            process.id.signal(Signal::KILL);
        }
    }
    process::kill_with_variable(Var::Out.name(), &run.out(&worker.id));
}
