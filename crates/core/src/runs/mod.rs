//! Starting, finding and recovering runs: the part that hooks need. The `runs` crate does the rest.

mod outputs;
mod recovery;

use std::path::{Path, PathBuf};

pub use self::outputs::{describe_results, log_event, read_answer};
pub(crate) use self::recovery::as_recovered;
pub use self::recovery::{kill_worker, list_conducted, recover, recover_all};
use crate::config::RunStart;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::ids::{AgentId, RunId};
use crate::records::{Agent, ConductedRun, Entry, EntryKind, Plan, Run, RunState, Worker};
use crate::sys::env::{Env, Var};
use crate::sys::time::Timestamp;
use crate::sys::{process, secrets, text};

/// How many of its runs a conductor is kept informed of.
const RUNS_PER_CONDUCTOR: usize = 8;

/// Checks a plan, records its run, and leaves that to a detached supervisor.
///
/// `find_program` finds a host, so that a missing one is an error now and not for each worker.
pub fn start(
    cx: &Context,
    plan: &Plan,
    folder: &Path,
    conductor: Option<&AgentId>,
    find_program: fn(&Env, Host) -> Result<PathBuf>,
) -> Result<Run> {
    plan.ordered().map_err(Error::Plan)?;
    ensure_may_start(cx)?;
    if plan.tasks.iter().any(|task| task.writes) && !cx.checkout.is_repository() {
        return Err(Error::Plan(
            "a task that writes needs a git repository".to_owned(),
        ));
    }
    for task in &plan.tasks {
        find_program(&cx.env, task.host.unwrap_or(cx.config.settings.runs_host))?;
    }

    let run = save_plan(cx, plan.clone(), folder)?;
    launch(cx, run, conductor)
}

/// Saves the plan under a new id, and returns its run.
fn save_plan(cx: &Context, mut plan: Plan, folder: &Path) -> Result<Run> {
    let mut workers = Vec::new();
    for task in &mut plan.tasks {
        task.prompt = secrets::mask_evident(&task.prompt);
        workers.push(Worker::new(&task.id));
    }

    // The counter starts again if the store is deleted, while the outputs of old runs stay.
    let locked = cx.store.lock()?;
    loop {
        let run = Run::new(locked.take_run_id()?, folder.to_owned(), workers.clone());
        if !run.dir().exists() && locked.load::<Run>(run.id())?.is_none() {
            locked.save(run.id(), &plan)?;
            return Ok(run);
        }
    }
}

/// Starts a supervisor for all of a run that is not done.
pub fn launch(cx: &Context, earlier: Run, conductor: Option<&AgentId>) -> Result<Run> {
    ensure_may_start(cx)?;

    let id = earlier.id();
    let workers = earlier.workers.iter().map(reset_unless_done).collect();
    let mut run = Run::new(id.clone(), earlier.folder.clone(), workers);
    run.set_base(earlier.base());
    run.conductor = conductor.cloned();
    run.started = Timestamp::now();
    log_event(&run, None, "pending", "")?;

    let locked = cx.store.lock()?;
    locked.save(&id, &run)?;
    if let Some(conductor) = conductor {
        locked.update(conductor, |agent: &mut Agent| {
            agent.runs.retain(|conducted| conducted.run() != id);
            agent.runs.insert(0, ConductedRun::new(id.clone()));
            agent.runs.truncate(RUNS_PER_CONDUCTOR);
        })?;
    }
    let detail = format!(
        "{id} started, with {}",
        text::count(run.workers.len(), "worker")
    );
    locked.record(&Entry::new(EntryKind::Run, conductor).detail(&detail))?;
    drop(locked);

    process::detach(&run.folder, &["supervise", id.as_str()], &[])?;
    Ok(run)
}

fn reset_unless_done(worker: &Worker) -> Worker {
    if worker.state == RunState::Done {
        return worker.clone();
    }
    Worker {
        cost_usd: worker.cost_usd,
        branch: worker.branch.clone(),
        ..Worker::new(&worker.id)
    }
}

fn ensure_may_start(cx: &Context) -> Result<()> {
    if cx.env.get(Var::Worker).is_some() {
        return Err(Error::Plan("workers never start runs".to_owned()));
    }
    if cx.config.settings.runs_start == RunStart::Off {
        return Err(Error::Plan("runs.start is \"off\"".to_owned()));
    }
    Ok(())
}

/// Reads a run as it is recorded. The case of its id does not matter.
pub fn find(cx: &Context, id: &RunId) -> Result<Run> {
    let run = cx.store.load(id.as_str().to_uppercase())?;
    run.ok_or_else(|| Error::NoRun(id.to_string()))
}

/// Reads all runs here as they are recorded, the oldest first.
pub fn list(cx: &Context) -> Result<Vec<Run>> {
    let mut runs: Vec<Run> = cx.store.load_all()?;
    runs.retain(|run| cx.checkout.is_repository() || run.folder.starts_with(&cx.checkout.root));
    runs.sort_by_key(|run| (run.id().as_str().len(), run.id()));
    Ok(runs)
}

/// Changes a run that exists.
pub fn update<T>(cx: &Context, id: &RunId, change: impl FnOnce(&mut Run) -> T) -> Result<T> {
    let locked = cx.store.lock()?;
    if locked.load::<Run>(id)?.is_none() {
        return Err(Error::NoRun(id.to_string()));
    }
    locked.update(id, change)
}

/// Notes that a run's conductor has been given its results, and so is not held for them.
///
/// If its supervisor has died, its workers are killed first: nobody will look at it again.
pub fn mark_seen(cx: &Context, id: &RunId) -> Result<()> {
    recover(cx, id)?;
    update(cx, id, |run| run.seen = true)
}
