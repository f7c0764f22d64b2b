//! Decides which workers start next. These functions are pure.

use std::cmp::Reverse;
use std::collections::HashMap;

use maestro_core::{Run, RunState, Task, Timestamp, Worker};

/// Sorts the tasks so that those with the longest chain of others waiting on them come first.
///
/// `ordered` has each task after those that it needs.
pub(crate) fn by_urgency<'a>(ordered: &[&'a Task]) -> Vec<&'a Task> {
    let mut chain_lengths: HashMap<&str, usize> = HashMap::new();
    for task in ordered.iter().rev() {
        let own_length = chain_lengths.get(task.id.as_str()).copied().unwrap_or(0);
        for need in &task.needs {
            let length = chain_lengths.entry(need).or_default();
            *length = (own_length + 1).max(*length);
        }
    }

    let mut tasks = ordered.to_vec();
    tasks.sort_by_key(|task| Reverse(chain_lengths.get(task.id.as_str())));
    tasks
}

/// Moves the run on, and returns the tasks whose workers are to start now.
pub(crate) fn advance<'a>(
    run: &mut Run,
    tasks: &[&'a Task],
    free_slots: usize,
    now: Timestamp,
) -> Vec<&'a Task> {
    let is_ending = run.ending.is_some();
    let mut starting = Vec::new();
    for &task in tasks {
        let needed: Vec<&Worker> = task
            .needs
            .iter()
            .filter_map(|need| run.worker(need))
            .collect();
        let is_ready = needed.iter().all(|need| need.state == RunState::Done);
        let failed_need = needed
            .iter()
            .find(|need| need.state.is_over() && need.state != RunState::Done);
        let obstacle =
            failed_need.map(|need| format!("it needs {}, which is {}", need.id, need.state));

        let Some(worker) = run.worker_mut(&task.id) else {
            continue;
        };
        if worker.state != RunState::Pending {
            continue;
        }
        if is_ending {
            worker.state = RunState::Cancelled;
            worker.cause = "the run ended first".to_owned();
        } else if let Some(cause) = obstacle {
            worker.state = RunState::Failed;
            worker.cause = cause;
        } else if is_ready && starting.len() < free_slots {
            worker.state = RunState::Running;
            worker.started = Some(now);
            starting.push(task);
        }
    }

    if run.workers.iter().all(|worker| worker.state.is_over()) {
        let are_all_done = run.count(RunState::Done) == run.workers.len();
        run.state = if are_all_done {
            RunState::Done
        } else {
            run.ending.unwrap_or(RunState::Failed)
        };
        run.ended = Some(now);
    }
    starting
}

#[cfg(test)]
mod tests {
    use maestro_core::RunId;

    use super::*;

    fn task(id: &str, needs: &[&str]) -> Task {
        Task {
            id: id.to_owned(),
            needs: needs.iter().map(|need| (*need).to_owned()).collect(),
            ..Task::default()
        }
    }

    fn run_of(tasks: &[&Task]) -> Run {
        let workers = tasks.iter().map(|task| Worker::new(&task.id)).collect();
        Run::new(RunId::new("R1"), "/app".into(), workers)
    }

    #[test]
    fn the_only_slot_goes_to_the_task_that_others_wait_for() {
        let [alone, first, second] = [task("A", &[]), task("B", &[]), task("C", &["B"])];
        let tasks = by_urgency(&[&alone, &first, &second]);

        let starting = advance(&mut run_of(&tasks), &tasks, 1, Timestamp(0));

        assert_eq!(starting, [&first]);
    }

    #[test]
    fn a_failure_fails_the_tasks_that_need_it_and_ends_the_run() {
        let tasks = [&task("A", &[]), &task("B", &["A"])];
        let mut run = run_of(&tasks);
        run.workers[0].state = RunState::Failed;

        advance(&mut run, &tasks, 5, Timestamp(0));

        assert_eq!(run.workers[1].cause, "it needs A, which is failed");
        assert_eq!(run.state, RunState::Failed);
    }
}
