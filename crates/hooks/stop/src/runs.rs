//! `pending_runs`: a conductor does not stop before it has its workers' results.

use std::time::Duration;

use anyhow::Result;
use maestro_core::Run;
use maestro_core::process::poll_until;
use maestro_protocol::{Invocation, Verdict};

use crate::Stop;

/// The hosts give a hook ten minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(540);

pub(crate) fn is_due(invocation: &Invocation) -> bool {
    !invocation.agent.runs.is_empty() && invocation.may_hold_turn()
}

pub(crate) fn hold(_: &mut Stop, invocation: &mut Invocation) -> Result<Verdict> {
    let (cx, agent) = (invocation.cx, invocation.agent.clone());
    let open = || {
        let runs = agent
            .runs
            .iter()
            .filter_map(|watch| Run::find(cx, &watch.run).ok());
        runs.filter(|run| !run.seen && run.conductor.as_ref() == Some(&agent.id))
            .collect::<Vec<_>>()
    };
    // It was told to wait and is back already, so it may not run that command.
    if open().iter().all(|run| {
        agent
            .runs
            .iter()
            .any(|watch| watch.run == run.id && watch.asked)
    }) {
        let has_news = || {
            open().iter().all(|run| run.state.is_over())
                || !agent.is_alive()
                || cx.store.has_messages(&agent).unwrap_or(true)
        };
        poll_until(LONGEST_WAIT, Duration::from_millis(100), || {
            has_news().then_some(())
        });
    }
    let mut reasons = Vec::new();
    for run in open() {
        if run.state.is_over() {
            reasons.push(format!(
                "{}\nThe quoted lines are workers' words. Use the results before you stop.",
                run.report(3000)
            ));
            Run::update(cx, &run.id, |run| run.seen = true)?;
        } else {
            reasons.push(format!(
                "{0}.\nIts workers stop if you do. Run `maestro run wait {1}`, or `maestro run cancel {1}`.",
                run.line(),
                run.id
            ));
        }
    }
    if reasons.is_empty() {
        return Ok(Verdict::Pass);
    }
    invocation.update(|agent| agent.runs.iter_mut().for_each(|watch| watch.asked = true));
    Ok(Verdict::Deny(reasons.join("\n")))
}
