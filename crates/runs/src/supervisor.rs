//! One process for each run, with a thread for each worker.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use maestro_core::{Agent, Context, Entry, Logged, Plan, ProcessId, Run, Stage, Timestamp};
use maestro_work::Git;

use crate::schedule::{advance, by_urgency};
use crate::worker;

/// A worker's id, how it ended, and why.
type Ending = (String, (Stage, String));

const TICK: Duration = Duration::from_millis(50);

/// `plugin` is the worker plugin's folder. `stop` says that this process has been told to end.
pub fn supervise(cx: &Context, id: &str, plugin: &Path, stop: &dyn Fn() -> bool) -> Result<()> {
    let head = cx
        .checkout
        .is_repository()
        .then(|| Git::commit(&cx.checkout.root, "HEAD"))
        .transpose()?
        .flatten();
    let is_ours = Run::update(cx, id, |run| {
        let is_free = run.state == Stage::Pending && run.supervisor.is_none();
        if is_free {
            (run.state, run.supervisor, run.base) = (
                Stage::Running,
                Some(ProcessId::current()),
                run.base.take().or(head),
            );
        }
        is_free
    })?;
    if !is_ours {
        return Ok(());
    }
    let plan: Plan = cx
        .store
        .load(id)?
        .context("the run's plan is damaged or gone")?;
    let tasks = by_urgency(&plan.ordered().map_err(|cause| anyhow!(cause))?);
    let (finished, finishes) = mpsc::channel();
    let run = std::thread::scope(|scope| -> Result<Run> {
        let mut endings: Vec<Ending> = Vec::new();
        loop {
            endings.extend(finishes.try_iter());
            let (run, starting) = match step(cx, id, &tasks, &endings, stop) {
                Ok(step) => step,
                // A store that is only busy is no reason to end paid work.
                Err(error)
                    if matches!(error.downcast_ref(), Some(maestro_core::Error::Busy(_))) =>
                {
                    continue;
                }
                Err(error) => return Err(error),
            };
            endings.clear();
            for task in starting {
                let (env, run, plan, finished) =
                    (cx.env.clone(), run.clone(), &plan, finished.clone());
                scope.spawn(move || {
                    finished.send((task.id.clone(), worker::run(env, &run, plan, task, plugin)))
                });
            }
            if run.state.is_over() {
                return Ok(run);
            }
            endings.extend(finishes.recv_timeout(TICK));
        }
    })?;
    run.note(None, run.state.as_str(), &run.line())?;
    cx.store
        .record(&Entry::new(Logged::Run, run.conductor.as_ref()).detail(&run.line()))?;
    crate::prune(cx)
}

fn step<'a>(
    cx: &Context,
    id: &str,
    tasks: &[&'a maestro_core::Task],
    endings: &[Ending],
    stop: &dyn Fn() -> bool,
) -> Result<(Run, Vec<&'a maestro_core::Task>)> {
    let known: Run = cx
        .store
        .load(id)?
        .context("the run's record is damaged or gone")?;
    let locked = cx.store.lock()?;
    let waits = known
        .workers
        .iter()
        .any(|worker| worker.state == Stage::Pending);
    let runs: Vec<Run> = if waits {
        locked.load_all()?
    } else {
        Vec::new()
    };
    let live = runs
        .iter()
        .filter(|run| !run.state.is_over() && run.supervisor.is_some_and(ProcessId::is_running));
    let busy = live
        .flat_map(|run| &run.workers)
        .filter(|worker| worker.state == Stage::Running)
        .count()
        .saturating_sub(endings.len());
    let free =
        usize::try_from(cx.config.settings.max_concurrent_agents.max(1))?.saturating_sub(busy);
    Ok(Run::update(cx, id, |run| {
        for worker in &mut run.workers {
            if let Some((_, (state, cause))) = endings.iter().find(|(id, _)| *id == worker.id) {
                (worker.state, worker.cause, worker.ended, worker.process) = (
                    *state,
                    maestro_core::text::excerpt(cause, 300),
                    Some(Timestamp::now()),
                    None,
                );
            }
        }
        if run.ending.is_none() && (stop() || has_lost_conductor(cx, run)) {
            run.ending = Some(Stage::Cancelled);
        }
        let starting = advance(run, tasks, free, Timestamp::now());
        (run.clone(), starting)
    })?)
}

fn has_lost_conductor(cx: &Context, run: &Run) -> bool {
    let Some(Ok(Some(agent))) = run.conductor.as_ref().map(|id| cx.store.load::<Agent>(id)) else {
        return false;
    };
    // After `/clear`, its successor takes the run over.
    let is_cleared = || {
        cx.store
            .roster()
            .is_ok_and(|roster| roster.cleared.contains(&agent.id))
    };
    !agent.process.is_none_or(ProcessId::is_running) || agent.has_finished() && !is_cleared()
}
