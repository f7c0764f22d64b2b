//! `agent_cleanup`: what cleared sessions, dead agents and interrupted runs have left.

use anyhow::Result;
use maestro_core::{Agent, Var, runs};
use maestro_hosts::{EventKind, Source};
use maestro_protocol::chain::{Outcome, Request};

pub(crate) fn clear_up(request: &Request) -> Result<Outcome> {
    let cx = request.cx;
    let mut outcome = Outcome::pass();
    let is_fresh = request.event.kind == EventKind::SessionStart(Source::Startup);
    if request.event.kind == EventKind::SessionStart(Source::Clear)
        || (is_fresh && request.may_be_hidden_clear())
    {
        outcome = take_over_cleared_session(request)?;
    }
    maestro_work::reap(cx)?;

    let is_worker = cx.env.get(Var::Worker).is_some();
    for run in runs::recover_all(cx)? {
        if !run.interrupted || run.seen || is_worker {
            continue;
        }
        let id = run.id();
        let text = format!(
            "{id} was interrupted, and its workers have been ended: {}. \
             `maestro run resume {id}` runs what is not done.",
            run.line()
        );
        outcome.advise(text.clone());
        outcome.tell_user(text);
        runs::mark_seen(cx, &id)?;
    }
    Ok(outcome)
}

/// Moves the name, task, work, runs and mail of the session before a `/clear` to this one, which is the
/// same terminal under a new id.
fn take_over_cleared_session(request: &Request) -> Result<Outcome> {
    let Request { cx, agent: me, .. } = request;
    let mut outcome = Outcome::pass();

    let cleared: Vec<Agent> = cx.store.load_many(&cx.store.roster()?.cleared)?;
    let is_predecessor = |agent: &Agent| agent.process == me.process && agent.id != me.id;
    let Some(former) = cleared.into_iter().find(is_predecessor) else {
        return Ok(outcome);
    };

    maestro_work::transfer(cx, &former.id, &me.id)?;
    for run in runs::list_conducted(cx, &former)? {
        runs::update(cx, &run.id(), |run| run.conductor = Some(me.id.clone()))?;
    }
    cx.store.lock()?.update_roster(|roster| {
        roster.cleared.retain(|id| *id != former.id);
    })?;
    for (notice, _) in cx.store.unread(&former)? {
        cx.store.notify(&me.id, &notice)?;
    }

    // This is saved now, because the briefing uses the name.
    outcome.update_agent(move |agent| {
        agent.name = former.name;
        agent.task = former.task;
        agent.started = former.started;
        agent.former_ids = former.former_ids;
        agent.former_ids.push(former.id);
        agent.folder = former.folder;
        agent.runs = former.runs;
    });
    outcome.save_agent(request, &cx.store.lock()?)?;
    Ok(outcome)
}
