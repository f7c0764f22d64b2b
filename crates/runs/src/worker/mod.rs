//! One worker from start to end: its checkout, its attempts, and what it leaves.

mod attempt;
mod checkout;
mod commands;
mod launch;
mod outputs;
mod subject;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use maestro_core::{
    Context, Env, IoContext, On, Plan, Run, RunState, Task, Worker, process, runs, text,
};
use serde_json::json;

use self::attempt::{Attempt, run_attempt};

/// How a worker ended.
#[derive(Clone)]
pub(crate) struct WorkerEnd {
    pub(crate) state: RunState,
    /// Why, for a person to read. Empty for a worker that simply finished.
    pub(crate) cause: String,
}

impl WorkerEnd {
    fn new(state: RunState, cause: impl Into<String>) -> Self {
        Self {
            state,
            cause: cause.into(),
        }
    }
}

/// One worker's surroundings.
struct WorkerContext<'a> {
    cx: &'a Context,
    run: &'a Run,
    task: &'a Task,
    /// The worker plugin's folder.
    plugin: &'a Path,
    /// Where its host runs.
    folder: PathBuf,
}

impl WorkerContext<'_> {
    fn out(&self) -> PathBuf {
        self.run.out(&self.task.id)
    }

    fn update_worker(&self, change: impl FnOnce(&mut Worker)) -> Result<()> {
        runs::update(self.cx, &self.run.id(), |run| {
            if let Some(worker) = run.worker_mut(&self.task.id) {
                change(worker);
            }
        })?;
        Ok(())
    }

    fn log(&self, event: &str, detail: &str) {
        // The log is for people, and is no reason to fail a worker.
        let _ = runs::log_event(self.run, Some(&self.task.id), event, detail);
    }

    /// Whether the run has been told to end, or has been removed.
    fn is_run_ending(&self) -> bool {
        match self.cx.store.load::<Run>(self.run.id()) {
            Ok(Some(run)) => run.ending.is_some(),
            Ok(None) => true,
            // A store that cannot be read just now is no reason to end paid work.
            Err(_) => false,
        }
    }
}

/// Runs a task's worker, and returns how it ended.
pub(crate) fn run_worker(
    env: Env,
    run: &Run,
    plan: &Plan,
    task: &Task,
    plugin: &Path,
) -> WorkerEnd {
    let cx = match Context::open(env, &run.folder) {
        Ok(cx) => cx,
        Err(error) => return WorkerEnd::new(RunState::Failed, error.to_string()),
    };
    let mut job = WorkerContext {
        cx: &cx,
        run,
        task,
        plugin,
        folder: run.folder.clone(),
    };

    // A panic must not leave the supervisor waiting for ever.
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut job, plan)));
    let end = match result.unwrap_or_else(|_| bail!("the supervisor met a bug")) {
        Ok(end) => end,
        Err(error) if job.is_run_ending() => {
            WorkerEnd::new(RunState::Cancelled, format!("{error:#}"))
        }
        Err(error) => WorkerEnd::new(RunState::Failed, format!("{error:#}")),
    };

    job.log(end.state.as_str(), &end.cause);
    let facts = json!({ "state": end.state, "cause": end.cause, "result": run.result(&task.id) });
    commands::run_commands(&job, On::WorkerStop, facts);
    end
}

fn work(job: &mut WorkerContext, plan: &Plan) -> Result<WorkerEnd> {
    job.log("running", text::first_line(&job.task.prompt));
    let out = job.out();
    std::fs::create_dir_all(&out).at("create", &out)?;

    let mut workspace = None;
    let mut start = None;
    if checkout::needs_workspace(plan, job.task) {
        let entered = checkout::enter_workspace(job)?;
        start = maestro_git::refs::resolve(&entered.path, "HEAD")?;
        workspace = Some(entered);
    }

    let attempt = run_with_retries(job)?;
    job.update_worker(|worker| worker.denied.clone_from(&attempt.denied))?;

    // The work is committed even if the outputs cannot be saved.
    let saved_outputs = outputs::save(job, &attempt);

    let mut commit = None;
    if job.task.writes
        && let Some(workspace) = &workspace
    {
        let was_denied_all = checkout::was_denied_all_changes(job, workspace, &attempt)?;
        commit = checkout::commit_work(job, workspace, &attempt)?;
        if let Some(submodule) = checkout::find_changed_submodule(job, workspace)? {
            let cause = format!(
                "it changed the submodule {}, which a run cannot land; that work is in {}",
                text::plain(&submodule),
                text::path(&workspace.path)
            );
            return Ok(WorkerEnd::new(RunState::Failed, cause));
        }
        // A worker may have made its commits itself.
        if was_denied_all && commit == start && attempt.end.state == RunState::Done {
            let cause = "it changed nothing, and was denied the tools that it asked for";
            return Ok(WorkerEnd::new(RunState::Failed, cause));
        }
    }
    // The commit is only needed once landing has removed the branch, so an error is not fatal.
    let _ = job.update_worker(|worker| worker.set_commit(commit));

    saved_outputs?;
    Ok(attempt.end)
}

/// Runs the host, and again after a temporary API error. Returns the last attempt.
fn run_with_retries(job: &WorkerContext) -> Result<Attempt> {
    let mut spent_usd = 0.0;
    let mut attempt = run_attempt(job, &mut spent_usd)?;
    for retry in 0..job.cx.config.settings.runs_retries {
        if !attempt.is_worth_retrying {
            break;
        }

        let pause = Duration::from_secs(1 << retry.min(6));
        job.log(
            "retry",
            &format!("in {}: {}", text::span(pause), attempt.end.cause),
        );
        if process::wait_until(pause, Duration::from_millis(100), || job.is_run_ending()) {
            attempt.end.state = RunState::Cancelled;
            break;
        }
        attempt = run_attempt(job, &mut spent_usd)?;
    }
    Ok(attempt)
}
