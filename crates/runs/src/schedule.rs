//! Which workers start next, as pure functions.

use std::collections::HashMap;

use maestro_core::{Run, Stage, Task, Timestamp};

/// The tasks with the longest chain of others waiting on them first. `ordered` has each after its needs.
pub(crate) fn by_urgency<'a>(ordered: &[&'a Task]) -> Vec<&'a Task> {
    let mut chain: HashMap<&str, usize> = HashMap::new();
    for task in ordered.iter().rev() {
        let own = chain.get(task.id.as_str()).copied().unwrap_or(0);
        for need in &task.needs {
            let length = chain.entry(need).or_default();
            *length = (own + 1).max(*length);
        }
    }
    let mut tasks = ordered.to_vec();
    tasks.sort_by_key(|task| std::cmp::Reverse(chain.get(task.id.as_str())));
    tasks
}

/// Moves the run on, and returns the tasks whose workers are to start in the `free` slots.
pub(crate) fn advance<'a>(
    run: &mut Run,
    tasks: &[&'a Task],
    free: usize,
    now: Timestamp,
) -> Vec<&'a Task> {
    let mut starting = Vec::new();
    for &task in tasks {
        let needs = || task.needs.iter().filter_map(|need| run.worker(need));
        let broken = needs()
            .find(|need| need.state.is_over() && need.state != Stage::Done)
            .map(|need| format!("it needs {}, which is {}", need.id, need.state));
        let is_ready = needs().all(|need| need.state == Stage::Done);
        let Some(worker) = run
            .workers
            .iter_mut()
            .find(|worker| worker.id == task.id && worker.state == Stage::Pending)
        else {
            continue;
        };
        match broken {
            _ if run.ending.is_some() => {
                (worker.state, worker.cause) = (Stage::Cancelled, "the run ended first".to_owned())
            }
            Some(cause) => (worker.state, worker.cause) = (Stage::Failed, cause),
            None if is_ready && starting.len() < free => {
                (worker.state, worker.started) = (Stage::Running, Some(now));
                starting.push(task);
            }
            None => {}
        }
    }
    if run.workers.iter().all(|worker| worker.state.is_over()) {
        let all_done = run.workers.iter().all(|worker| worker.state == Stage::Done);
        (run.state, run.ended) = (
            if all_done {
                Stage::Done
            } else {
                run.ending.unwrap_or(Stage::Failed)
            },
            Some(now),
        );
    }
    starting
}
