//! An agent that works in another repository than its own gets a record in that one's store too.

use anyhow::Result;
use maestro_core::{Agent, Call, Context, Locked, Notice, Timestamp};

/// Makes the agent known in a store, unless it is.
pub(super) fn introduce(cx: &Context, agent: &Agent) -> Result<()> {
    let locked = cx.store.lock()?;
    match locked.load::<Agent>(&agent.id)? {
        Some(known) if known.process == agent.process && !known.has_finished() => {}
        Some(earlier) => locked.enrol(&mut Agent {
            name: earlier.name,
            ..as_visitor(agent)
        })?,
        None => locked.enrol(&mut as_visitor(agent))?,
    }
    Ok(())
}

/// Lists a call in another repository's store. Its locks there count only while it is listed.
pub fn begin_call_elsewhere(locked: &Locked, agent: &Agent, call: &Call) -> Result<()> {
    let mut visitor = locked.load(&agent.id)?.unwrap_or_else(|| as_visitor(agent));
    visitor.state = agent.state;
    visitor.process = agent.process;
    visitor.task.clone_from(&agent.task);
    visitor.seen = Timestamp::now();
    visitor.calls.retain(|other| other.id() != call.id());
    visitor.calls.push(call.clone());
    Ok(locked.enrol(&mut visitor)?)
}

pub(super) fn end_calls_elsewhere(cx: &Context, agent: &Agent, calls: &[Call]) -> Result<()> {
    let locked = cx.store.lock()?;
    let Some(mut visitor) = locked.load::<Agent>(&agent.id)? else {
        return Ok(());
    };

    visitor
        .calls
        .retain(|call| !calls.iter().any(|ended| ended.id() == call.id()));
    Ok(locked.save(&agent.id, &visitor)?)
}

/// Moves the notices that wait for an agent in another store to the inbox that its hooks read.
pub(super) fn bring_notices_home(home: &Context, elsewhere: &Context, agent: &Agent) -> Result<()> {
    if home.store.dir() == elsewhere.store.dir() {
        return Ok(());
    }
    let locked = elsewhere.store.lock()?;
    let Some(mut visitor) = locked.load::<Agent>(&agent.id)? else {
        return Ok(());
    };

    for (mut notice, cursor) in locked.unread(&visitor)? {
        if let Notice::Vanished { path } = &mut notice {
            *path = elsewhere.checkout.file(path).name_from(&home.checkout.root);
        }
        home.store.notify(&agent.id, &notice)?;
        visitor.inbox_cursor = cursor;
    }
    Ok(locked.save(&agent.id, &visitor)?)
}

fn as_visitor(agent: &Agent) -> Agent {
    Agent {
        id: agent.id.clone(),
        host: agent.host,
        role: agent.role,
        state: agent.state,
        parent: agent.parent.clone(),
        process: agent.process,
        checkout: agent.checkout.clone(),
        folder: agent.folder.clone(),
        transcript: agent.transcript.clone(),
        task: agent.task.clone(),
        started: agent.started,
        seen: Timestamp::now(),
        silence_limit: agent.silence_limit,
        ..Agent::default()
    }
}
