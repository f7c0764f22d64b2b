//! What is saved and locked once the chain lets a call go ahead.

use anyhow::Result;
use maestro_core::{Call, CallKind, Digest, Lock, Mark, text};
use maestro_hosts::{Action, Adapter, Change};
use maestro_protocol::calls::end_calls_where;
use maestro_protocol::chain::{ChainResult, Conclusion, Outcome, Request};
use maestro_work::{CallEnd, NextWrite, TrackedFile};

use crate::resources;
use crate::state::PreTool;
use crate::writes::Write;

const CALLS_KEPT: usize = 32;

/// Ends the agent's earlier writes. Where a host runs those one at a time, a new call proves that
/// they are over.
pub(crate) fn end_earlier_writes(request: &Request) -> Outcome {
    let Request { cx, agent, .. } = request;
    let this_id = request.event.call().and_then(|call| call.id.clone());
    let is_parallel = request.host().abilities().writes_in_parallel;

    let is_earlier_write = |call: &Call| {
        if is_parallel && maestro_work::is_running(agent, call, &cx.config.settings) {
            return false;
        }
        !call.files.is_empty() && !call.is_background() && call.id() != this_id
    };
    end_calls_where(request, is_earlier_write, CallEnd::Unknown)
}

/// Records the call and takes its locks, unless something has changed since the rules looked.
pub(crate) fn admit(
    mut state: PreTool,
    request: &Request,
    result: &ChainResult,
    outcome: &mut Outcome,
) -> Result<Conclusion> {
    let cx = request.cx;
    let Some(tool_call) = request.event.call() else {
        return Ok(Conclusion::Done);
    };
    let kind = match &tool_call.action {
        Action::Read(..) | Action::Look => return Ok(Conclusion::Done),
        Action::Delegate(task) => {
            let task = text::excerpt(task, 160);
            outcome.update_agent(|agent| agent.delegated.push(task));
            return Ok(Conclusion::Done);
        }
        Action::Edit(_) => CallKind::Edit,
        Action::Shell(_) => CallKind::Shell,
        Action::Other => CallKind::Other,
    };

    let mut call = Call::new(tool_call.id.as_ref(), kind);
    call.files = state
        .writes
        .iter()
        .map(|write| write.planned.file.absolute_as_text())
        .collect();
    call.marks = state.assessment.marks;
    if result.refusal.is_some() {
        call.marks.push(Mark::Asking);
    }
    if result.is_overruled {
        call.marks.push(Mark::Allowed);
    }

    // Inside a sandbox, our command cannot tell for itself who has died.
    if call.marks.iter().any(|mark| mark.subcommand().is_some()) {
        maestro_work::reap(cx)?;
    }

    let mut files = Vec::new();
    for write in &mut state.writes {
        let file = prepare_lock(request, &call, write)?;
        if file.store().dir() == cx.store.dir() {
            files.push(file);
        } else if !lock_elsewhere(request, &call, file, outcome)? {
            return Ok(Conclusion::RunAgain);
        }
    }

    let locked = cx.store.lock()?;
    if state.takes_slot && resources::holders_if_full(request)?.is_some() {
        return Ok(Conclusion::RunAgain);
    }
    for file in &files {
        if !file.is_current(&locked)? {
            return Ok(Conclusion::RunAgain);
        }
    }

    // The agent comes first: a lock counts only while its holder's record lists the call.
    outcome.update_agent(|agent| {
        agent.calls.retain(|other| other.id() != call.id());
        agent.calls.push(call);
        let excess = agent.calls.len().saturating_sub(CALLS_KEPT);
        agent.calls.drain(..excess);
    });
    outcome.save_agent(request, &locked)?;
    for file in files {
        file.save(&locked)?;
    }
    Ok(Conclusion::Done)
}

/// Locks a file of another repository, and returns whether its record was still current.
fn lock_elsewhere(
    request: &Request,
    call: &Call,
    file: &TrackedFile,
    outcome: &mut Outcome,
) -> Result<bool> {
    let root = file.file.checkout.root.clone();
    outcome.update_agent(|agent| {
        if !agent.visited.contains(&root) {
            agent.visited.push(root);
        }
    });
    let locked = file.store().lock()?;
    if !file.is_current(&locked)? {
        return Ok(false);
    }
    maestro_work::begin_call_elsewhere(&locked, &request.agent, call)?;
    file.save(&locked)?;
    Ok(true)
}

/// Saves the file's content, and puts the call's lock in its record, which is not saved yet.
fn prepare_lock<'a>(
    request: &Request,
    call: &Call,
    write: &'a mut Write,
) -> Result<&'a TrackedFile<'static>> {
    let (planned, file) = write.open(request)?;
    maestro_work::sync_with_disk(&mut file.tracked)?;

    let next_write = if planned.change == Change::Output {
        NextWrite::ProgramOutput
    } else {
        NextWrite::Edit
    };
    file.tracked.expect_write(next_write);

    let mut lock = Lock::new(request.agent.id.clone(), call.id().as_ref(), call.started);
    if call.marks.contains(&Mark::Asking) {
        lock.make_non_exclusive();
    }
    lock.is_reset = planned.change == Change::Reset;
    let is_inexact = matches!(planned.change, Change::Loose(_)) && file.result.is_none();
    lock.is_unchecked = lock.is_reset || planned.change == Change::Scripted || is_inexact;
    lock.may_be_formatted = call.kind == CallKind::Edit && request.host().abilities().formats_edits;
    lock.replaces_file = planned.change.replaces_file();
    if !planned.is_allowed {
        lock.spared =
            maestro_work::authors_to_spare(&mut file.tracked, &request.agent, &planned.change)?;
    }
    lock.expects = file.result.as_deref().map(Digest::of);

    // With this, another change in the course of the call can be told from the call's own.
    let abilities = request.host().abilities();
    if (call.kind == CallKind::Shell || abilities.formats_edits || abilities.edits_after_approval)
        && let Some(digest) = &lock.expects
        && let Some(result) = &file.result
    {
        file.tracked.store().save_object(digest, result)?;
    }
    if abilities.writes_in_parallel {
        file.tracked.lock_in_parallel(lock);
    } else {
        file.tracked.lock(lock);
    }
    Ok(&file.tracked)
}
