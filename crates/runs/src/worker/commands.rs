//! The user's `worker_step` and `worker_stop` commands.

use std::time::Duration;

use maestro_commands::{CommandEvent, Reply, run_list, start_detached};
use maestro_core::{Checkout, On, RunState, UserCommand, Var, runs};
use serde_json::{Value, json};

use super::WorkerContext;

/// What the commands want of the worker.
#[derive(PartialEq)]
pub(super) enum WorkerAction {
    GoOn,
    Finish,
}

/// Runs the commands for a worker's event. `facts` is the `worker` object of their input.
pub(super) fn run_commands(job: &WorkerContext, trigger: On, facts: Value) -> WorkerAction {
    let cx = job.cx;
    let commands = cx.config.commands_on(trigger);
    if commands.is_empty() {
        return WorkerAction::GoOn;
    }
    let event = describe_event(job, trigger, facts);
    let (detached, awaited): (Vec<UserCommand>, Vec<UserCommand>) = commands
        .into_iter()
        .partition(|command| command.is_async == Some(true));

    // A worker's last commands run even if the run is ending.
    let should_stop = || trigger == On::WorkerStep && job.is_run_ending();
    let last_reply = run_list(cx, &awaited, &event, &should_stop, |_, _, reply| {
        if let Reply::Failed(problem) | Reply::Unheeded(problem) = reply {
            job.log("warning", problem);
        }
    });

    if !detached.is_empty()
        && let Err(error) = start_detached(cx, detached, event, Duration::ZERO)
    {
        job.log("warning", &format!("{error:#}"));
    }

    match last_reply {
        Some(Reply::FinishWorker) => WorkerAction::Finish,
        Some(Reply::FinishRun) => {
            let finish_run = runs::update(cx, &job.run.id(), |run| {
                run.ending.get_or_insert(RunState::Done);
            });
            if let Err(error) = finish_run {
                job.log("warning", &error.to_string());
            }
            WorkerAction::Finish
        }
        _ => WorkerAction::GoOn,
    }
}

fn describe_event(job: &WorkerContext, trigger: On, mut facts: Value) -> CommandEvent {
    let run_id = job.run.id();
    let tool = facts["tool"].as_str().map(str::to_owned);
    facts["id"] = json!(job.task.id);
    facts["out"] = json!(job.out());

    let payload = json!({ "run": run_id, "worker": facts });
    CommandEvent::new(
        job.cx,
        trigger,
        &Checkout::discover(&job.folder),
        None,
        payload,
    )
    .with_subjects(Vec::from_iter(tool))
    .with_variable(Var::Run.name(), run_id.as_str())
    .with_variable(Var::Worker.name(), &job.task.id)
}
