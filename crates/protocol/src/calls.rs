//! Ends an agent's tool calls, which several hooks have to do.

use anyhow::Result;
use maestro_core::{Call, CallKind, Mark, RepoFile, Role};
use maestro_work::CallEnd;

use crate::chain::{Outcome, Request};
use crate::reports::track_file;

/// Ends those of the agent's calls that `is_over` picks.
pub fn end_calls_where(
    request: &Request,
    is_over: impl Fn(&Call) -> bool,
    ending: CallEnd,
) -> Outcome {
    let calls = request.agent.calls.iter().filter(|call| is_over(call));
    end_calls(request, calls.cloned().collect(), ending)
}

/// Saves what the calls wrote, frees what they locked, and takes them off the agent's record.
pub fn end_calls(request: &Request, calls: Vec<Call>, ending: CallEnd) -> Outcome {
    let mut outcome = Outcome::pass();
    if calls.is_empty() || request.is_repeat {
        return outcome;
    }

    // The calls are over even if their files cannot be saved.
    match save_files(request, &calls, ending) {
        Ok(files) => outcome.update_agent(move |agent| maestro_work::watch_files(agent, &files)),
        Err(error) => outcome.add_fault("resource_release", error),
    }
    outcome.update_agent(move |agent| {
        agent
            .calls
            .retain(|call| !calls.iter().any(|ended| ended.id() == call.id()));
    });
    outcome
}

/// Returns the files that the calls have changed.
fn save_files(request: &Request, calls: &[Call], ending: CallEnd) -> Result<Vec<RepoFile>> {
    let changed_files = maestro_work::end_calls(request.cx, &request.agent, calls, ending)?;
    if request.agent.role != Role::Worker {
        return Ok(changed_files);
    }

    // No `track-file` follows a patch that stopped halfway, or one inside a longer command.
    let mut unreported = Vec::new();
    for call in calls {
        let is_unfinished_edit = call.kind == CallKind::Edit && ending == CallEnd::Unknown;
        if is_unfinished_edit || call.marks.contains(&Mark::Patches) {
            unreported.extend_from_slice(&call.files);
        }
    }

    for file in &changed_files {
        if unreported.contains(&file.absolute_as_text()) {
            track_file(request, file)?;
        }
    }
    Ok(changed_files)
}

/// Asks for a sweep at the start or the end of a turn, which saves what a person has written.
pub fn sweep_between_turns(request: &Request) -> Result<()> {
    if !request.is_repeat && request.cx.checkout.is_repository() {
        maestro_work::request_sweep(request.cx)?;
    }
    Ok(())
}

/// Asks for a sweep if a command of the agent's goes on in the background, or has just ended there.
pub fn sweep_after_background_calls(request: &Request) -> Result<()> {
    if !request.is_repeat && request.agent.calls.iter().any(Call::is_background) {
        maestro_work::request_sweep(request.cx)?;
    }
    Ok(())
}
