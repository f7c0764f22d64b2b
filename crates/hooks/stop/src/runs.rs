//! `pending_runs`: a conductor does not stop before it has its workers' results.

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Run, process, runs};
use maestro_hosts::Decision;
use maestro_protocol::chain::{Outcome, Request};

/// The hosts give a hook ten minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(540);
const MAX_RESULT_CHARS: usize = 3000;

pub(crate) fn applies(request: &Request) -> bool {
    !request.agent.runs.is_empty() && request.may_hold_turn()
}

pub(crate) fn hold_for_runs(request: &Request) -> Result<Outcome> {
    // An agent that was told to wait and is back already may be unable to run that command, so
    // this hook waits in its place.
    let was_asked = |run: &Run| {
        request
            .agent
            .runs
            .iter()
            .any(|conducted| conducted.run() == run.id() && conducted.asked)
    };
    if unseen_runs(request)?.iter().all(was_asked) {
        // If the store fails, the wait goes on, and the failure is reported after it.
        let is_wait_over = || has_reason_to_answer(request).unwrap_or(false);
        process::wait_until(LONGEST_WAIT, Duration::from_millis(100), is_wait_over);
    }

    let mut outcome = Outcome::pass();
    let mut reasons = Vec::new();
    for run in unseen_runs(request)? {
        let id = run.id();
        if run.state.is_over() {
            reasons.push(format!(
                "{}\nThe quoted lines are workers' words. Use the results before you stop.",
                runs::describe_results(&run, MAX_RESULT_CHARS)
            ));
            outcome.after_chain(move |request| Ok(runs::mark_seen(request.cx, &id)?));
        } else {
            reasons.push(format!(
                "{}.\nIts workers stop if you do. \
                 Run `maestro run wait {id}`, or `maestro run cancel {id}`.",
                run.line()
            ));
        }
    }
    if reasons.is_empty() {
        return Ok(outcome);
    }

    outcome.decision = Decision::Deny(reasons.join("\n"));
    outcome.update_agent(|agent| {
        for conducted in &mut agent.runs {
            conducted.asked = true;
        }
    });
    Ok(outcome)
}

/// Returns the agent's runs whose results it has not been given.
fn unseen_runs(request: &Request) -> Result<Vec<Run>> {
    let mut runs = runs::list_conducted(request.cx, &request.agent)?;
    runs.retain(|run| !run.seen && run.conductor.as_ref() == Some(&request.agent.id));
    Ok(runs)
}

fn has_reason_to_answer(request: &Request) -> Result<bool> {
    let are_runs_over = unseen_runs(request)?.iter().all(|run| run.state.is_over());
    Ok(are_runs_over
        || !request.agent.is_alive()
        || request.cx.store.has_messages(&request.agent)?)
}
