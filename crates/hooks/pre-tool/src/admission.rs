//! What is saved and held once the chain lets a call go ahead.

use anyhow::Result;
use maestro_core::{Call, CallKind, Digest, Lock, Mark, Timestamp, text};
use maestro_protocol::{Action, Invocation, Outcome};
use maestro_work::{Change, Ending};

use crate::PreTool;

const CALLS_KEPT: usize = 32;

/// Hosts run writes one at a time, so a new call proves that an earlier write is over.
pub(crate) fn end_earlier_writes(invocation: &mut Invocation) -> Result<()> {
    let id = invocation
        .event
        .call()
        .map(|call| call.id.clone())
        .unwrap_or_default();
    invocation.end_calls(
        move |call| !call.files.is_empty() && call.id != id && call.kind != CallKind::Background,
        Ending::Unknown,
    )
}

/// Takes the call's locks. `false` if a file's record has changed since the rules saw it.
pub(crate) fn admit(
    mut judged: PreTool,
    invocation: &mut Invocation,
    outcome: &Outcome,
) -> Result<bool> {
    let (cx, now) = (invocation.cx, Timestamp::now());
    let Some(tool) = invocation.event.call().filter(|tool| !tool.is_read_only()) else {
        return Ok(true);
    };
    let kind = match &tool.action {
        Action::Edit(_) => CallKind::Edit,
        Action::Shell(_) => CallKind::Shell,
        Action::Delegate(task) => {
            let task = text::excerpt(task, 160);
            invocation.update(|agent| agent.delegated.push(task));
            return Ok(true);
        }
        _ => CallKind::Other,
    };
    let files = judged
        .writes
        .iter()
        .map(|write| write.file.absolute())
        .collect();
    judged
        .marks
        .extend(outcome.refusal.is_some().then_some(Mark::Asking));
    judged
        .marks
        .extend(outcome.allowed.then_some(Mark::Allowed));
    // Inside a sandbox, our command cannot tell for itself who has died.
    if judged
        .marks
        .iter()
        .any(|mark| matches!(mark, Mark::Runs(_)))
    {
        maestro_work::reap(cx)?;
    }
    let call = Call {
        id: tool.id.clone(),
        kind,
        started: now,
        files,
        marks: judged.marks,
    };
    let mut opened = Vec::new();
    for write in &mut judged.writes {
        let is_output = write.change == Change::Output;
        let file = write.open(cx)?;
        file.tracked.reconcile()?;
        file.tracked.expect_output(is_output);
        let (agent, asking) = (invocation.agent.id.clone(), outcome.refusal.is_some());
        file.tracked.lock(Lock {
            agent,
            call: call.id.clone(),
            since: now,
            asking,
            expects: file.result.as_deref().map(Digest::of),
        });
        opened.push(&file.tracked);
    }
    let locked = cx.store.lock()?;
    // Another call may have taken the last slot since the rule counted them.
    if judged.takes_slot && crate::resources::slot_holders(invocation)?.is_some() {
        return Ok(false);
    }
    for tracked in &opened {
        if !tracked.is_current(&locked)? {
            return Ok(false);
        }
    }
    invocation.update(|agent| {
        agent.calls.retain(|other| other.id != call.id);
        agent.calls.push(call);
        agent
            .calls
            .drain(..agent.calls.len().saturating_sub(CALLS_KEPT));
    });
    // The agent first: a lock counts only while its holder's record lists the call.
    invocation.save(&locked)?;
    opened
        .iter()
        .try_for_each(|tracked| tracked.save(&locked))?;
    Ok(true)
}
