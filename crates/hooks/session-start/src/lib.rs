//! When a session or a subagent starts: clear up after the dead, and say who else is here.

mod briefing;

use std::time::Duration;

use anyhow::Result;
use maestro_core::{Agent, Problem, Reporter, Roster, Run, UserCommand, Var};
use maestro_protocol::{Handler, Hook, Invocation, Kind, Rule, Source, Verdict};

pub struct SessionStart;

impl Handler for SessionStart {
    const HOOK: Hook = Hook::SessionStart;
    const RULES: &[Rule<Self>] = &[
        Rule::standard(
            "agent_cleanup",
            100,
            |invocation| invocation.agent.parent.is_none(),
            clear_up,
        ),
        Rule::standard(
            "work_saving",
            90,
            |invocation| invocation.agent.parent.is_none(),
            save_work,
        )
        .always(),
        Rule::standard(
            "server_report",
            85,
            |invocation| invocation.agent.parent.is_none(),
            report,
        )
        .always(),
        Rule::standard("briefing", 80, |_| true, briefing::brief),
    ];

    fn commands(invocation: &Invocation) -> (Vec<UserCommand>, Vec<Problem>) {
        maestro_commands::declared(invocation.cx)
    }

    fn begin(_: &mut Invocation) -> Result<Self> {
        Ok(Self)
    }
}

fn clear_up(_: &mut SessionStart, invocation: &mut Invocation) -> Result<Verdict> {
    if invocation.event.kind == Kind::SessionStart(Source::Clear) {
        succeed(invocation)?;
    }
    let cx = invocation.cx;
    maestro_work::reap(cx)?;
    for run in Run::all(cx)?
        .into_iter()
        .filter(|run| run.interrupted && !run.seen && cx.env.get(Var::Worker).is_none())
    {
        let text = format!(
            "{} was interrupted, and its workers have been ended: {}. `maestro run resume {0}` runs what is not done.",
            run.id,
            run.line()
        );
        invocation.tell(text.clone());
        invocation.tell_user(text);
        Run::update(cx, &run.id, |run| run.seen = true)?;
    }
    Ok(Verdict::Pass)
}

/// What is uncommitted now, a person's own work too, is saved before the agent can harm it.
fn save_work(_: &mut SessionStart, invocation: &mut Invocation) -> Result<Verdict> {
    maestro_work::sweep_soon(invocation.cx)?;
    Ok(Verdict::Pass)
}

fn report(_: &mut SessionStart, invocation: &mut Invocation) -> Result<Verdict> {
    // Well inside the host's 5 s, which the other rules need too.
    const PATIENCE: Duration = Duration::from_secs(2);
    Reporter::retry(invocation.cx)?;
    if matches!(
        invocation.event.kind,
        Kind::SessionStart(Source::Startup | Source::Resume)
    ) {
        invocation.report(|reporter| reporter.start(invocation.agent.role), PATIENCE)?;
    }
    Ok(Verdict::Pass)
}

/// `/clear` gives the same terminal a new session id. Its name, work and mail go along.
fn succeed(invocation: &mut Invocation) -> Result<()> {
    let (cx, me) = (invocation.cx, invocation.agent.clone());
    let roster: Roster = cx.store.load(Roster::KEY)?.unwrap_or_default();
    let mut cleared = roster
        .cleared
        .iter()
        .filter_map(|id| cx.store.load::<Agent>(id).ok().flatten());
    let Some(former) = cleared.find(|former| former.process == me.process && former.id != me.id)
    else {
        return Ok(());
    };
    maestro_work::transfer(cx, &former.id, &me.id)?;
    for run in former
        .runs
        .iter()
        .filter_map(|watch| Run::find(cx, &watch.run).ok())
    {
        Run::update(cx, &run.id, |run| run.conductor = Some(me.id.clone()))?;
    }
    cx.store.update(Roster::KEY, |roster: &mut Roster| {
        roster.cleared.retain(|id| *id != former.id)
    })?;
    cx.store
        .unread(&former)?
        .iter()
        .try_for_each(|(notice, _)| cx.store.notify(&me.id, notice))?;
    invocation.update(|agent| {
        (agent.name, agent.folder, agent.runs) = (former.name, former.folder, former.runs)
    });
    invocation.save(&cx.store.lock()?)
}
