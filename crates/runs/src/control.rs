//! Starts, cancels and resumes runs.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use maestro_core::{Agent, Context, Plan, Run, RunId, RunState, process, runs};

const CANCEL_TIMEOUT: Duration = Duration::from_secs(60);

/// Recovers and returns the run with this id, or else the latest.
pub fn recover_or_latest(cx: &Context, id: Option<&RunId>) -> Result<Run> {
    match id {
        Some(id) => Ok(runs::recover(cx, id)?),
        None => runs::recover_all(cx)?
            .pop()
            .context("there is no run here; `maestro run start` starts one"),
    }
}

/// Starts a run for `caller`, or for a person in `current_folder`.
pub fn start(
    cx: &Context,
    plan: &Plan,
    caller: Option<&Agent>,
    current_folder: &Path,
) -> Result<Run> {
    // An agent's workers start where it did, wherever its shell has gone since.
    let folder = match caller {
        Some(agent) if agent.folder.starts_with(&cx.checkout.root) => &agent.folder,
        _ => current_folder,
    };
    let conductor = caller.map(Agent::session);
    Ok(runs::start(
        cx,
        plan,
        folder,
        conductor,
        maestro_hosts::find_program,
    )?)
}

/// Tells a run to stop, and returns it once it has.
pub fn cancel(cx: &Context, id: &RunId) -> Result<Run> {
    runs::update(cx, id, |run| {
        if !run.state.is_over() {
            run.ending.get_or_insert(RunState::Cancelled);
        }
    })?;

    // A store that is busy for a moment is no reason to stop waiting.
    let ended_run = || runs::recover(cx, id).ok().filter(|run| run.state.is_over());
    process::poll_until(CANCEL_TIMEOUT, Duration::from_millis(20), ended_run).with_context(|| {
        format!("{id} has been told to stop, and has not yet; see `maestro run status {id}`")
    })
}

pub enum Resumed {
    Started(Run),
    AlreadyDone(Run),
}

/// Runs again whatever is not done in a run, or in the latest one.
pub fn resume(cx: &Context, id: Option<&RunId>, caller: Option<&Agent>) -> Result<Resumed> {
    // Two callers must not each start a supervisor.
    let _lease = cx.store.wait_for_lease("resume", Duration::from_secs(10))?;
    let run = recover_or_latest(cx, id)?;
    ensure!(
        run.state.is_over(),
        "{} is still running: {}",
        run.id(),
        run.line()
    );

    if run.state == RunState::Done && run.count(RunState::Done) == run.workers.len() {
        return Ok(Resumed::AlreadyDone(run));
    }
    Ok(Resumed::Started(runs::launch(
        cx,
        run,
        caller.map(Agent::session),
    )?))
}

/// Records how far a worker says that it is.
pub fn record_progress(
    cx: &Context,
    id: &RunId,
    worker: &str,
    percent: u8,
    phase: &str,
) -> Result<()> {
    let run = runs::update(cx, id, |run| {
        if let Some(worker) = run.worker_mut(worker) {
            worker.percent = Some(percent);
            worker.phase = phase.to_owned();
        }
        run.clone()
    })?;
    Ok(runs::log_event(
        &run,
        Some(worker),
        "progress",
        &format!("{percent}% {phase}"),
    )?)
}

/// Reads the plan that a run was started with.
pub(crate) fn load_plan(cx: &Context, id: &RunId) -> Result<Plan> {
    cx.store
        .load(id)?
        .context("the run's plan is damaged or gone")
}
