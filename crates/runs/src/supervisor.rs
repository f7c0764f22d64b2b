//! The supervisor: one process for each run, with a thread for each worker.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use maestro_commands::ShouldStop;
use maestro_core::{
    Agent, Context, Entry, EntryKind, Error, Plan, ProcessId, Run, RunId, RunState, Task,
    Timestamp, runs, text,
};
use maestro_git::refs;

use crate::schedule::{advance, by_urgency};
use crate::worker::{WorkerEnd, run_worker};

const TICK: Duration = Duration::from_millis(50);

/// A worker's id, and how it ended.
type FinishedWorker = (String, WorkerEnd);

/// Supervises a run to its end, unless it has a supervisor already.
///
/// `plugin` is the worker plugin's folder. `should_stop` says that this process is to end.
pub fn supervise_run(
    cx: &Context,
    id: &RunId,
    plugin: &Path,
    should_stop: ShouldStop,
) -> Result<()> {
    if !take_charge(cx, id)? {
        return Ok(());
    }
    let plan = crate::control::load_plan(cx, id)?;
    let run = run_workers(cx, id, &plan, plugin, should_stop)?;

    runs::log_event(&run, None, run.state.as_str(), &run.line())?;
    cx.store
        .record(&Entry::new(EntryKind::Run, run.conductor.as_ref()).detail(&run.line()))?;
    crate::pruning::prune(cx)
}

/// Makes this process the run's supervisor, and returns whether it had none.
fn take_charge(cx: &Context, id: &RunId) -> Result<bool> {
    let head = if cx.checkout.is_repository() {
        refs::head(&cx.checkout)?
    } else {
        None
    };

    let has_taken_charge = runs::update(cx, id, |run| {
        if run.state != RunState::Pending || run.supervisor.is_some() {
            return false;
        }
        run.state = RunState::Running;
        run.supervisor = Some(ProcessId::current());
        // A run that is resumed keeps its base.
        run.set_base(run.base().or(head));
        true
    })?;
    Ok(has_taken_charge)
}

fn run_workers(
    cx: &Context,
    id: &RunId,
    plan: &Plan,
    plugin: &Path,
    should_stop: ShouldStop,
) -> Result<Run> {
    let tasks = by_urgency(&plan.ordered().map_err(anyhow::Error::msg)?);
    let (sender, receiver) = mpsc::channel();

    std::thread::scope(|scope| {
        let mut finished: Vec<FinishedWorker> = Vec::new();
        loop {
            finished.extend(receiver.try_iter());
            let (run, starting) = match record_and_advance(cx, id, &tasks, &finished, should_stop) {
                Ok(step) => step,
                // A store that is only busy is no reason to end paid work.
                Err(error) if matches!(error.downcast_ref(), Some(Error::Busy(_))) => continue,
                Err(error) => return Err(error),
            };
            finished.clear();

            for task in starting {
                let env = cx.env.clone();
                let run = run.clone();
                let sender = sender.clone();
                scope.spawn(move || {
                    let end = run_worker(env, &run, plan, task, plugin);
                    sender.send((task.id.clone(), end))
                });
            }

            if run.state.is_over() {
                return Ok(run);
            }
            finished.extend(receiver.recv_timeout(TICK));
        }
    })
}

/// Records the workers that have finished, and returns the run with the tasks to start now.
fn record_and_advance<'a>(
    cx: &Context,
    id: &RunId,
    tasks: &[&'a Task],
    finished: &[FinishedWorker],
    should_stop: ShouldStop,
) -> Result<(Run, Vec<&'a Task>)> {
    // The lock spans counting and taking slots, which all runs share.
    let locked = cx.store.lock()?;
    let run: Run = locked
        .load(id)?
        .context("the run's record is damaged or gone")?;
    let mut free_slots = 0;
    if run.count(RunState::Pending) > 0 {
        let limit = usize::try_from(cx.config.settings.max_concurrent_agents.max(1))?;
        let busy = count_running_workers(cx)?.saturating_sub(finished.len());
        free_slots = limit.saturating_sub(busy);
    }

    let step = runs::update(cx, id, |run| {
        for (worker_id, end) in finished {
            if let Some(worker) = run.worker_mut(worker_id) {
                worker.state = end.state;
                worker.cause = text::excerpt(&end.cause, 300);
                worker.ended = Some(Timestamp::now());
                worker.process = None;
            }
        }
        if run.ending.is_none() && (should_stop() || has_lost_conductor(cx, run)) {
            run.ending = Some(RunState::Cancelled);
        }

        let starting = advance(run, tasks, free_slots, Timestamp::now());
        (run.clone(), starting)
    })?;
    Ok(step)
}

/// Counts the running workers of all runs whose supervisors are alive.
fn count_running_workers(cx: &Context) -> Result<usize> {
    let mut count = 0;
    for run in cx.store.load_all::<Run>()? {
        if !run.state.is_over() && run.supervisor.is_some_and(ProcessId::is_running) {
            count += run.count(RunState::Running);
        }
    }
    Ok(count)
}

/// Whether the run's conductor is known to have gone. In doubt, paid work goes on.
fn has_lost_conductor(cx: &Context, run: &Run) -> bool {
    let Some(id) = &run.conductor else {
        return false;
    };
    let Ok(Some(conductor)) = cx.store.load::<Agent>(id) else {
        return false;
    };
    if conductor
        .process
        .is_some_and(|process| !process.is_running())
    {
        return true;
    }

    // After `/clear`, its successor takes the run over.
    conductor.has_finished()
        && cx
            .store
            .roster()
            .is_ok_and(|roster| !roster.cleared.contains(id))
}
